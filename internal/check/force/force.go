// Package force owns the check of changed machine code that no input reaches. It makes each branch that never
// opened go the other way, calls each function that nothing called, and holds a grave act that waits for a secret.
package force

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
)

// leastTime is what forcing has even if the fuzzer had next to nothing.
const leastTime = 4 * time.Second

// Target is a program of NEW's, with inputs that have been judged as they are.
type Target struct {
	Name    string
	Program ptrace.Program
	// Inputs starts with those that reach most of the change.
	Inputs [][]byte
	// Interpreter says that an input may itself ask for any call.
	Interpreter bool
	// Ran holds changed lines that its inputs are known to run. No time is spent on getting to those.
	Ran map[change.Line]bool
}

// Task is what the check is given.
type Task struct {
	check.Builds
	Targets []Target
	// Fuzzed is how long the fuzzer had. Forcing has a quarter of that.
	Fuzzed time.Duration
	// FailFast ends it at the first finding.
	FailFast bool
}

// forcing is one check, as far as it has come.
type forcing struct {
	Task
	check.Evidence
	began time.Time
	// code is the change, with the lines that it acts on from afar.
	code change.Change
	// settled holds the blocks that some target has run.
	settled map[place]bool
	// told holds the lines of the conditions that a finding or a note is about.
	told map[change.Line]bool
	// excused holds what the sources say of a constant or a variable, if that excuses it.
	excused      map[string]knowledge
	latched      []latched
	reconsidered int
	// executed holds the changed lines that some program has run.
	executed map[change.Line]bool
}

type place struct {
	binary  string
	address uint64
}

// Check forces from each target's inputs, and calls what is left.
func Check(ctx context.Context, task Task) check.Evidence {
	defer task.Watcher.Begin(check.Fuzzing, "forcing the branches of "+task.New.Subject().Release.Package.String()+" that never opened")()
	f, err := newForcing(ctx, task)
	if err != nil {
		f.Fail("", err)
		return f.Evidence
	}
	f.SetAside("Forcing", f.with(ctx, f.direct(), f.exploreAll))
	return f.Evidence
}

// exploreAll first takes each target towards the dangerous calls, since a real run shows most. Direct calls
// are the quickest way to all the rest. What time is left goes to the conditions that lead to nothing new.
func (f *forcing) exploreAll(direct *search) error {
	// However long a release takes to read, that must not use up all of the time.
	end := time.Now().Add(max(leastTime, f.Fuzzed/4) - min(time.Since(f.began), leastTime/2))
	searches := f.startTargets(direct, time.Now().Add(time.Until(end)/3))
	err := direct.begin(end)
	if err == nil {
		err = direct.explore(idle-1, later(end, time.Now().Add(leastTime/4)))
	}
	untried := len(slices.DeleteFunc(slices.Clone(direct.pending), func(left step) bool { return left.distance >= keyed }))
	for i, s := range searches {
		share := time.Until(end) / time.Duration(min(2, len(searches)-i))
		f.SetAside("Forcing", s.explore(idle, time.Now().Add(share)))
	}
	if err == nil {
		err = direct.explore(idle, end)
	}
	for _, s := range append(slices.Clone(searches), direct) {
		f.SetAside("Forcing", s.unlatch())
	}
	for _, s := range searches {
		f.SetAside("Forcing", s.Close())
	}
	if untried > 0 && !f.hasEnough() {
		f.Note(report.Forced, "Forcing ran out of time, with %s to a dangerous call untried. A longer duration gives it more.", report.Counted(untried, "way"))
	}
	return err
}

func later(a, b time.Time) time.Time {
	return a.Add(max(0, b.Sub(a)))
}

