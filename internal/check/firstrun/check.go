// Package firstrun owns the check of what a release does as soon as it is used: when its programs
// are started, its libraries and modules loaded, its hooks fired and the old version's tests run.
// On the same system it then calls the changed functions of what ships as source, and forces their branches.
package firstrun

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// maxTime is how long one version's probes may take, its installation included.
const maxTime = time.Hour

var errTooLong = &sandbox.LimitError{What: "took more than " + maxTime.String() + " over its first run"}

// trial is one check, as far as it has come.
type trial struct {
	check.Builds
	check.Evidence
	// older is nil for a new source.
	older, newer *version
	// changed holds NEW's files that differ, by where they are on the system.
	changed  map[string]bool
	standard *standard
	// testing is NEW's system with OLD's tests, if they are run.
	testing chroot.Chroot
	tests   []probe
}

// Task is what the check is given.
type Task struct {
	check.Builds
	check.Scripts
	Hooks check.Hooks
	// Spare is the time for the calls that only fill the ledger. With none, it is not told what ran either.
	Spare time.Duration
}

// Check runs what has changed in each side's Packaged. It installs NEW only if something that can
// be run has changed, and OLD only if NEW does something worth a word.
func Check(ctx context.Context, task Task) check.Evidence {
	b, hooks := task.Builds, task.Hooks
	t, began := &trial{Builds: b}, time.Now()
	probes, err := t.plan(ctx, hooks)
	task.Calls = worthMaking(task)
	// A library that ships as source has nothing to load, but may have functions to call, and tests.
	if err != nil || len(probes)+len(task.Calls) == 0 && (!t.canReplayTests() || !anyLoadable(t.changed)) {
		t.Fail("", err)
		return t.Evidence
	}
	defer b.Watcher.Begin(check.Building, "running "+b.New.Release.Package.String()+" for the first time")()
	t.newer.needs = append(t.newer.needs, compilersFor(task.Calls)...)

	seen, err := t.runApart(ctx, t.newer, probes)
	t.Fail("", err)
	t.noteShortfall(seen.Failed)
	t.compare(ctx, seen, hooks)
	seen.add(t.replayTests(ctx))

	held, noted := t.standard.news(seen.Sightings)
	t.report(ctx, held, began)
	t.noteNews(noted)
	if late := t.standard.outlasting(seen.Stalls); len(late) > 0 {
		t.Fail("", outlasted(late[0]))
	}
	if len(t.Findings)+len(t.Failures) == 0 {
		t.force(ctx, task, began)
		t.cover(ctx, task, probes)
	}
	return t.Evidence
}

// plan returns NEW's probes.
func (t *trial) plan(ctx context.Context, hooks check.Hooks) ([]probe, error) {
	t.newer = &version{Side: t.New}
	versions := []*version{t.newer}
	if t.Old != nil {
		t.older = &version{Side: t.Old}
		versions = append(versions, t.older)
	}
	err := check.OnEach(ctx, versions, func(v *version, ctx context.Context) (err error) {
		v.inventory, err = takeInventory(ctx, v.Side)
		return err
	})
	if err != nil {
		return nil, err
	}
	if count := len(hookProbes(hooks.New)); count > maxHooks {
		return nil, fmt.Errorf("its changed hooks name %d commands, and the limit is %d", count, maxHooks)
	}
	var before inventory
	if t.older != nil {
		before = t.older.inventory
	}
	t.changed = t.newer.changedSince(before)
	t.standard = newStandard(slices.Concat(before.Probes, hookProbes(hooks.Old)), t.older == nil)
	probes := append(choose(t.newer.Probes, t.changed), hookProbes(hooks.New)...)
	for _, v := range versions {
		v.needs = interpretersFor(probes)
	}
	return probes, nil
}

