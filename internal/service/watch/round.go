package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/pair"
	"lilygate/internal/service/vet"
	"lilygate/internal/state/config"
)

// Round is one look at the archives, in which each suite is read at most once. One goroutine uses it at a time.
type Round struct {
	*Setup
	reader *vet.Reader
	read   []reading
	// hasty says that nothing may be downloaded but the indexes of sources.
	hasty  bool
	graphs map[*dists.Snapshot]*libdeps.Graph
}

type reading struct {
	suite    dists.Suite
	snapshot *dists.Snapshot
	err      error
}

// NewRound starts one.
func NewRound(setup *Setup, reader *vet.Reader) *Round {
	return &Round{Setup: setup, reader: reader}
}

// Snapshot reads a configured suite, and its bases.
func (r *Round) Snapshot(ctx context.Context, name string) (*dists.Snapshot, error) {
	return r.once(ctx, name, r.reader.ReadSuite)
}

func (r *Round) once(ctx context.Context, name string, read func(context.Context, dists.Suite) (*dists.Snapshot, error)) (*dists.Snapshot, error) {
	suite, err := r.suite(ctx, name)
	if err != nil {
		return nil, err
	}
	// Two names may stand for one suite.
	i := slices.IndexFunc(r.read, func(done reading) bool { return reflect.DeepEqual(done.suite, suite) })
	if i < 0 {
		snapshot, err := read(ctx, suite)
		i, r.read = len(r.read), append(r.read, reading{suite: suite, snapshot: snapshot, err: err})
	}
	return r.read[i].snapshot, r.read[i].err
}

// Releases lists the matching releases of a shipped suite and of the bases below it, the lowest base's first.
func (r *Round) Releases(ctx context.Context, name string, match func(string) bool) ([]job.Release, error) {
	return r.releases(ctx, name, true, match, nil)
}

// Usable returns the latest of each of them, if its entry can be read.
func (r *Round) Usable(ctx context.Context, name string, match func(string) bool) (map[string]job.Release, error) {
	releases, err := r.Releases(ctx, name, match)
	latest := pair.Latest(releases)
	maps.DeleteFunc(latest, func(_ string, r job.Release) bool { return r.Package.Unreadable != "" })
	return latest, err
}

func (r *Round) releases(ctx context.Context, name string, bases bool, match func(string) bool, held map[string]job.Release) ([]job.Release, error) {
	top, err := r.Snapshot(ctx, name)
	if err != nil {
		return nil, err
	}
	var releases []job.Release
	for snapshot, depth := top, 0; snapshot != nil && (bases || depth == 0); snapshot, depth = snapshot.Base, depth+1 {
		packages, err := r.reader.Archive.Uploads(ctx, snapshot, match, func(name string) []source.File { return held[name].Package.Files })
		if err != nil {
			return nil, err
		}
		releases = slices.Grow(releases, len(packages))
		for _, pkg := range packages {
			releases = append(releases, job.Release{Package: pkg, Suite: top, Depth: depth, Tarball: r.Tarball(name)})
		}
	}
	slices.Reverse(releases)
	return releases, nil
}

// Pairs pairs each matching source of a route's incoming suite with its predecessor. Either may be unreadable.
// version is empty for the latest.
func (r *Round) Pairs(ctx context.Context, via Route, match func(name string) bool, version string) ([]job.Pair, error) {
	found, err := r.releases(ctx, via.Incoming, false, match, nil)
	if version != "" {
		found = slices.DeleteFunc(found, func(r job.Release) bool { return source.Compare(r.Package.Version, version) != 0 })
	}
	if err != nil || len(found) == 0 {
		return nil, err
	}
	incoming := pair.Incoming(found)
	families := map[string]bool{}
	for name := range incoming {
		families[r.Book.Family(name)] = true
	}
	delete(families, "")
	found, err = r.releases(ctx, via.Shipped, true, func(name string) bool {
		_, arrives := incoming[name]
		return arrives || len(families) > 0 && families[r.Book.Family(name)]
	}, incoming)
	distrusted, storeErr := r.reader.Store.Distrusted()
	if err := errors.Join(err, storeErr); err != nil {
		return nil, err
	}
	shipped := pair.Renamed(pair.Latest(found), incoming, r.Book.Family)
	if err := r.addPredecessors(ctx, via, shipped, incoming); err != nil {
		return nil, err
	}
	return pair.All(shipped, incoming, distrusted), nil
}

// Shipped returns a source as the first watch that covers it has it shipped.
func Shipped(ctx context.Context, reader *vet.Reader, c *config.Config, name string) (pkg source.Package, found bool, err error) {
	i := slices.IndexFunc(c.Watches, func(w config.Watch) bool { return w.Matches(name) })
	if i < 0 {
		return source.Package{}, false, nil
	}
	releases, err := NewRound(&Setup{Config: c}, reader).Usable(ctx, c.Watches[i].Shipped, func(other string) bool { return other == name })
	release, found := releases[name]
	return release.Package, found, err
}

// Unknown returns the sources that a route names in full, and that neither of its suites has.
func (r *Round) Unknown(ctx context.Context, via Route) ([]string, error) {
	names := slices.DeleteFunc(slices.Clone(via.Sources), func(name string) bool { return source.CheckName(name) != nil })
	for _, suite := range []string{via.Shipped, via.Incoming} {
		if len(names) == 0 {
			break
		}
		releases, err := r.Releases(ctx, suite, func(name string) bool { return slices.Contains(names, name) })
		if err != nil {
			return nil, err
		}
		for _, release := range releases {
			names = slices.DeleteFunc(names, func(name string) bool { return name == release.Package.Name })
		}
	}
	return names, nil
}

// WarnOfUnknown puts those in words. It returns "" if there are none.
func WarnOfUnknown(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("neither suite has the source %.200s; check the spelling, and name the source, not a binary package", strings.Join(names, ", "))
}
