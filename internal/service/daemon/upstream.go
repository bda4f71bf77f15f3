package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lilygate/internal/check/tarball"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
)

// pollUpstream looks for a newer tarball of each shipped source. Of those that
// only a glob matches, it asks just about the ones that are known to have something to run.
func (d *Daemon) pollUpstream(ctx context.Context, r *watch.Round, via watch.Route) (err error) {
	labels, err := d.reader.Store.Labels()
	if err != nil {
		return err
	}
	runnable := r.Runnable(via.Matches, labels)
	shipped, readErr := r.Usable(ctx, via.Shipped, func(name string) bool { return slices.Contains(via.Sources, name) || runnable(name) })
	distrusted, err := d.reader.Store.Distrusted()
	if err := errors.Join(readErr, err); err != nil {
		return err
	}
	bench, err := d.reader.Equip(ctx, r.Config)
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
		if err := d.probe(ctx, bench, via, *trusted); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(append(errs, bench.Close())...)
}

func (d *Daemon) probe(ctx context.Context, bench *vet.Bench, via watch.Route, shipped job.Release) error {
	if err := bench.Archive.Fetch(ctx, shipped.Home(), shipped.Package); err != nil {
		return err
	}
	base, err := bench.Workshop.Base(ctx, shipped.Suite, shipped.Tarball)
	if err != nil {
		return err
	}
	release, newer, err := tarball.Probe(ctx, &bench.Workshop, base, shipped.Package, tarball.Options{AllowPrivate: via.UpstreamPrivate})
	if err != nil || !newer {
		return err
	}
	p := job.Pair{Old: &shipped, New: job.Release{Package: release.Package}}
	_, err = d.enqueue([]queue.Entry{via.Entry(p, via.Priority(shipped.Package.Name, false), "uscan")}, via.Uploads)
	return err
}