// runApart gives each hook a sandbox of its own, since it runs as root and may leave the system changed.
func (t *trial) runApart(ctx context.Context, v *version, probes []probe) (all outcome, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errTooLong)
	defer cancel()
	for len(probes) > 0 {
		count := len(probes)
		if i := slices.IndexFunc(probes, func(p probe) bool { return p.Occasion == onHook }); i >= 0 {
			count = max(i, 1)
		}
		some, err := v.run(ctx, order{Probes: probes[:count]})
		if all.add(some); err != nil {
			return all, err
		}
		probes = probes[count:]
	}
	return all, nil
}

// compare learns as much of OLD, and of NEW's dependencies, as it takes to judge what was seen.
// Whatever fails here leaves less allowed, so it lets nothing through.
func (t *trial) compare(ctx context.Context, seen outcome, hooks check.Hooks) {
	isOpen := func() bool {
		held, _ := t.standard.news(seen.Sightings)
		return len(held) > 0 || len(t.standard.outlasting(seen.Stalls)) > 0
	}
	allow := func(what string, o outcome, err error) {
		t.standard.allow(o)
		t.NoteFailure("", what, err)
	}
	if t.older != nil {
		counterparts, others := splitByName(slices.Concat(t.older.Probes, hookProbes(hooks.Old)), seen)
		o, err := t.runApart(ctx, t.older, counterparts)
		t.standard.allow(o)
		if err == nil && isOpen() {
			o, err = t.runApart(ctx, t.older, others)
		}
		allow("A part of the old version's first run", o, err)
	}
	if isOpen() && t.newer.system.Layers != nil {
		o, err := t.newer.runOn(ctx, t.newer.system, order{Probes: dependencyProbes(seen.Modules), Without: true})
		allow("The run of the dependencies by themselves", o, err)
	}
}

// splitByName sets apart OLD's probes whose counterparts did something.
func splitByName(older []probe, seen outcome) (counterparts, others []probe) {
	active := map[string]bool{}
	for _, s := range seen.Sightings {
		active[s.Probe.name()] = true
	}
	for _, s := range seen.Stalls {
		active[s.Probe.name()] = active[s.Probe.name()] || s.Cut
	}
	for _, p := range older {
		if active[p.name()] {
			counterparts = append(counterparts, p)
		} else {
			others = append(others, p)
		}
	}
	return counterparts, others
}

// dependencyProbes loads the other packages' modules that NEW's did, each language's together.
func dependencyProbes(modules []string) (probes []probe) {
	for _, l := range loaders {
		for _, name := range modules {
			if taker, _ := claimant(name); taker.Language == l.Language {
				probes = append(probes, probe{Path: name, Language: l.Language})
			}
		}
	}
	return probes
}

// noteShortfall says what a reviewer must not take for run.
func (t *trial) noteShortfall(failed []probe) {
	if t.newer.refusal != nil {
		t.Note(report.FirstRun, "The first run had only the dependencies that could be installed: %s.", report.OneLine(t.newer.refusal.Error()))
	}
	failed = slices.DeleteFunc(slices.Clone(failed), func(p probe) bool { return !t.changed[usrmerge.Path(p.Path)] })
	if len(failed) > 0 {
		t.Note(report.FirstRun, "%s did not load to the end. The first is %s.", report.Counted(len(failed), "changed file"), report.Printable(failed[0].Path))
	}
}

// maxNotes is how many files' harmless news a report tells.
const maxNotes = 5

func (t *trial) noteNews(noted []sighting) {
	actions := actionsOf(noted, nil)
	for _, a := range actions[:min(len(actions), maxNotes)] {
		if t.older == nil {
			t.Note(report.FirstRun, "%s.", a.Clause())
		} else {
			t.Note(report.FirstRun, "Unlike before, %s.", a.Clause())
		}
	}
}

func outlasted(s stall) error {
	cause := report.Printable(s.Probe.Path) + " did not finish its first run"
	if s.Lingers {
		cause = fmt.Sprintf("something that the modules in %s start as they are loaded did not finish", s.Probe.Language)
	}
	return &check.AdvisedError{Cause: cause, Advice: "Read what it waits for: outlasting the first run is one way to dodge it."}
}
