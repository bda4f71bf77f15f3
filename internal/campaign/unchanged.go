package campaign

import (
	"context"
	"fmt"
	"slices"

	"lilygate/internal/check/debdiff"
	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/ptrace"
)

// isSteady reports whether the versions differ in nothing but the files that they ship.
func (c *campaign) isSteady() bool {
	summary := c.result.Report.Shipped
	return summary != nil && summary.SameEnvironment && c.archivedGains == nil && !slices.ContainsFunc(c.shipment.differences, debdiff.Difference.IsControl)
}

// isUnchanged is false of a trimmed build, since what was not built may have changed. Of a commit, only its targets are asked.
func (c *campaign) isUnchanged() bool {
	return c.isSteady() && len(c.shipment.differences) == 0 && (c.job.Recipe.Whole() || c.comparesCommits())
}

func (c *campaign) skipAll() {
	targets := slices.Clone(c.job.Recipe.Targets)
	if c.isFound() {
		for _, candidate := range c.inheritedTargets() {
			targets = append(targets, candidate.Target)
		}
	}
	if len(targets) == 0 {
		targets = []recipe.Target{{Name: recipe.TestSuite}} // None is looked for.
	}
	for _, t := range targets {
		c.skip(t, "nothing that the release ships has changed")
	}
}

// skip passes a target's corpus on as it is.
func (c *campaign) skip(t recipe.Target, reason string) {
	inherited := c.job.Inherited[t.Name]
	if len(inherited.Entries) > 0 {
		c.result.New[t.Name] = inherited
	}
	c.result.Report.Targets = append(c.result.Report.Targets, report.Target{Name: t.Name, Skipped: reason, InputsInherited: len(inherited.Entries)})
}

// sift returns the targets that the difference in what is shipped can bear on.
// The others go into the report as skipped.
func (c *campaign) sift(ctx context.Context) []recipe.Target {
	return slices.DeleteFunc(slices.Clone(c.job.Recipe.Targets), func(t recipe.Target) bool {
		unaffected := c.isSteady() && len(c.shipment.differences) > 0 && !t.Internal &&
			(c.job.Recipe.Script == nil || c.comparesCommits()) && c.isUnaffected(ctx, t)
		if unaffected {
			c.skip(t, "none of the files that it uses has changed")
		}
		return unaffected
	})
}

// isUnaffected reports whether a target, on its seeds and inherited corpus, uses
// no file that changed. Whatever fails here fails again, and is reported, when
// the target is fuzzed.
func (c *campaign) isUnaffected(ctx context.Context, definition recipe.Target) bool {
	program, err := c.newer.builder.Program(ctx, c.newer.installation, definition)
	if err != nil {
		return false
	}
	defer c.watcher.Begin(Baselining, fmt.Sprintf("finding the files that %s (%s) uses", c.newer.release.Package, definition.Name))()
	tracer, err := ptrace.NewTracer(ctx, c.workshop.Sandbox, program, change.Change{})
	if err != nil {
		return false
	}
	defer tracer.Close()

	t := &target{Target: definition, newer: program, inherited: c.job.Inherited[definition.Name]}
	seeds, consumed := t.seeds(), false
	for i, input := range seeds {
		run, err := tracer.Trace(input, ptrace.Options{Timeout: traceLimit})
		if err != nil {
			return false
		}
		c.shipment.observe(t, run)
		consumed = consumed || run.Consumed
		// The first input nearly always settles it, and spares tracing the rest twice.
		if i > 0 && i < len(seeds)-1 {
			continue
		}
		uses, err := c.shipment.footprints[t.Name].Uses(ctx, c.workshop.Sandbox, program, c.shipment.differences)
		if err != nil || slices.Max(uses) != debdiff.Unused {
			return false
		}
	}
	return consumed
}
