package vet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/state/config"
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

// inheritance returns the corpora that OLD left, or a commit's nearest trusted ancestor.
func (r *Reader) inheritance(p job.Pair) (set corpus.Set, err error) {
	sources := p.Earlier
	if p.Old != nil && p.Old.Package.Commit == nil {
		sources = []digest.Digest{p.Trusted().Package.Digest()}
	}
	for i := 0; i < len(sources) && len(set) == 0 && err == nil; i++ {
		set, err = r.Store.Corpora(sources[i])
	}
	return set, err
}

// Run runs a campaign with the corpora that it inherits. It files nothing.
func (b *Bench) Run(ctx context.Context, j job.Job, watcher check.Watcher) (_ campaign.Result, err error) {
	if j.Inherited, err = b.inheritance(j.Pair); err != nil {
		return campaign.Result{}, err
	}
	return campaign.Run(ctx, b.Workshop, j, watcher)
}

// maxScreen limits the installations of one of the daemon's screens, which others wait for.
const maxScreen = time.Hour

// Order adds to a job what the database knows of it.
func (r *Reader) Order(j job.Job, limits config.Build) (order job.Order, err error) {
	if j.Screen {
		return job.Order{
			Job: j, BuildTimeout: min(limits.Timeout, maxScreen), SilenceTimeout: limits.SilenceTimeout,
			ReleaseTimeout: min(limits.ReleaseTimeout, maxScreen),
		}, nil
	}
	if j.Inherited, err = r.inheritance(j.Pair); err != nil {
		return order, err
	}
	subject := j.Pair
	if j.Through != nil {
		subject = job.Pair{Old: j.Through, New: *j.Through}
	}
	known, err := r.Store.Vettable(subject)
	return job.Order{
		Job: j, Unproven: !known && j.Old != nil,
		BuildTimeout: limits.Timeout, SilenceTimeout: limits.SilenceTimeout, ReleaseTimeout: limits.ReleaseTimeout,
	}, err
}

// Discover returns the targets that were stored for a job's NEW, and those that can be found in it.
func (b *Bench) Discover(ctx context.Context, j job.Job, watcher check.Watcher) (_ recipe.Recipe, err error) {
	if j.Inherited, err = b.Store.Corpora(j.New.Package.Digest()); err != nil {
		return recipe.Recipe{}, err
	}
	return campaign.Discover(ctx, b.Workshop, j, watcher)
}

// Reproduce replays one finding of a stored report, with the sources, suites and
// recipe that its campaign had.
func (b *Bench) Reproduce(ctx context.Context, r report.Report, finding report.Finding, watcher check.Watcher) (report.Replay, error) {
	stored, err := b.Store.Case(r.ID)
	if err != nil {
		return report.Replay{}, fmt.Errorf("the job of report %s: %w", r.ID, err)
	}
	j := job.Job{Pair: stored.Pair, Settings: stored.Settings}
	if err := b.Blobs.ReadJSON(stored.Recipe, &j.Recipe); err != nil {
		return report.Replay{}, fmt.Errorf("the recipe of report %s: %w", r.ID, err)
	}
	return campaign.Reproduce(ctx, b.Workshop, j, finding, watcher)
}
