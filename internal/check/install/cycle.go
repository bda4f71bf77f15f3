package install

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/check"
	"lilygate/internal/digest"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/scriptlog"
	"lilygate/internal/run/watched"
)

//go:embed scripts
var scriptFiles embed.FS

var own = chroot.LoadScripts(scriptFiles)

// furniture is what most machines have, and a script may therefore use, or tamper with, without depending on it.
var furniture = strings.Fields(`adduser ca-certificates cron curl debconf init-system-helpers libcap2-bin netcat-openbsd
	openssh-server procps python3 sudo systemd ucf wget`)

const (
	// patience is how long one script may run. Building a kernel module or TeX's formats takes a few minutes.
	patience = 15 * time.Minute
	// configPatience is for a config script, which only asks questions. One that wants another answer than the default asks for ever.
	configPatience = time.Minute
	// recordFormat goes up when the same scripts would give another record.
	recordFormat = "2"
)

// history is what a group's scripts did.
type history struct {
	// Life is from installing to purging. Before is the installing of the old packages, and Upgrade what follows that.
	Life, Before, Upgrade scriptlog.Record
	// Unmet lists the dependencies that could not be installed.
	Unmet []string
	// Tail is the end of the output, if anything failed.
	Tail string
}

// cycle puts one side's packages through their life.
type cycle struct {
	side *check.Side
	all  group
	// older is nil unless there is an upgrade to make, from the packages of previous.
	older    *check.Side
	previous group
}

// errPartial keeps a history out of the cache, since the mirror may serve more at a later try.
var errPartial = errors.New("some dependencies are missing")

func (c cycle) workshop() *chroot.Workshop {
	return c.side.Builder.Workshop
}

// run is cached by all that goes into it.
func (c cycle) run(ctx context.Context, g group) (h history, err error) {
	key := []string{"cycle", recordFormat, own.Digest, c.side.Builder.Base.Top().Key(), c.side.Packaged.Layer.Key()}
	if c.older != nil {
		key = append(key, c.older.Packaged.Layer.Key())
	}
	layer, cached, err := sandbox.Cached(ctx, c.workshop().Sandbox, digest.Key(append(key, g.names()...)...), func(sandbox.Layer) (history, error) {
		if h, err = c.runAnew(ctx, g); err == nil && (len(h.Unmet) > 0 || h.hasStalled()) {
			return h, errPartial
		}
		return h, err
	})
	if errors.Is(err, errPartial) {
		return h, nil
	} else if err != nil {
		return h, err
	}
	if c.side.Builder.Made != nil {
		c.side.Builder.Made(layer)
	}
	return cached, nil
}

func (c cycle) runAnew(ctx context.Context, g group) (h history, err error) {
	system, unmet, err := c.furnished(ctx)
	if err != nil {
		return h, err
	}
	standIn := g.standIn(c.all)
	if g.isPlain() || standIn == "" {
		h, err = c.watch(ctx, system, g)
		if h.Unmet = unmet; err != nil || standIn == "" || len(h.faults(g)) == 0 {
			return h, err
		}
	}
	layer, err := c.workshop().Sandbox.NewLayer()
	if err != nil {
		return h, err
	}
	defer func() { err = errors.Join(err, c.workshop().Sandbox.Discard(layer)) }()
	missing, err := c.installDependencies(ctx, system, layer, standIn)
	if err != nil {
		return h, err
	}
	system.Layers = append(slices.Clip(system.Layers), layer)
	h, err = c.watch(ctx, system, g)
	h.Unmet = slices.Concat(unmet, missing)
	return h, err
}

// furnished leaves out the source's own packages, so that they can be installed afresh.
func (c cycle) furnished(ctx context.Context) (system chroot.Chroot, unmet []string, err error) {
	used, base := own.Only("furnish.sh"), c.side.Builder.Base
	wanted := slices.DeleteFunc(slices.Clone(furniture), c.all.has)
	system, err = base.Extend(ctx, chroot.Step{
		Name: "furnishing a system for maintainer scripts", Command: chroot.Script("furnish.sh", wanted...),
		Files: used.With(nil), Key: []string{used.Digest},
	})
	if _, failed := errors.AsType[*chroot.StepError](err); failed && !check.IsDiskFull(err) {
		return base, []string{"the usual programs of a server"}, nil
	}
	return system, nil, err
}

// installDependencies fills a layer, which is too large and too seldom wanted again for the cache.
func (c cycle) installDependencies(ctx context.Context, system chroot.Chroot, layer sandbox.Layer, standIn string) ([]string, error) {
	var unmet strings.Builder
	spec := system.Spec(chroot.Step{Files: own.Only("depends.sh").With(map[string]sandbox.File{"stand-in": {Data: []byte(standIn)}})})
	spec.Keep, spec.Stdout = layer, &unmet
	step := "installing the dependencies of " + c.side.Release.Package.String()
	_, err := c.workshop().Run(ctx, step, spec, chroot.Script("depends.sh", c.all.names()...))
	return strings.FieldsFunc(unmet.String(), func(r rune) bool { return r == '\n' }), err
}

// watch gives the upgrade a system of its own, where no script can tell that it has been installed before.
func (c cycle) watch(ctx context.Context, system chroot.Chroot, g group) (h history, _ error) {
	var tasks errgroup.Group
	var tails [2]string
	mounts := []sandbox.Mount{{Layer: c.side.Packaged.Layer, At: newDir}}
	tasks.Go(func() (err error) {
		_, h.Life, tails[0], err = c.steps(ctx, system, "installing and purging", mounts, []string{"bare"}, append([]string{"life"}, g.arguments(newDir)...))
		return err
	})
	if had := g.predecessors(c.previous); len(had) > 0 {
		mounts := append(slices.Clip(mounts), sandbox.Mount{Layer: c.older.Packaged.Layer, At: oldDir})
		first, then := append([]string{"older"}, had.arguments(oldDir)...), append([]string{"upgrade"}, g.arguments(newDir)...)
		tasks.Go(func() (err error) {
			h.Before, h.Upgrade, tails[1], err = c.steps(ctx, system, "upgrading to", mounts, first, then)
			return err
		})
	}
	err := tasks.Wait()
	h.Tail = strings.TrimSpace(tails[0] + "\n" + tails[1])
	return h, err
}

func (c cycle) steps(
	ctx context.Context, system chroot.Chroot, doing string, mounts []sandbox.Mount, first, then []string,
) (before, after scriptlog.Record, tail string, _ error) {
	w := c.workshop()
	i := watched.Installation{
		Commands: []sandbox.Command{chroot.Script("cycle.sh", first...), chroot.Script("cycle.sh", then...)},
		Packages: append(c.all.names(), c.previous.names()...), Patience: patience,
	}
	// A script must run out of time before its sandbox does, which would take the record with it.
	for _, limit := range []time.Duration{w.Limits.Time, w.Limits.Silence} {
		if limit > 0 {
			i.Patience = min(i.Patience, limit/2)
		}
	}
	i.ConfigPatience = min(configPatience, i.Patience/2)
	spec := sandbox.Spec{Root: system.Layers, Mounts: mounts, Files: own.Only("cycle.sh", "decoys.sh").With(nil), Hostname: "server"}
	log, err := w.Do(ctx, fmt.Sprintf("%s %s", doing, c.side.Release.Package), spec, func(spec sandbox.Spec) error {
		records, err := i.Watch(ctx, w.Sandbox, spec)
		if err == nil {
			before, after = records[0], records[1]
		}
		return err
	})
	if err == nil && hasFailed(after) {
		tail = w.Tail(log)
	}
	return before, after, tail, err
}
