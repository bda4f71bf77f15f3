package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// growing stands in for a job's id while a corpus is grown.
const growing digest.Digest = "growing"

// Pauses before growing is tried again: for a source that failed, and for any
// source when there was none to grow. The latter is kept under the empty name.
const (
	failedPause = 20 * time.Hour
	nonePause   = time.Hour
)

// grower gives an empty queue's idle hours to the corpora of shipped versions.
type grower struct {
	*instance
	roster *roster
	runner runner

	mu sync.Mutex
	// resting holds when each source may next be grown, after a failure.
	resting map[string]time.Time
}

func (g *grower) startIfDue(ctx context.Context, setup *watch.Setup) {
	if setup.Idle == nil || !setup.Idle.Covers(time.Now()) || g.rests("") {
		return
	}
	if pause, err := g.reader.Store.Pause(); pause == nil && err == nil {
		a := newActivity(growing, source.Package{}, g.logger(), setup)
		g.roster.launch(ctx, a, func(ctx context.Context) { g.grow(ctx, a) })
	}
}

func (g *grower) grow(ctx context.Context, a *activity) {
	r := g.newRound()
	release, err := g.leastGrown(ctx, r)
	name, pause := "", nonePause
	if release != nil {
		name, pause = release.Package.Name, failedPause
		if err = g.growRelease(ctx, a, *release); err == nil {
			return
		}
	}
	if ctx.Err() == nil {
		g.Complain("grow a corpus", err)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.resting[name] = time.Now().Add(pause)
	}
}

func (g *grower) growRelease(ctx context.Context, a *activity, release job.Release) error {
	a.rename(release.Package, g.logAbout(release.Package.Name, release.Package.Version))
	j := job.Job{
		Pair:     job.Pair{Old: &release, New: release},
		Settings: job.Settings{Duration: a.setup.Idle.Duration, Cores: a.setup.Campaign.Cores * a.setup.Room.Campaigns},
	}
	j.Recipe = vet.RecipeFor(a.setup.Book, j.Pair)
	result, err := g.runner.run(ctx, a, j, queue.Backlog)
	if err = errors.Join(err, result.Passing); err == nil {
		err = g.reader.Store.PutCorpora(release.Package, result.Old)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", release.Package, err)
	}
	for target, corpus := range result.Old {
		journal.Grown.In(a.log).Msgf("%s: the corpus of %s has %d inputs, after %s of fuzzing",
			release.Package, target, len(corpus.Entries), corpus.Fuzzed)
	}
	return nil
}

// leastGrown returns the trusted, shipped release that has been fuzzed least, or nil.
func (g *grower) leastGrown(ctx context.Context, r *watch.Round) (least *job.Release, err error) {
	labels, labelsErr := g.reader.Store.Labels()
	distrusted, err := g.reader.Store.Distrusted()
	if err := errors.Join(labelsErr, err); err != nil {
		return nil, err
	}
	fuzzed := map[digest.Digest]time.Duration{}
	for _, label := range labels {
		if label.Accepted {
			fuzzed[label.Digest] += label.Fuzzed
		}
	}
	for _, w := range r.Watches {
		// A suite that cannot be read is the poll's to report.
		releases, _ := r.Usable(ctx, w.Shipped, r.Runnable(w.Matches, labels))
		for name, release := range releases {
			sum := release.Package.Digest()
			_, bad := distrusted[sum]
			if !bad && !g.rests(name) && (least == nil || fuzzed[sum] < fuzzed[least.Package.Digest()]) {
				least = &release
			}
		}
	}
	return least, nil
}

func (g *grower) rests(source string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.resting[source])
}
