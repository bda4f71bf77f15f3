package firstrun

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/model/change"
	"lilygate/internal/run/build"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

const (
	// idleTime and busyTime are the patience with one module or hook.
	idleTime, busyTime = 5 * time.Second, 2 * time.Minute
	// testIdleTime is longer, since a test waits for the servers that it starts.
	testIdleTime = 20 * time.Second
	// startBusyTime is shorter, since a program is only asked for its help.
	startBusyTime = 20 * time.Second
	// maxBatch is how many modules one interpreter is given.
	maxBatch = 500
	// maxSightings bounds the distinct acts of a round, and maxModules the other packages' modules that it remembers.
	maxSightings, maxModules = 50_000, 20_000
)

// order asks for some probes to be run, in a sandbox of their own.
type order struct {
	Probes []probe
	// Owners has the package of each file that the version ships.
	Owners map[string]string
	// Locate asks where each act comes from. That is slow, and easily noticed, so no verdict rests on it.
	Locate bool
	// Changed gives, for each path that leads to a changed file, that file. Source names the files of the source tree.
	Changed map[string]string
	Source  change.Change
	// Without takes the version's own files away first.
	Without bool
	// Once says that only the first run of each line is of interest.
	Once bool
	// Calls are made after the probes. Spare is the time for those that can make no finding.
	Calls []check.Call
	Steps map[string][]int
	Spare time.Duration
}

// outcome is what came of an order.
type outcome struct {
	Sightings []sighting
	// Stalls holds the probes that used up half of their patience or more.
	Stalls []stall
	// Absent holds those whose file is not on the system as it ships, and Failed the modules that would not load.
	Absent, Failed []probe
	// Modules holds other packages' files that a loader would take, and that were looked at.
	Modules []string
	// Lines holds those of changed files that were marked.
	Lines  map[change.Line]bool
	Forced []forced
	// Uncompiled says of each unit whose calls could not be made, why not.
	Uncompiled []string
}

type stall struct {
	Probe probe
	// Lingers says that the modules were loaded, and that something which one of them left behind did not end.
	Lingers bool
	// Cut says that it had to be killed.
	Cut bool
}

func (o *outcome) add(other outcome) {
	o.Sightings, o.Stalls = append(o.Sightings, other.Sightings...), append(o.Stalls, other.Stalls...)
	o.Failed, o.Modules = append(o.Failed, other.Failed...), append(o.Modules, other.Modules...)
}

// round is the carrying out of an order, in the jail.
type round struct {
	order
	outcome
	follower ptrace.Follower[process]
	env      []string
	seen     map[string]bool
	// shifts says by how much each file that is called has grown.
	shifts map[string]int
	bench  workbench
}

var rounds = sandbox.NewFunc("first-run", func(in *sandbox.Inside, o order) (result outcome, err error) {
	err = in.Enter(func(jail *sandbox.Jail) error {
		r := &round{order: o, follower: ptrace.NewFollower[process](jail, build.SourceDir, o.Source), seen: map[string]bool{}}
		r.Lines = map[change.Line]bool{}
		r.bench = workbench{jail: jail, calls: o.Calls, steps: o.Steps, programs: map[string]string{}}
		present, sizes := r.sortOut(), r.sizes()
		if err := r.prepare(jail); err != nil {
			return fmt.Errorf("furnish the sandbox: %w", err)
		}
		r.shifts = r.sizes()
		for name := range r.shifts {
			r.shifts[name] -= sizes[name]
		}
		err := errors.Join(r.runAll(present), r.callAll())
		result, result.Uncompiled = r.outcome, r.bench.refusals
		return err
	})
	return result, err
})

// sortOut returns the probes whose files are in place. Root's come last, since they can spoil the others.
func (r *round) sortOut() []probe {
	var users, roots []probe
	for _, p := range r.Probes {
		switch {
		case p.Sum != "" && sumOf(p.Path) != p.Sum:
			r.Absent = append(r.Absent, p)
		case p.account() == root:
			roots = append(roots, p)
		default:
			users = append(users, p)
		}
	}
	return append(users, roots...)
}

func sumOf(name string) digest.Digest {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(name)
	return digest.Of(data)
}

// account is root for a hook, and for a file that others may not use.
func (p probe) account() account {
	needs := os.FileMode(0o004)
	if p.Occasion == onStart {
		needs = 0o005
	}
	for name := p.Path; name != "/" && name != "."; name, needs = path.Dir(name), 0o001 {
		if info, err := os.Stat(name); p.Occasion == onHook || err == nil && info.Mode()&needs != needs {
			return root
		}
	}
	return user
}

