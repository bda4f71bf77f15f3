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
	job.New = *job.Old
	c := newCampaign(workshop, job, watcher)
	for _, step := range []func(context.Context) error{c.older.fetch, c.older.unpack, c.older.buildGenuine, c.older.buildInstrumented} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	for _, definition := range job.Recipe.Targets {
		t := &target{Target: definition, inherited: job.Inherited[definition.Name]}
		grown, err := c.fuzzOld(ctx, t)
		if err != nil {
			return nil, err
		}
		c.result.Old[t.Name] = grown
	}
	return c.result.Old, nil
}
