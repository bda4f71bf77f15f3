package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/change"
	"lilygate/internal/chroot"
	"lilygate/internal/job"
	"lilygate/internal/oracle"
	"lilygate/internal/recipe"
	"lilygate/internal/report"
	"lilygate/internal/trace"
)

// Reproduce replays a finding of job on both genuine builds, which it makes
// again if they are no longer cached.
func Reproduce(ctx context.Context, workshop chroot.Workshop, job job.Job, finding report.Finding, watcher Watcher) (report.Replay, error) {
	index := slices.IndexFunc(job.Recipe.Targets, func(t recipe.Target) bool { return t.Name == finding.Target })
	if index < 0 || job.Old == nil {
		return report.Replay{}, fmt.Errorf("the stored job cannot run the target %q on two versions", finding.Target)
	}
	c := newCampaign(workshop, job, watcher)
	if err := c.fetch(ctx); err != nil {
		return report.Replay{}, err
	}
	var runs [2]trace.Trace
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range []*side{c.older, c.newer} {
		group.Go(func() (err error) {
			runs[i], err = s.replay(ctx, job.Recipe.Targets[index], finding.Input)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return report.Replay{}, err
	}
	claimed := oracle.Difference{Added: oracle.ProfileOf(finding.Syscalls), Missing: finding.Missing}
	seen := claimed.Common(oracle.Observe(runs[1]).ApartFrom(oracle.Observe(runs[0]).Profile))
	return report.Replay{Old: describeRun(runs[0], seen.Missing), New: describeRun(runs[1], seen.Added), Recurs: !seen.Empty()}, nil
}

func (s *side) replay(ctx context.Context, target recipe.Target, input []byte) (trace.Trace, error) {
	if err := s.unpack(ctx); err != nil {
		return trace.Trace{}, err
	}
	if err := s.buildGenuine(ctx); err != nil {
		return trace.Trace{}, err
	}
	program, err := s.builder.Program(ctx, s.installation, target)
	if err != nil {
		return trace.Trace{}, err
	}
	tracer, err := trace.NewTracer(ctx, s.builder.Workshop.Sandbox, program, change.Change{})
	if err != nil {
		return trace.Trace{}, err
	}
	run, err := tracer.Trace(input, trace.Options{Timeout: patientLimit})
	return run, errors.Join(err, tracer.Close())
}
