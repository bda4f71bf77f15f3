package campaign

import (
	"context"

	"lilygate/internal/chroot"
	"lilygate/internal/corpus"
	"lilygate/internal/job"
)

// Grow fuzzes a job's OLD for its duration, and returns the inherited corpora
// with all that was found. It judges nothing, and NEW plays no part.
func Grow(ctx context.Context, workshop chroot.Workshop, job job.Job, watcher Watcher) (corpus.Set, error) {
	job.New, job.Old = *job.Old, nil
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
	for _, t := range c.apportion(ctx, c.job.Recipe.Targets) {
		grown, err := c.fuzzOld(ctx, t)
		if err != nil {
			return nil, err
		}
		c.result.Old[t.Name] = grown
	}
	return c.result.Old, nil
}
