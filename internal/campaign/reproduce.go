package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
)

// Reproduce replays a finding of job on both genuine builds, which it makes
// again if they are no longer cached.
func Reproduce(ctx context.Context, workshop chroot.Workshop, job job.Job, finding report.Finding, watcher Watcher) (report.Replay, error) {
	if finding.Lineage != nil && job.Old != nil {
		return newCampaign(workshop, job, watcher).reproduceBuild(ctx, *finding.Lineage)
	}
	index := slices.IndexFunc(job.Recipe.Targets, func(t recipe.Target) bool { return t.Name == finding.Target })
	if index < 0 && finding.Target != recipe.TestSuite || job.Old == nil {
		return report.Replay{}, fmt.Errorf("the stored job cannot run the target %q on two versions", finding.Target)
	}
	c := newCampaign(workshop, job, watcher)
	programs, err := c.rebuild(ctx, index)
	if err != nil {
		return report.Replay{}, err
	}
	if finding.Archived {
		if err := c.takeArchived(ctx); err != nil || c.archived.Overlay == "" {
			return report.Replay{}, errors.Join(errors.New("the archive's binaries of this release are no longer to be had"), err)
		}
		programs[1] = c.onArchived(programs[1])
	}
	var runs [2]trace.Trace
	for i, program := range programs {
		tracer, err := ptrace.NewTracer(ctx, workshop.Sandbox, program, change.Change{})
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
	return report.Replay{Old: describeRun(runs[0], seen.Missing), New: describeRun(runs[1], seen.Added), Recurs: !seen.Empty()}, nil
}

func (c *campaign) rebuildGenuine(ctx context.Context) error {
	if err := c.fetch(ctx); err != nil {
		return err
	}
	if err := c.compare(ctx); err != nil {
		return err
	}
	return c.buildBoth(ctx)
}

// rebuild returns OLD's and NEW's program for a target of the recipe, or with no index for the test suite.
func (c *campaign) rebuild(ctx context.Context, index int) (programs [2]ptrace.Program, err error) {
	if err := c.rebuildGenuine(ctx); err != nil {
		return programs, err
	}
	if index < 0 {
		t, err := c.suite(ctx)
		if err != nil {
			return programs, err
		}
		return [2]ptrace.Program{t.older, t.newer}, nil
	}
	for i, s := range []*side{c.older, c.newer} {
		if programs[i], err = s.builder.Program(ctx, s.installation, c.job.Recipe.Targets[index]); err != nil {
			break
		}
	}
	return programs, err
}
