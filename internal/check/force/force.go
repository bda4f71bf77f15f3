// Package force owns the check of changed machine code that no input reaches. It makes each branch that never
// opened go the other way, calls each function that nothing called, and holds a grave act that waits for a secret.
package force

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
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
	// settled holds the blocks that some program has run.
	settled map[place]bool
	// told holds the lines of the conditions that a finding or a note is about.
	told map[change.Line]bool
	// excused holds what the sources say of a constant or a variable, if that excuses it.
	excused map[string]knowledge
	// untried counts the ways to a dangerous call for which the last program had no time.
	untried int
}

type place struct {
	binary  string
	address uint64
}

// Check forces from each target's inputs, and then calls what is left.
func Check(ctx context.Context, task Task) check.Evidence {
	defer task.Watcher.Begin(check.Fuzzing, "forcing the branches of "+task.New.Subject().Release.Package.String()+" that never opened")()
	f, err := newForcing(ctx, task)
	if err != nil {
		f.Fail("", err)
		return f.Evidence
	}
	targets, end := f.targets(), time.Now().Add(max(leastTime, task.Fuzzed/4))
	for i, target := range targets {
		if f.hasEnough() || target.Name != "" && time.Now().After(end) {
			continue
		}
		// Direct calls come last, and keep a third of the time.
		share := max(time.Until(end), leastTime/4)
		if left := len(targets) - 1 - i; left > 0 {
			share = share * 2 / 3 / time.Duration(left)
		}
		f.SetAside("Forcing", f.with(ctx, target, func(s *search) error { return s.explore(share) }))
	}
	if f.untried > 0 && !f.hasEnough() {
		f.Note(report.Forced, "Forcing ran out of time, with %s to a dangerous call untried. A longer duration gives it more.", report.Counted(f.untried, "way"))
	}
	return f.Evidence
}

func newForcing(ctx context.Context, task Task) (f *forcing, err error) {
	f = &forcing{Task: task, began: time.Now(), settled: map[place]bool{}, told: map[change.Line]bool{}, excused: map[string]knowledge{}}
	f.code, err = widen(ctx, task.Builds)
	return f, err
}

// targets ends with one that has no name, in which functions are called directly.
func (f *forcing) targets() []Target {
	return append(slices.Clone(f.Targets), Target{Program: f.New.Installation.Program()})
}

func (f *forcing) hasEnough() bool {
	return len(f.Findings) >= check.MaxFindings || f.FailFast && len(f.Findings) > 0
}

func (f *forcing) with(ctx context.Context, target Target, work func(*search) error) error {
	forcer, err := probe.NewForcer(ctx, f.Workshop.Sandbox, target.Program, f.code)
	if err != nil {
		return fmt.Errorf("find the changed functions in the build: %w", err)
	}
	return errors.Join(work(newSearch(ctx, f, target, forcer)), forcer.Close())
}

func (f *forcing) mark(lines []change.Line) {
	for _, line := range lines {
		f.Rows.MarkLine(line, ledger.Forced)
	}
}

// Reproduce forces a finding's branches again. The task needs only the finding's target, and no inputs.
func Reproduce(ctx context.Context, task Task, claimed report.Finding) (replay report.Replay, _ error) {
	f, err := newForcing(ctx, task)
	if err != nil {
		return replay, err
	}
	err = f.with(ctx, f.targets()[0], func(s *search) error {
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
		if err = s.judge(after); len(f.Findings) > 0 {
			replay.New, replay.Recurs = f.Findings[0].New, true
		}
		return err
	})
	return replay, err
}
