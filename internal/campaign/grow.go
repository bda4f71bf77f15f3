package campaign

import (
	"context"

	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/run/chroot"
)

func alone(release job.Release) job.Pair {
	return job.Pair{New: release}
}

// Grow fuzzes a job's trusted release for its duration, and returns the inherited corpora
// with all that was found. It judges nothing, and NEW plays no part.
func Grow(ctx context.Context, workshop chroot.Workshop, job job.Job, watcher Watcher) (corpus.Set, error) {
	job.Pair, job.Budget = alone(*job.Trusted()), nil
	c := newCampaign(workshop, job, watcher)
	if err := c.build(ctx); err != nil {
		return nil, err
	}
	if c.isFound() {
		if err := c.discover(ctx); err != nil {
			return nil, err
		}
	}
	if err := c.newer.buildInstrumented(ctx); err != nil {
		return nil, err
	}
	var failure error
	for _, t := range c.apportion(ctx, c.job.Recipe.Targets) {
		grown, err := c.fuzzOld(ctx, t)
		switch {
		case err == nil:
			c.result.Old[t.Name] = grown
		case !c.isFound() || isPassing(err) || ctx.Err() != nil:
			return nil, err
		default:
			failure = err
		}
	}
	if len(c.result.Old) == 0 && failure != nil {
		return nil, failure
	}
	return c.result.Old, nil
}
