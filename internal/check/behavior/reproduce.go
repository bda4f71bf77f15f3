package behavior

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/check/force"
	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/ptrace"
)

// Reproduce replays a finding's input on both versions.
func Reproduce(ctx context.Context, task Task, finding report.Finding) (report.Replay, error) {
	programs, err := programsOf(ctx, &task, finding.Target)
	if err != nil {
		return report.Replay{}, err
	}
	if finding.Archived {
		programs[1] = task.onArchived(programs[1])
	}
	if c := finding.Circumstance; c != nil {
		shim, err := task.shim(ctx)
		if err != nil {
			return report.Replay{}, err
		}
		programs = [2]ptrace.Program{under(*c, shim, programs[0]), under(*c, shim, programs[1])}
	}
	var runs [2]trace.Trace
	for i, program := range programs {
		tracer, err := ptrace.NewTracer(ctx, task.Workshop.Sandbox, program, change.Change{})
		if err != nil {
			return report.Replay{}, err
		}
		runs[i], err = tracer.Trace(finding.Input, ptrace.Options{Timeout: patientLimit, Fresh: true})
		if err := errors.Join(err, tracer.Close()); err != nil {
			return report.Replay{}, err
		}
	}
	claimed := oracle.Difference{Added: oracle.ProfileOf(finding.Syscalls), Missing: finding.Missing}
	seen := claimed.Common(oracle.Observe(runs[1]).ApartFrom(oracle.Observe(runs[0]).Profile))
	if len(finding.Capabilities) > 0 && seen.Empty() {
		gains := oracle.Gains(oracle.Capabilities(runs[1], finding.Input), oracle.Capabilities(runs[0], finding.Input), nil)
		seen = gains.Common(oracle.Difference{Added: finding.Capabilities})
	}
	return report.Replay{Old: oracle.Describe(runs[0], seen.Missing), New: oracle.Describe(runs[1], seen.Added), Recurs: !seen.Empty()}, nil
}

// TargetsOf returns NEW's program for the target of a forced finding, if it has one.
func TargetsOf(ctx context.Context, task Task, finding report.Finding) ([]force.Target, error) {
	if finding.Target == "" {
		return nil, nil
	}
	programs, err := programsOf(ctx, &task, finding.Target)
	return []force.Target{{Name: finding.Target, Program: programs[1]}}, err
}

// programsOf returns OLD's and NEW's program for a target of the recipe, or for the test suite.
func programsOf(ctx context.Context, k *Task, name string) (programs [2]ptrace.Program, err error) {
	index := slices.IndexFunc(k.Job.Recipe.Targets, func(t recipe.Target) bool { return t.Name == name })
	if index < 0 && name != recipe.TestSuite || k.Old == nil {
		return programs, fmt.Errorf("the stored job cannot run the target %q on two versions", name)
	}
	if index < 0 {
		t, err := suite(ctx, k)
		if err != nil {
			return programs, err
		}
		return [2]ptrace.Program{t.older, t.newer}, nil
	}
	for i, s := range []*check.Side{k.Old, k.New} {
		if programs[i], err = s.Builder.Program(ctx, s.Installation, k.Job.Recipe.Targets[index]); err != nil {
			break
		}
	}
	return programs, err
}
