package daemon

import (
	"context"
	"errors"
	"fmt"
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

// growIfIdle gives an empty queue's idle hours to a shipped version's corpus.
func (d *Daemon) growIfIdle(ctx context.Context, setup *watch.Setup) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if now := time.Now(); d.serving && setup.Idle != nil && setup.Idle.Covers(now) && now.After(d.resting[""]) {
		d.launch(ctx, newActivity(growing, source.Package{}, d.logger(), setup), d.grow)
	}
}

func (d *Daemon) grow(ctx context.Context, a *activity) {
	r := d.newRound()
	release, err := d.leastGrown(ctx, r)
	name, pause := "", nonePause
	if release != nil {
		name, pause = release.Package.Name, failedPause
		if err = d.growRelease(ctx, a, *release); err == nil {
			return
		}
	}
	if ctx.Err() == nil {
		d.Complain("grow a corpus", err)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.resting[name] = time.Now().Add(pause)
	}
}

func (d *Daemon) growRelease(ctx context.Context, a *activity, release job.Release) error {
	a.rename(release.Package, d.logger().With().Str(journal.Source, release.Package.Name).Str(journal.Version, release.Package.Version).Logger())
	j := job.Job{Pair: job.Pair{Old: &release, New: release}, Settings: job.Settings{Duration: a.setup.Idle.Duration, Cores: a.setup.Campaign.Cores * a.setup.Slots}}
	j.Recipe = vet.RecipeFor(a.setup.Book, j.Pair)
	result, err := d.run(ctx, a, j, queue.Backlog)
	if err = errors.Join(err, result.Passing); err == nil {
		err = d.reader.Store.PutCorpora(release.Package, result.Old)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", release.Package, err)
	}
	for target, corpus := range result.Old {
		journal.Grown.In(a.log).Msgf("%s: the corpus of %s has %d inputs, after %s of fuzzing", release.Package, target, len(corpus.Entries), corpus.Fuzzed)
	}
	return nil
}

// leastGrown returns the trusted, shipped release that has been fuzzed least, or nil.
func (d *Daemon) leastGrown(ctx context.Context, r *watch.Round) (least *job.Release, err error) {
	labels, labelsErr := d.reader.Store.Labels()
	distrusted, err := d.reader.Store.Distrusted()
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
			if _, bad := distrusted[sum]; !bad && !d.rests(name) && (least == nil || fuzzed[sum] < fuzzed[least.Package.Digest()]) {
				least = &release
			}
		}
	}
	return least, nil
}

func (d *Daemon) rests(source string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return time.Now().Before(d.resting[source])
}
