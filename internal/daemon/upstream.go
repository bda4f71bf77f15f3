package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lilygate/internal/corpus"
	"lilygate/internal/job"
	"lilygate/internal/pair"
	"lilygate/internal/queue"
	"lilygate/internal/upstream"
	"lilygate/internal/vet"
)

// pollUpstream looks for a newer tarball of each shipped source. Of those that
// only a glob matches, it asks just about the ones that are known to have something to run.
func (d *Daemon) pollUpstream(ctx context.Context, r *round, via route) (err error) {
	labels, err := d.reader.Store.Labels()
	if err != nil {
		return err
	}
	runnable := r.runnable(via.Matches, labels)
	found, readable, readErr := r.releases(ctx, via.Shipped, true, func(name string) bool { return slices.Contains(via.Sources, name) || runnable(name) })
	distrusted, err := d.reader.Store.Distrusted()
	if !readable || err != nil {
		return errors.Join(readErr, err)
	}
	bench, err := d.reader.Equip(ctx, r.Config)
	if err != nil {
		return err
	}
	errs := []error{readErr}
	shipped := pair.Latest(found)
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

// runnable narrows match to the sources that have a recipe, or a corpus of targets that were found.
func (s *Setup) runnable(match func(string) bool, labels []corpus.Label) func(string) bool {
	fuzzed := map[string]bool{}
	for _, label := range labels {
		fuzzed[label.Source] = true
	}
	return func(name string) bool {
		if !match(name) {
			return false
		}
		_, hasRecipe := s.Book.For(name)
		return hasRecipe || fuzzed[name]
	}
}

func (d *Daemon) probe(ctx context.Context, bench *vet.Bench, via route, shipped job.Release) error {
	if err := bench.Archive.Fetch(ctx, shipped.Home(), shipped.Package); err != nil {
		return err
	}
	base, err := bench.Workshop.Base(ctx, shipped.Suite, shipped.Tarball)
	if err != nil {
		return err
	}
	release, newer, err := upstream.Probe(ctx, &bench.Workshop, base, shipped.Package, upstream.Options{AllowPrivate: via.UpstreamPrivate})
	if err != nil || !newer {
		return err
	}
	p := job.Pair{Old: &shipped, New: job.Release{Package: release.Package}}
	_, err = d.enqueue([]queue.Entry{via.entry(p, via.priority(shipped.Package.Name, false), "uscan")}, via.Uploads)
	return err
}
