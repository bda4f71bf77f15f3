package firstrun

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

//go:embed scripts
var scripts embed.FS

var own = chroot.LoadScripts(scripts)

// maxApart is how many binary packages may need a system of their own, as rivals do.
const maxApart = 64

// limits bounds one round.
var limits = sandbox.Limits{Time: 30 * time.Minute, Memory: 4 << 30, Disk: 8 << 30, Processes: 1024}

// version is one side, with the system on which it is run. That is made when it is first needed.
type version struct {
	*check.Side
	inventory
	// needs names the packages with the interpreters and compilers that the system must have.
	needs  []string
	system chroot.Chroot
	// refusal is why apt would not install an interpreter, or the packages, which were then only unpacked.
	refusal error
}

// install uses the installation of a build that was made here, if users would get just that.
func (v *version) install(ctx context.Context) (err error) {
	if v.system.Layers != nil {
		return nil
	}
	if v.Installation.Layers != nil && v.Packaged.Layer == v.Genuine.Layer {
		v.system, err = v.withInterpreters(ctx, v.Installation.Chroot)
		return err
	}
	// The interpreters go below, where all packages share their layers.
	base, err := v.withInterpreters(ctx, v.Builder.Base)
	if err != nil {
		return err
	}
	installed, err := v.Builder.Install(ctx, base, v.Packaged, recipe.Recipe{})
	if err != nil && v.bearsWith(ctx, err) {
		installed.Chroot, err = v.unpack(ctx, base)
	}
	if err == nil {
		v.system = installed.Chroot
	}
	return err
}

func interpretersFor(probes []probe) (packages []string) {
	for _, l := range loaders {
		if l.Package != "" && slices.ContainsFunc(probes, func(p probe) bool { return p.Language == l.Language }) {
			packages = append(packages, l.Package)
		}
	}
	return packages
}

func compilersFor(calls []check.Call) (packages []string) {
	for _, compiler := range compilers {
		if slices.ContainsFunc(calls, func(c check.Call) bool { return c.Language == compiler.Language }) {
			packages = append(packages, compiler.Package)
		}
	}
	return packages
}

// withInterpreters adds those that are needed, since a package may ship a module and not depend on one.
func (v *version) withInterpreters(ctx context.Context, c chroot.Chroot) (chroot.Chroot, error) {
	used := own.Only("interpreter.sh")
	for _, name := range v.needs {
		if slices.ContainsFunc(c.Packages, func(d source.Dependency) bool { return d.Name == name }) {
			continue
		}
		with, err := c.Extend(ctx, chroot.Step{
			Name: "installing " + name, Command: chroot.Script("interpreter.sh", name), Files: used.With(nil), Key: []string{used.Digest},
		})
		switch {
		case err == nil:
			c = with
		case !v.bearsWith(ctx, err):
			return c, err
		}
	}
	return c, nil
}

// bearsWith reports whether the run can go on after a step of the installation has failed.
func (v *version) bearsWith(ctx context.Context, err error) bool {
	v.refusal = err
	return ctx.Err() == nil && !check.IsPastLimit(err) && !check.IsDiskFull(err)
}

// unpack puts some packages' files in place by force, or those of all.
func (v *version) unpack(ctx context.Context, on chroot.Chroot, packages ...string) (chroot.Chroot, error) {
	used := own.Only("unpack.sh", "satisfy.sh")
	unpacked, err := on.Extend(ctx, chroot.Step{
		Name:    "unpacking " + v.Release.Package.String() + " to run it",
		Command: chroot.Script("unpack.sh", packages...),
		Files:   used.With(nil),
		Mounts:  []sandbox.Mount{{Layer: v.Packaged.Layer, At: debsDir}},
		Key:     []string{used.Digest, v.Packaged.Layer.Key()},
	})
	v.made(unpacked, err)
	return unpacked, err
}

// made lets a layer go with the rest of the release's.
func (v *version) made(c chroot.Chroot, err error) {
	if err == nil && v.Builder.Made != nil {
		v.Builder.Made(c.Top())
	}
}

// run carries out an order. A file that installing leaves out or alters is run with its package unpacked over the rest.
func (v *version) run(ctx context.Context, o order) (outcome, error) {
	if err := v.install(ctx); err != nil {
		return outcome{}, err
	}
	all, err := v.runOn(ctx, v.system, o)
	apart := map[string][]probe{}
	for _, p := range all.Absent {
		apart[p.Package] = append(apart[p.Package], p)
	}
	if len(apart) > maxApart {
		return all, &sandbox.LimitError{What: fmt.Sprintf("has more than %d packages that cannot be installed with the others", maxApart)}
	}
	for _, name := range slices.Sorted(maps.Keys(apart)) {
		system, err := v.unpack(ctx, v.system, name)
		if err != nil {
			return all, err
		}
		o.Probes = apart[name]
		more, err := v.runOn(ctx, system, o)
		if err != nil {
			return all, err
		}
		all.add(more)
		all.Failed = append(all.Failed, more.Absent...)
	}
	return all, err
}

func (v *version) runOn(ctx context.Context, system chroot.Chroot, o order) (outcome, error) {
	o.Owners = v.owners()
	spec := sandbox.Spec{Root: system.Layers, Hostname: machine.Hostname, Limits: limits}
	result, err := rounds.Call(ctx, v.Builder.Workshop.Sandbox, spec, o)
	if err != nil {
		err = fmt.Errorf("the first run of %s failed: %w", v.Release.Package, err)
	}
	return result, err
}
