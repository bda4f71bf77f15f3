// Package behavior owns the check that runs both versions: it finds targets, fuzzes NEW, replays
// OLD's tests, and has the oracle judge what each input makes the genuine builds do.
package behavior

import (
	"context"
	"errors"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/force"
	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
	"lilygate/internal/run/sandbox"
)

// Task is what the check is given.
type Task struct {
	check.Builds
	Job  job.Job
	Plan job.Plan
	// Differences holds the shipped files that changed. Steady says that the versions differ in nothing else.
	Differences []manifest.Difference
	Steady      bool
	// Archived, if set, puts the archive's own binaries in the place of NEW's.
	Archived sandbox.Layer
	// Read is what screening has said of the change.
	Read ledger.Rows
}

// Outcome is what it leaves.
type Outcome struct {
	check.Evidence
	Targets []report.Target
	Logs    []report.Log
	// Recipe is the job's, with the targets that were found.
	Recipe recipe.Recipe
	// Old holds the corpora that had to be made for OLD, and New those grown on NEW.
	Old, New corpus.Set
	// Referred holds inputs on which NEW differs from OLD by its dependencies' doing.
	Referred []job.Lead
	// Covered holds the changed lines that any target executed, and Code those that it could have.
	Covered, Code map[change.Line]bool
	// Used holds those of the differences that a target ran or read.
	Used map[manifest.Name]bool
	// Spared is the time that targets did not need, since they had settled the change.
	Spared time.Duration
	// Judged holds the targets that worked, for forcing to start from.
	Judged []force.Target
	// judges holds those of the targets that were fuzzed, closed, for the search that follows forcing.
	judges []*judge
}

// Check fuzzes each target that the change can bear on, and replays OLD's tests.
func Check(ctx context.Context, task Task) Outcome {
	s := newSession(&task)
	err := s.findTargets(ctx)
	if err == nil {
		err = s.fuzz(ctx, s.sift(ctx))
	}
	s.fuzzInLanguages(ctx)
	if s.Recipe.Tests && task.Old != nil && !s.hasEnough() {
		task.fail(&s.Evidence, recipe.TestSuite, s.replaySuite(ctx, replayTime))
	}
	s.Fail("", err)
	s.account(ctx)
	return s.Outcome
}

// Skip passes each corpus on as it is, for a release that ships nothing new.
func Skip(task Task) Outcome {
	s := newSession(&task)
	targets := slices.Clone(s.Recipe.Targets)
	if task.isFound() {
		for _, candidate := range task.inheritedTargets() {
			targets = append(targets, candidate.Target)
		}
	}
	if len(targets) == 0 {
		targets = []recipe.Target{{Name: recipe.TestSuite}} // None is looked for.
	}
	for _, t := range targets {
		s.skip(t, "nothing that the release ships has changed")
	}
	return s.Outcome
}

// Discover returns the targets that can be found in the trusted side. Those that it inherits come first.
func Discover(ctx context.Context, task Task) (recipe.Recipe, error) {
	found, err := discover(ctx, &task)
	if err == nil && len(found.chosen) == 0 {
		err = errors.New(found.whyNone)
	}
	return found.addTo(*task.Job.Recipe), err
}

// Grow fuzzes the only side of a task, and returns the inherited corpora with all that was found. It judges nothing.
func Grow(ctx context.Context, task Task) (corpus.Set, error) {
	s := newSession(&task)
	if err := s.findTargets(ctx); err != nil || len(s.Recipe.Targets) == 0 {
		return nil, err
	}
	built := &fuzzable{side: task.New, targets: s.Recipe.Targets}
	if slices.ContainsFunc(s.Recipe.Targets, func(t recipe.Target) bool { return !t.HasToolchain() }) {
		if err := built.build(ctx); err != nil {
			return nil, err
		}
	}
	var failure error
	for _, t := range s.apportion(ctx, s.Recipe.Targets) {
		grown, err := task.grow(ctx, built, t)
		switch {
		case err == nil:
			s.Old[t.Name] = grown
		case !task.isFound() || check.IsTemporary(err) || ctx.Err() != nil:
			return nil, err
		default:
			failure = err
		}
	}
	if len(s.Old) == 0 {
		return nil, failure
	}
	return s.Old, nil
}

// isFound reports whether the targets are lilygate's own choice, and no recipe's.
func (k *Task) isFound() bool {
	return k.Job.Recipe.Origin == recipe.Found
}

// fail records err, unless it is nil. A target that was only found is set aside, since it may never have been fit.
func (k *Task) fail(e *check.Evidence, target string, err error) {
	if k.isFound() && !check.IsTemporary(err) && !check.IsPastLimit(err) {
		e.NoteFailure(target, "The target "+target, err)
	} else {
		e.Fail(target, err)
	}
}

// failOnNew is for a target that works on OLD. If that is upstream's own harness, it is not set aside.
func (k *Task) failOnNew(e *check.Evidence, t recipe.Target, err error) {
	if t.Internal && k.Old != nil {
		e.Fail(t.Name, err)
	} else {
		k.fail(e, t.Name, err)
	}
}
