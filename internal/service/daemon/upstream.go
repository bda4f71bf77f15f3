package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/semaphore"

	"lilygate/internal/check/tarball"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
)

// upstreamPolls queues upstream's new tarballs and commits.
type upstreamPolls struct {
	*instance
	jobs      *jobs
	timetable *watch.Timetable
	turn      *semaphore.Weighted
}

// poll runs one sandbox at a time, however many watches there are.
func (u *upstreamPolls) poll(ctx context.Context, routes []watch.Route) []error {
	if err := u.turn.Acquire(ctx, 1); err != nil {
		return slices.Repeat([]error{err}, len(routes))
	}
	defer u.turn.Release(1)
	r, errs := u.newRound(), make([]error, len(routes))
	for i, via := range routes {
		if via.OnBranch {
			errs[i] = u.pollBranch(ctx, r, via)
		} else {
			errs[i] = u.pollTarballs(ctx, r, via)
		}
	}
	return errs
}

// pollTarballs looks for a newer tarball of each shipped source. Of those that
// only a glob matches, it asks just about the ones that are known to have something to run.
func (u *upstreamPolls) pollTarballs(ctx context.Context, r *watch.Round, via watch.Route) (err error) {
	labels, err := u.reader.Store.Labels()
	if err != nil {
		return err
	}
	runnable := r.Runnable(via.Matches, labels)
	wanted := func(name string) bool { return slices.Contains(via.Sources, name) || runnable(name) }
	shipped, readErr := r.Usable(ctx, via.Shipped, wanted)
	distrusted, err := u.reader.Store.Distrusted()
	if err := errors.Join(readErr, err); err != nil {
		return err
	}
	bench, err := u.reader.Equip(ctx, r.Config)
	if err != nil {
		return err
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(shipped)) {
		// The watch file and the packaging must be trusted ones.
		trusted := distrusted.LastTrusted(new(shipped[name]))
		if trusted == nil {
			continue
		}
		trusted.Suite, trusted.Tarball = shipped[name].Suite, shipped[name].Tarball
		if err := u.probe(ctx, bench, via, *trusted); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(append(errs, bench.Close())...)
}

func (u *upstreamPolls) probe(ctx context.Context, bench *vet.Bench, via watch.Route, shipped job.Release) error {
	if err := bench.Archive.Fetch(ctx, shipped.Home(), shipped.Package); err != nil {
		return err
	}
	base, err := bench.Workshop.Base(ctx, shipped.Suite, shipped.Tarball)
	if err != nil {
		return err
	}
	options := tarball.Options{AllowPrivate: via.UpstreamPrivate}
	release, newer, err := tarball.Probe(ctx, &bench.Workshop, base, shipped.Package, options)
	if err != nil || !newer {
		return err
	}
	p := job.Pair{Old: &shipped, New: job.Release{Package: release.Package}}
	e := via.Entry(p, via.Priority(), "uscan")
	_, err = u.jobs.enqueue([]queue.Entry{e}, via.Uploads)
	return err
}