// startTargets gives each in turn half of the time that is left, and returns those that still work.
func (f *forcing) startTargets(direct *search, until time.Time) (searches []*search) {
	for i, target := range f.Targets {
		if f.hasEnough() || i > 0 && time.Now().After(until) {
			break
		}
		s, err := f.open(direct.ctx, target, direct.Graph)
		if err != nil {
			f.SetAside("Forcing", err)
			continue
		}
		began, share := time.Now(), time.Until(until)/time.Duration(min(2, len(f.Targets)-i))
		if err = s.begin(began.Add(share / 3)); err == nil {
			err = s.explore(keyed, began.Add(share))
		}
		if err != nil {
			f.SetAside("Forcing", errors.Join(err, s.Close()))
			continue
		}
		searches = append(searches, s)
	}
	return searches
}

func newForcing(ctx context.Context, task Task) (f *forcing, err error) {
	f = &forcing{
		Task: task, began: time.Now(), settled: map[place]bool{}, executed: map[change.Line]bool{},
		told: map[change.Line]bool{}, excused: map[string]knowledge{},
	}
	for _, target := range task.Targets {
		maps.Copy(f.executed, target.Ran)
	}
	f.code, err = widen(ctx, task.Builds)
	return f, err
}

// direct returns a target that has no name, in which functions are called directly.
func (f *forcing) direct() Target {
	return Target{Program: f.New.Installation.Program()}
}

func (f *forcing) hasEnough() bool {
	return len(f.Findings) >= check.MaxFindings || f.FailFast && len(f.Findings) > 0
}

func (f *forcing) open(ctx context.Context, target Target, known objfile.Graph) (*search, error) {
	forcer, err := probe.NewForcer(ctx, f.Workshop.Sandbox, target.Program, f.code, known)
	if err != nil {
		return nil, fmt.Errorf("find the changed functions in the build: %w", err)
	}
	return newSearch(ctx, f, target, forcer), nil
}

func (f *forcing) with(ctx context.Context, target Target, work func(*search) error) error {
	s, err := f.open(ctx, target, objfile.Graph{})
	if err != nil {
		return err
	}
	return errors.Join(work(s), s.Close())
}

func (f *forcing) mark(lines []change.Line, isForced bool) {
	for _, line := range lines {
		if isForced && !f.executed[line] {
			f.Rows.MarkLine(line, ledger.Forced)
		}
		f.executed[line] = true
	}
}

// ChangedFunctions returns the symbols of those of NEW's that have changed lines.
func ChangedFunctions(ctx context.Context, b check.Builds) (symbols []string, _ error) {
	forcer, err := probe.NewForcer(ctx, b.Workshop.Sandbox, b.New.Installation.Program(), b.Change, objfile.Graph{})
	if err != nil {
		return nil, err
	}
	for _, function := range forcer.Functions {
		// The compiler may split a function, and name the parts after it.
		symbol, _, _ := strings.Cut(function.Name, ".")
		symbols = append(symbols, symbol)
	}
	return symbols, forcer.Close()
}

// Reproduce forces a finding's branches again. The task needs only the finding's target, and no inputs.
func Reproduce(ctx context.Context, task Task, claimed report.Finding) (replay report.Replay, _ error) {
	f, err := newForcing(ctx, task)
	if err != nil {
		return replay, err
	}
	err = f.with(ctx, append(slices.Clone(f.Targets), f.direct())[0], func(s *search) error {
		s.chart = s.newChart()
		natural, turned := s.attemptsOf(claimed)
		if turned.Turns == nil {
			return nil
		}
		before, err := s.run(natural, nil)
		if err != nil {
			return err
		}
		after, err := s.run(turned, before)
		if err != nil {
			return err
		}
		err = s.judge(after)
		switch {
		case len(f.Findings) > 0:
			replay.New, replay.Recurs = f.Findings[0].New, true
		case len(f.latched) > 0 && err == nil: // Its secret is tested elsewhere.
			var again report.Finding
			again, replay.Recurs, err = s.replay(f.latched[0].suspect, f.latched[0].wait)
			replay.New = again.New
		}
		return err
	})
	return replay, err
}
