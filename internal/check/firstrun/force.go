package firstrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/lang"
	"lilygate/internal/lang/reach"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/ptrace"
)

const (
	// promisingTime is what the calls have that may make a finding, even in a screen.
	promisingTime = 2 * time.Minute
	// callIdleTime and callBusyTime are the patience with one, its loading included.
	callIdleTime, callBusyTime = time.Second, 10 * time.Second
	// maxCovering is how long the run may take that shows which lines run by themselves.
	maxCovering = 5 * time.Minute
)

// forced is a call, with what it did because of its last turn.
type forced struct {
	Call      check.Call
	Sightings []sighting
}

// worthMaking returns a task's calls that can be made, the likeliest to show something first. A screen makes only those that
// may be findings. It compiles nothing for a mere keyword, of which there is one in most changes.
func worthMaking(task Task) []check.Call {
	calls := slices.DeleteFunc(slices.Clone(task.Calls), func(c check.Call) bool {
		if compiler, compiles := compilerOf(c.Language); compiles {
			return compiler.Unit(c.Path) == "" || task.Spare == 0 && len(c.Opaque) == 0 && (c.Secret == "" || c.IsKeyword)
		}
		return loaderOf(c.Language).Call == nil || task.Spare == 0 && c.Promise() == 0
	})
	slices.SortStableFunc(calls, func(a, b check.Call) int { return b.Promise() - a.Promise() })
	return calls
}

// force calls the changed functions, and takes their changed branches.
func (t *trial) force(ctx context.Context, task Task, began time.Time) {
	if len(task.Calls) == 0 {
		return
	}
	if err := t.newer.install(ctx); err != nil {
		t.SetAside("Forcing", err)
		return
	}
	o := t.marking()
	o.Calls, o.Steps, o.Spare = task.Calls, task.Steps, min(task.Spare, limits.Time/2)
	seen, err := t.newer.runOn(ctx, t.newer.system, o)
	if count := len(seen.Uncompiled); count > 0 {
		t.Note(report.Forced, "Nothing was forced in %s that did not compile. The first is %s.",
			report.Counted(count, "package"), report.OneLine(seen.Uncompiled[0]))
	}
	t.SetAside("Forcing", err)
	t.account(seen.Lines, task.Origins, ledger.Forced)

	var held []sighting
	for _, f := range seen.Forced {
		for _, s := range f.Sightings {
			isShown := func(other sighting) bool { return other.Act == s.Act && other.Probe.Path == s.Probe.Path }
			if _, isHabit := t.standard.known[s.key()]; !isHabit && isForcedFinding(f.Call, s) && !slices.ContainsFunc(held, isShown) {
				held = append(held, s)
			}
		}
	}
	t.file(ctx, report.Behavior, report.ByForce, held, began)
}

// isForcedFinding asks for more than the act, since honest functions do anything when they are told to.
func isForcedFinding(c check.Call, s sighting) bool {
	isOpaque := s.At.File != "" && usrmerge.Path(s.At.File) == usrmerge.Path(c.Path) && slices.Contains(c.Opaque, s.At.Line)
	// In any other language, reading has judged what else is behind a keyword.
	isEnough := !c.IsKeyword || s.Act.Capability == capability.Exec || c.Language == lang.Shell && s.Act.Level == hostile
	return s.Act.Level >= grave && (isOpaque || c.Secret != "" && isEnough)
}

// cover runs the probes once more, to tell the ledger which changed lines they run.
func (t *trial) cover(ctx context.Context, task Task, probes []probe) {
	if task.Spare == 0 || len(task.Origins) == 0 || t.newer.system.Layers == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maxCovering)
	defer cancel()
	o, system := t.marking(), t.newer.system
	o.Once, o.Probes = true, slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return p.Occasion == onHook })
	if t.testing.Layers != nil {
		o.Probes, system = append(o.Probes, t.tests...), t.testing
	}
	seen, err := t.newer.runOn(ctx, system, o)
	t.NoteFailure("", "The count of the scripts' lines that run", err)
	t.account(seen.Lines, task.Origins, ledger.Ran)
}

func (t *trial) account(lines map[change.Line]bool, origins map[string]string, status ledger.Status) {
	for line := range lines {
		if origin := origins[line.File]; origin != "" {
			t.Rows.MarkLine(change.Line{File: origin, Number: line.Number}, status)
		}
	}
}

