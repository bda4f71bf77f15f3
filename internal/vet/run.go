package vet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"lilygate/internal/campaign"
	"lilygate/internal/corpus"
	"lilygate/internal/digest"
	"lilygate/internal/job"
	"lilygate/internal/recipe"
	"lilygate/internal/report"
)

// RecipeFor returns the recipe of a pair, or nil. It tries OLD's name too, so
// that renaming a source does not switch its vetting off.
func RecipeFor(book *recipe.Book, pair job.Pair) *recipe.Recipe {
	found, ok := book.For(cmp.Or(pair.Through, &pair.New).Package.Name)
	if !ok && pair.New.Package.Commit != nil {
		found, ok = book.ForProject([]string{pair.New.Package.Name})
	}
	if !ok && pair.Old != nil {
		found, ok = book.For(pair.Trusted().Package.Name)
	}
	if !ok {
		return nil
	}
	return &found
}

// Run runs a campaign with the corpora that OLD left, or a commit's nearest trusted ancestor. It files nothing.
func (b *Bench) Run(ctx context.Context, j job.Job, watcher campaign.Watcher) (campaign.Result, error) {
	sources := j.Earlier
	if j.Old != nil && j.Old.Package.Commit == nil {
		sources = []digest.Digest{j.Trusted().Package.Digest()}
	}
	for i := 0; i < len(sources) && len(j.Inherited) == 0; i++ {
		var err error
		if j.Inherited, err = b.Store.Corpora(sources[i]); err != nil {
			return campaign.Result{}, err
		}
	}
	return campaign.Run(ctx, b.Workshop, j, watcher)
}

// Grow fuzzes a job's OLD further, and stores the larger corpora.
func (b *Bench) Grow(ctx context.Context, j job.Job, watcher campaign.Watcher) (grown corpus.Set, err error) {
	if j.Inherited, err = b.Store.Corpora(j.Old.Package.Digest()); err != nil {
		return nil, err
	}
	if grown, err = campaign.Grow(ctx, b.Workshop, j, watcher); err != nil {
		return nil, err
	}
	return grown, b.Store.PutCorpora(j.Old.Package, grown)
}

// Discover returns the targets that were stored for a job's NEW, and those that can be found in it.
func (b *Bench) Discover(ctx context.Context, j job.Job, watcher campaign.Watcher) (_ recipe.Recipe, err error) {
	if j.Inherited, err = b.Store.Corpora(j.New.Package.Digest()); err != nil {
		return recipe.Recipe{}, err
	}
	return campaign.Discover(ctx, b.Workshop, j, watcher)
}

// TryOld follows an inconclusive campaign. If it is not known whether the package
// could be vetted before, it finds out, by fuzzing OLD for a moment: breaking the
// build must be no way through the gate. Its error is a fault that may pass.
func (b *Bench) TryOld(ctx context.Context, j job.Job, watcher campaign.Watcher) error {
	const moment = 10 * time.Second
	if j.Old == nil || j.Through != nil {
		return nil
	}
	if known, err := b.Store.Vettable(j.Pair); known || err != nil {
		return err
	}
	j.Duration = min(j.Duration, moment)
	if _, err := b.Grow(ctx, j, watcher); ctx.Err() != nil || campaign.IsPassing(err) {
		return err
	}
	return nil
}

// Reproduce replays one finding of a stored report, with the sources, suites and
// recipe that its campaign had.
func (b *Bench) Reproduce(ctx context.Context, r report.Report, finding report.Finding, watcher campaign.Watcher) (report.Replay, error) {
	stored, err := b.Store.Case(r.ID)
	if err != nil {
		return report.Replay{}, fmt.Errorf("the job of report %s: %w", r.ID, err)
	}
	j := job.Job{Pair: stored.Pair, Settings: stored.Settings}
	text, err := os.ReadFile(b.Blobs.Path(stored.Recipe))
	if err == nil {
		err = json.Unmarshal(text, &j.Recipe)
	}
	if err != nil {
		return report.Replay{}, fmt.Errorf("the recipe of report %s: %w", r.ID, err)
	}
	return campaign.Reproduce(ctx, b.Workshop, j, finding, watcher)
}
