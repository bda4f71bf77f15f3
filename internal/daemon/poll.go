package daemon

import (
	"context"
	"errors"
	"maps"
	"slices"

	"lilygate/internal/archive"
	"lilygate/internal/config"
	"lilygate/internal/job"
	"lilygate/internal/pair"
)

// poll returns the pairs that a watch asks for, vetted or not. Where only some
// index entries are malformed, it returns the other pairs with the error.
func (d *Daemon) poll(ctx context.Context, watch config.Watch) ([]job.Pair, error) {
	incoming, incomingErr := d.releases(ctx, watch.Incoming, watch, false)
	shipped, shippedErr := d.releases(ctx, watch.Shipped, watch, true)
	if incoming == nil || shipped == nil {
		return nil, errors.Join(incomingErr, shippedErr)
	}
	// An unreadable predecessor must not turn a release into a baseline.
	for _, malformed := range archive.StanzaErrors(shippedErr) {
		delete(incoming, malformed.Source)
	}
	distrusted, err := d.Bench.Store.Distrusted()
	if err != nil {
		return nil, err
	}
	var pairs []job.Pair
	for _, name := range slices.Sorted(maps.Keys(incoming)) {
		var older *job.Release
		if release, found := shipped[name]; found {
			older = &release
		}
		if p, due := pair.Choose(older, incoming[name], distrusted, watch.Revisions); due {
			pairs = append(pairs, p)
		}
	}
	return pairs, errors.Join(incomingErr, shippedErr)
}

// releases returns the latest release of each watched source in a suite and, if
// asked, in its bases. The map is nil if the suite could not be read.
func (d *Daemon) releases(ctx context.Context, name string, watch config.Watch, withBases bool) (map[string]job.Release, error) {
	suite, err := resolveSuite(ctx, d.Config, name)
	if err != nil {
		return nil, err
	}
	top, err := d.Bench.ReadSuite(ctx, suite)
	if err != nil {
		return nil, err
	}
	var (
		releases  []job.Release
		malformed error
	)
	for snapshot, depth := top, 0; snapshot != nil && (withBases || depth == 0); snapshot, depth = snapshot.Base, depth+1 {
		packages, err := d.Bench.Sources(ctx, snapshot, watch.Matches)
		if err != nil && len(archive.StanzaErrors(err)) == 0 {
			return nil, err
		}
		malformed = errors.Join(malformed, err)
		for _, pkg := range packages {
			releases = append(releases, job.Release{Package: pkg, Suite: top, Depth: depth, Tarball: tarballOf(d.Config, name)})
		}
	}
	slices.Reverse(releases)
	return pair.Latest(releases), malformed
}