// callAll makes the promising calls, and then as many of the others as there is time to spare for.
func (r *round) callAll() error {
	began := time.Now()
	for _, c := range r.Calls {
		if spent := time.Since(began) - r.bench.spent; spent > r.Spare && (c.Promise() == 0 || spent > promisingTime) {
			continue
		}
		seen, err := r.call(c, c.Turns)
		if err == nil && c.Secret != "" && len(seen) > 0 {
			var anyway []sighting
			otherwise := slices.Clone(c.Turns)
			otherwise[len(otherwise)-1].Holds = !otherwise[len(otherwise)-1].Holds
			anyway, err = r.call(c, otherwise)
			seen = slices.DeleteFunc(seen, func(s sighting) bool {
				// What a line does may differ from run to run, as an address does.
				return slices.ContainsFunc(anyway, func(other sighting) bool {
					return other.Act == s.Act || other.Act.Capability == s.Act.Capability && s.At.Line > 0 && other.At.Line == s.At.Line
				})
			})
		}
		if err != nil {
			return err
		}
		if c.Promise() > 0 && len(seen) > 0 {
			r.Forced = append(r.Forced, forced{Call: c, Sightings: seen})
		}
	}
	return nil
}

func (r *round) call(c check.Call, turns []reach.Turn) ([]sighting, error) {
	compiler, compiles := compilerOf(c.Language)
	if !compiles {
		return r.interpret(c, turns)
	}
	args, err := r.bench.command(compiler, c, turns)
	if args == nil {
		return nil, err
	}
	return r.watch(c, args)
}

// interpret runs a file with some conditions rewritten, and puts it back.
func (r *round) interpret(c check.Call, turns []reach.Turn) (_ []sighting, err error) {
	l := loaderOf(c.Language)
	file := usrmerge.Path(c.Path)
	text, readErr := os.ReadFile(file)
	if readErr != nil {
		return nil, nil // Its package is not installed with the others.
	}
	defer func() { err = errors.Join(err, os.WriteFile(file, text, 0o644)) }()
	rewritten := rewrite(text, r.shifts[file], turns, l)
	if c.Function != "" && l.Definitions != nil {
		rewritten = l.Definitions(rewritten)
	}
	if err := os.WriteFile(file, rewritten, 0o644); err != nil {
		return nil, err
	}
	return r.watch(c, append(slices.Clone(l.Call), file, c.Class, c.Function, strconv.Itoa(c.Parameters)))
}

// watch returns what the command of a call does.
func (r *round) watch(c check.Call, args []string) ([]sighting, error) {
	when := "when it is loaded"
	if c.Function != "" {
		when = "when " + c.Function + " is called"
	}
	if c.Secret != "" {
		when += ", " + c.Secret
	}
	r.Sightings, r.seen = nil, map[string]bool{}
	first := process{probe: &probe{Package: c.Package, Path: c.Path, Language: c.Language}, when: when}
	_, err := r.follow(args, first, &ptrace.Patience{Idle: callIdleTime, Busy: callBusyTime}, nil)
	return r.Sightings, err
}

// rewrite forces some conditions of a file that has grown by shift bytes at its start. Of two that overlap it takes the later.
func rewrite(text []byte, shift int, turns []reach.Turn, l lang.Loader) []byte {
	turns = slices.SortedFunc(slices.Values(turns), func(a, b reach.Turn) int { return cmp.Compare(b.From, a.From) })
	end := len(text)
	for _, turn := range turns {
		force := l.Force
		if turn.IsPattern {
			force = l.ForcePattern
		}
		from, to, way := turn.From+shift, turn.To+shift, force[0]
		if turn.Holds {
			way = force[1]
		}
		if 0 <= from && from < to && to <= end {
			text, end = slices.Concat(text[:from], fmt.Appendf(nil, way, text[from:to]), text[to:]), from
		}
	}
	return text
}

// sizes returns those of the files that are to be called. To mark its lines, an interpreter may need a word put at a file's start.
func (r *round) sizes() map[string]int {
	sizes := map[string]int{}
	for _, c := range r.Calls {
		if info, err := os.Stat(c.Path); err == nil {
			sizes[usrmerge.Path(c.Path)] = int(info.Size())
		}
	}
	return sizes
}
