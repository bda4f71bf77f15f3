package campaign

import (
	"context"

	"lilygate/internal/check"
	"lilygate/internal/check/behavior"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/chroot"
)

// Grow fuzzes a job's trusted release for its duration, and returns the inherited corpora
// with all that was found. It judges nothing, and NEW plays no part.
func Grow(ctx context.Context, workshop chroot.Workshop, j job.Job, watcher check.Watcher) (corpus.Set, error) {
	j.Pair, j.Budget = job.Pair{New: *j.Trusted()}, nil
	c := newCampaign(&workshop, j, watcher)
	if err := c.build(ctx); err != nil {
		return nil, err
	}
	return behavior.Grow(ctx, c.task())
}

// Discover returns the targets that a campaign would find in a job's NEW, were
// that the trusted version of a package with no recipe. Those that it inherits come first.
func Discover(ctx context.Context, workshop chroot.Workshop, j job.Job, watcher check.Watcher) (recipe.Recipe, error) {
	j.Old, j.Recipe = nil, nil
	c := newCampaign(&workshop, j, watcher)
	if err := c.build(ctx); err != nil {
		return recipe.Recipe{}, err
	}
	return behavior.Discover(ctx, c.task())
}