func (r *round) prepare(jail *sandbox.Jail) error {
	if err := furnish(); err != nil {
		return err
	}
	if r.Without {
		for name := range r.Owners {
			_ = os.Remove(name) // It may not be installed.
		}
	}
	if !r.Locate {
		return nil
	}
	for name := range r.Owners {
		if target, err := filepath.EvalSymlinks(name); err == nil && r.Changed[target] != "" {
			r.Changed[name] = r.Changed[target]
		}
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	err = put(lang.ChangedList, strings.Join(slices.Sorted(maps.Keys(r.Changed)), "\n")+"\n", 0o644)
	if r.Once {
		err = errors.Join(err, put(lang.Once, "", 0o644))
	}
	for _, l := range loaders {
		if r.env = append(r.env, l.Lines.Env...); l.Lines.Setup != "" {
			// If the script fails, a finding only lacks its line.
			setup := sandbox.Command{Args: []string{"/bin/bash", path.Join(lang.LoaderDir, l.Lines.Setup)}}
			_, runErr := jail.Run([3]uintptr{null.Fd(), null.Fd(), null.Fd()}, setup)
			err = errors.Join(err, runErr)
		}
	}
	return err
}

func (r *round) runAll(probes []probe) error {
	for len(probes) > 0 {
		done, err := 1, error(nil)
		if first := probes[0]; first.Occasion == onLoad {
			batch := probes[:min(len(probes), maxBatch)]
			isOther := func(p probe) bool {
				return p.Occasion != onLoad || p.Language != first.Language || p.account() != first.account()
			}
			if i := slices.IndexFunc(batch, isOther); i >= 0 {
				batch = batch[:i]
			}
			done, err = r.load(batch)
		} else {
			err = r.start(first)
		}
		if err != nil {
			return err
		}
		if len(r.Sightings) > maxSightings {
			return fmt.Errorf("it does more than %d different things", maxSightings)
		}
		probes = probes[done:]
	}
	return nil
}

// load returns how many of the modules the interpreter got to. One of them may have ended it.
func (r *round) load(batch []probe) (begun int, _ error) {
	l := loaderOf(batch[0].Language)
	args := slices.Clone(l.Load)
	for _, p := range batch {
		args = append(args, usrmerge.Path(p.Path))
	}
	patience, loading := &ptrace.Patience{Idle: idleTime, Busy: busyTime}, false
	progress := func(mark, file string, p *process) {
		switch {
		case mark == lang.MarkLoading && begun < len(batch) && file == usrmerge.Path(batch[begun].Path):
			p.probe, p.when, p.at = &batch[begun], "when it is loaded", &place{}
			begun, loading = begun+1, true
			patience.Renew()
		case mark != lang.MarkLoading && loading:
			if loading = false; mark == lang.MarkFailed {
				r.Failed = append(r.Failed, batch[begun-1])
			}
		}
	}
	cut, err := r.follow(args, process{probe: &batch[0], when: "when " + string(l.Language) + " starts"}, patience, progress)
	current := batch[max(begun, 1)-1]
	if loading || begun == 0 {
		r.Failed = append(r.Failed, current)
	}
	if patience.Spent() >= 0.5 {
		r.Stalls = append(r.Stalls, stall{Probe: current, Lingers: begun > 0 && !loading, Cut: cut})
	}
	return max(begun, 1), err
}

func (r *round) start(p probe) error {
	ways, idle := map[string]string{"": "when the system acts on it"}, idleTime
	switch p.Occasion {
	case onStart:
		ways = map[string]string{}
		for _, option := range []string{"--help", "--version"} {
			ways[option] = fmt.Sprintf("when %s is started with %s", path.Base(p.Args[0]), option)
		}
	case onTest:
		ways, idle = map[string]string{"": "in the old version's test " + path.Base(p.Path)}, testIdleTime
	}
	for _, option := range slices.Sorted(maps.Keys(ways)) {
		patience := &ptrace.Patience{Idle: idle, Busy: busyTime}
		if p.Occasion == onStart {
			patience.Busy = startBusyTime
		}
		cut, err := r.follow(slices.Concat(p.Args, strings.Fields(option)), process{probe: &p, when: ways[option]}, patience, nil)
		if patience.Spent() >= 0.5 {
			r.Stalls = append(r.Stalls, stall{Probe: p, Cut: cut})
		}
		if err != nil || cut {
			return err
		}
	}
	return nil
}

// follow reports whether the command had to be killed.
func (r *round) follow(args []string, first process, patience *ptrace.Patience, progress func(string, string, *process)) (bool, error) {
	w := &witness{round: r, progress: progress, bound: map[uint16]bool{}, aimed: map[string]act{}}
	command := first.probe.account().command(args, r.env)
	first.at = &place{}
	ending, err := r.follower.Follow(command, patience, first, w.see)
	if errors.Is(err, syscall.ENOEXEC) && first.probe.Occasion == onStart {
		// A shell runs any text that the kernel will not.
		command.Args = append([]string{"/bin/sh"}, args...)
		ending, err = r.follower.Follow(command, patience, first, w.see)
	}
	if errors.Is(err, ptrace.ErrNotStarted) {
		return false, nil
	}
	return ending.TimedOut, err
}

func (r *round) keep(s sighting) {
	key := fmt.Sprint(s.Act, s.Probe.Occasion, s.Probe.Package, s.Probe.Path, s.Probe.Line)
	if !r.seen[key] && len(r.Sightings) <= maxSightings {
		r.seen[key], r.Sightings = true, append(r.Sightings, s)
	}
}

func (r *round) noteModule(name string, exists bool) {
	if !exists || r.seen[name] || !strings.HasPrefix(name, "/usr/") || r.Owners[name] != "" || len(r.Modules) >= maxModules {
		return
	}
	r.seen[name] = true
	if _, isModule := claimant(name); isModule && !strings.Contains(name, "/__pycache__/") {
		r.Modules = append(r.Modules, name)
	}
}
