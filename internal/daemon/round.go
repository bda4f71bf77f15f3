package daemon

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"lilygate/internal/archive"
	"lilygate/internal/config"
	"lilygate/internal/job"
	"lilygate/internal/linkage"
	"lilygate/internal/pair"
	"lilygate/internal/source"
	"lilygate/internal/vet"
)

// round is one look at the archives, in which each suite is read at most once.
type round struct {
	*Setup
	reader *vet.Reader
	read   []reading
	graphs map[*archive.Snapshot]*linkage.Graph
}

type reading struct {
	suite    archive.Suite
	snapshot *archive.Snapshot
	err      error
}

func (d *Daemon) newRound() *round {
	return &round{Setup: d.setup.Load(), reader: d.reader}
}

func (r *round) snapshot(ctx context.Context, name string) (*archive.Snapshot, error) {
	suite, err := r.suite(ctx, name)
	if err != nil {
		return nil, err
	}
	// Two names may stand for one suite.
	i := slices.IndexFunc(r.read, func(done reading) bool { return reflect.DeepEqual(done.suite, suite) })
	if i < 0 {
		snapshot, err := r.reader.ReadSuite(ctx, suite)
		i, r.read = len(r.read), append(r.read, reading{suite: suite, snapshot: snapshot, err: err})
	}
	return r.read[i].snapshot, r.read[i].err
}

// releases lists the matching releases of a suite and, if asked, of the bases below
// it, the lowest base's first. Where only some entries are malformed, it returns
// the others with the error, and readable is still true.
func (r *round) releases(ctx context.Context, name string, bases bool, match func(string) bool) (releases []job.Release, readable bool, err error) {
	return r.releasesBeside(ctx, name, bases, match, nil)
}

func (r *round) releasesBeside(ctx context.Context, name string, bases bool, match func(string) bool, held map[string]job.Release) (releases []job.Release, readable bool, err error) {
	top, err := r.snapshot(ctx, name)
	if err != nil {
		return nil, false, err
	}
	for snapshot, depth := top, 0; snapshot != nil && (bases || depth == 0); snapshot, depth = snapshot.Base, depth+1 {
		packages, scanErr := r.reader.Archive.SourcesBeside(ctx, snapshot, match, func(name string) []source.File { return held[name].Package.Files })
		if err = errors.Join(err, scanErr); scanErr != nil && len(archive.StanzaErrors(scanErr)) == 0 {
			return nil, false, err
		}
		releases = slices.Grow(releases, len(packages))
		for _, pkg := range packages {
			releases = append(releases, job.Release{Package: pkg, Suite: top, Depth: depth, Tarball: r.tarball(name)})
		}
	}
	slices.Reverse(releases)
	return releases, true, err
}

// pairs pairs each source that is wanted from a route's incoming suite with its
// predecessor. Where only some entries are malformed, it returns the other pairs
// with the error.
func (r *round) pairs(ctx context.Context, via route, match func(name string) bool, wanted func(job.Release) bool) ([]job.Pair, error) {
	found, readable, incomingErr := r.releases(ctx, via.Incoming, false, match)
	if !readable {
		return nil, incomingErr
	}
	incoming := pair.Latest(slices.DeleteFunc(found, func(release job.Release) bool { return !wanted(release) }))
	if len(incoming) == 0 {
		return nil, incomingErr
	}
	families := map[string]bool{}
	for name := range incoming {
		families[r.Book.Family(name)] = true
	}
	delete(families, "")
	found, readable, shippedErr := r.releasesBeside(ctx, via.Shipped, true, func(name string) bool {
		_, arrives := incoming[name]
		return arrives || len(families) > 0 && families[r.Book.Family(name)]
	}, incoming)
	distrusted, err := r.reader.Store.Distrusted()
	if !readable || err != nil {
		return nil, errors.Join(incomingErr, shippedErr, err)
	}
	// An unreadable predecessor must not turn a release into a baseline.
	for _, malformed := range archive.StanzaErrors(shippedErr) {
		delete(incoming, malformed.Source)
	}
	return pair.All(pair.Renamed(pair.Latest(found), incoming, r.Book.Family), incoming, distrusted), errors.Join(incomingErr, shippedErr)
}

// Shipped returns a source as the first watch that covers it has it shipped.
func Shipped(ctx context.Context, reader *vet.Reader, c *config.Config, name string) (pkg source.Package, found bool, err error) {
	r := &round{Setup: &Setup{Config: c}, reader: reader}
	i := slices.IndexFunc(c.Watches, func(w config.Watch) bool { return w.Matches(name) })
	if i < 0 {
		return source.Package{}, false, nil
	}
	releases, _, err := r.releases(ctx, c.Watches[i].Shipped, true, func(candidate string) bool { return candidate == name })
	release, found := pair.Latest(releases)[name]
	return release.Package, found, err
}
