package behavior

import (
	"context"
	"fmt"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/check/footprint"
	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/ptrace"
)

// usage holds what each target's traces on NEW name.
type usage map[string]*programUse

type programUse struct {
	footprint.Footprint
	program *ptrace.Program
}

func (u usage) observe(t *target, run trace.Trace) {
	if u[t.Name] == nil {
		u[t.Name] = &programUse{program: &t.newer}
	}
	u[t.Name].Add(run)
}

// of returns a target's use of each of the differences.
func (u usage) of(ctx context.Context, k *Task, target string) ([]footprint.Use, error) {
	if len(k.Differences) == 0 {
		return nil, nil
	}
	return u[target].Uses(ctx, k.Workshop.Sandbox, *u[target].program, k.Differences)
}

// skip passes a target's corpus on as it is.
func (s *session) skip(t recipe.Target, reason string) {
	inherited := s.task.Job.Inherited[t.Name]
	if len(inherited.Entries) > 0 {
		s.New[t.Name] = inherited
	}
	s.Targets = append(s.Targets, report.Target{Name: t.Name, Skipped: reason, InputsInherited: len(inherited.Entries)})
}

// sift returns the targets that the difference in what is shipped can bear on.
// The others go into the report as skipped.
func (s *session) sift(ctx context.Context) []recipe.Target {
	k := s.task
	return slices.DeleteFunc(slices.Clone(s.Recipe.Targets), func(t recipe.Target) bool {
		if t.HasToolchain() {
			return true // Those are fuzzed apart.
		}
		unaffected := k.Steady && len(k.Differences) > 0 && !t.Internal &&
			(k.Job.Recipe.Script == nil || k.AreCommits()) && s.isUnaffected(ctx, t)
		if unaffected {
			s.skip(t, "none of the files that it uses has changed")
		}
		return unaffected
	})
}

// isUnaffected reports whether a target, on its seeds and inherited corpus, uses
// no file that changed. Whatever fails here fails again, and is reported, when
// the target is fuzzed.
func (s *session) isUnaffected(ctx context.Context, definition recipe.Target) bool {
	k := s.task
	program, err := k.New.Builder.Program(ctx, k.New.Installation, definition)
	if err != nil {
		return false
	}
	defer k.Watcher.Begin(check.Baselining, fmt.Sprintf("finding the files that %s (%s) uses", k.New.Release.Package, definition.Name))()
	tracer, err := ptrace.NewTracer(ctx, k.Workshop.Sandbox, program, change.Change{})
	if err != nil {
		return false
	}
	defer tracer.Close()

	t := &target{Target: definition, newer: program, inherited: k.Job.Inherited[definition.Name]}
	seeds, consumed := t.seeds(), false
	for i, input := range seeds {
		run, err := tracer.Trace(input, ptrace.Options{Timeout: traceLimit})
		if err != nil {
			return false
		}
		s.usage.observe(t, run)
		consumed = consumed || run.Consumed
		// The first input nearly always settles it, and spares tracing the rest twice.
		if i > 0 && i < len(seeds)-1 {
			continue
		}
		uses, err := s.usage.of(ctx, k, t.Name)
		if err != nil || slices.Max(uses) != footprint.Unused {
			return false
		}
	}
	return consumed
}
