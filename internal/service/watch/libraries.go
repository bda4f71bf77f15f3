package watch

import (
	"context"
	"errors"
	"maps"
	"slices"

	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/pair"
)

// linkage reads a suite's graph at most once in a round.
func (r *Round) linkage(ctx context.Context, suite string) (*libdeps.Graph, error) {
	snapshot, err := r.Snapshot(ctx, suite)
	if err != nil || r.graphs[snapshot] != nil {
		return r.graphs[snapshot], err
	}
	graph, err := r.reader.Archive.Linkage(ctx, snapshot)
	if err == nil {
		r.graphs = map[*dists.Snapshot]*libdeps.Graph{snapshot: graph}
	}
	return graph, err
}

// changedLibraries pairs what may be a library, as cheaply as can be: in most polls there is none.
func (r *Round) changedLibraries(ctx context.Context, via Route) ([]job.Pair, error) {
	incoming, incomingErr := r.Snapshot(ctx, via.Incoming)
	shipped, shippedErr := r.Snapshot(ctx, via.Shipped)
	if err := errors.Join(incomingErr, shippedErr); err != nil || via.Dependents == 0 {
		return nil, err
	}
	// The shipped entries say which sources are libraries, since an upload can say anything of itself.
	named, err := r.reader.Archive.MayBeLibraries(ctx, shipped)
	if err != nil {
		return nil, err
	}
	// What an overlay holds and no watch covers is little, and need not be named like a library.
	pairs, err := r.Pairs(ctx, via, func(name string) bool { return named[name] || incoming.Base != nil && !via.Matches(name) }, "")
	return slices.DeleteFunc(pairs, func(p job.Pair) bool { return p.Old == nil }), err
}

// ThroughPairs pairs each changed library with a few of the matching packages that use it.
// Those among own are new themselves, and their own campaigns already have the new toolchain.
func (r *Round) ThroughPairs(ctx context.Context, via Route, match func(string) bool, own []job.Pair) ([]job.Pair, error) {
	libraries, err := r.changedLibraries(ctx, via)
	if err != nil || len(libraries) == 0 {
		return nil, err
	}
	graph, err := r.linkage(ctx, via.Shipped)
	if err != nil {
		return nil, err
	}
	hasRecipe := func(name string) bool {
		_, found := r.Book.For(name)
		return found
	}
	users := graph.Users(slices.DeleteFunc(graph.Sources(), func(name string) bool { return !match(name) }), hasRecipe, via.Dependents)
	needed := map[string]bool{}
	for _, p := range libraries {
		for _, user := range users[p.Old.Package.Name] {
			needed[user] = true
		}
	}
	if len(needed) == 0 {
		return nil, nil
	}
	trusted, err := r.Usable(ctx, via.Shipped, func(name string) bool { return needed[name] })
	distrusted, storeErr := r.reader.Store.Distrusted()
	if err := errors.Join(err, storeErr); err != nil {
		return nil, err
	}
	for _, name := range slices.Collect(maps.Keys(trusted)) {
		if release := distrusted.LastTrusted(new(trusted[name])); release != nil {
			trusted[name] = *release
		} else {
			delete(trusted, name)
		}
	}
	referred, err := r.referredPairs(via, libraries, users, match)
	return append(pair.Through(libraries, users, trusted, own), referred...), err
}

// referredPairs returns those that campaigns have referred to some libraries, so that the gate waits for them too.
func (r *Round) referredPairs(via Route, libraries []job.Pair, users map[string][]string, match func(string) bool) (pairs []job.Pair, err error) {
	for _, p := range libraries {
		if len(users[p.Old.Package.Name]) == 0 {
			continue
		}
		entries, err := r.reader.Store.JobsOf(p.New.Package.Name)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Leads == nil || e.Route != via.Name() || !match(e.Watched()) {
				continue
			}
			if p.Through, p.Leads = (&job.Release{Package: e.Through.Package, Depth: e.Through.Depth}), e.Leads; p.ID() == e.ID {
				pairs = append(pairs, p)
			}
		}
	}
	return pairs, nil
}
