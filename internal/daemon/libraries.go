package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lilygate/internal/archive"
	"lilygate/internal/campaign"
	"lilygate/internal/job"
	"lilygate/internal/linkage"
	"lilygate/internal/pair"
	"lilygate/internal/queue"
	"lilygate/internal/report"
)

// linkage reads a suite's graph at most once in a round.
func (r *round) linkage(ctx context.Context, suite string) (*linkage.Graph, error) {
	snapshot, err := r.snapshot(ctx, suite)
	if err != nil || r.graphs[snapshot] != nil {
		return r.graphs[snapshot], err
	}
	graph, err := r.reader.Archive.Linkage(ctx, snapshot)
	if err == nil {
		r.graphs = map[*archive.Snapshot]*linkage.Graph{snapshot: graph}
	}
	return graph, err
}

// changedLibraries pairs what may be a library, as cheaply as can be: in most polls there is none.
func (r *round) changedLibraries(ctx context.Context, via route, wanted func(job.Release) bool) ([]job.Pair, error) {
	incoming, err := r.snapshot(ctx, via.Incoming)
	if err != nil || via.Dependents == 0 {
		return nil, err
	}
	// What an overlay holds and no watch covers is little, and need not be named like a library.
	names, err := r.reader.Archive.MayBeLibraries(ctx, incoming, func(name string) bool { return incoming.Base != nil && !via.Matches(name) })
	if err != nil || len(names) == 0 {
		return nil, err
	}
	pairs, err := r.pairs(ctx, via, func(name string) bool { return names[name] }, wanted)
	// The watch's own poll tells of its own malformed entries, and others' are not its concern.
	if len(archive.StanzaErrors(err)) > 0 {
		err = nil
	}
	return slices.DeleteFunc(pairs, func(p job.Pair) bool { return p.Old == nil }), err
}

// throughPairs pairs each changed library with a few of the matching packages that use it.
// Those among own are new themselves, and their own campaigns already have the new toolchain.
func (r *round) throughPairs(ctx context.Context, via route, match func(string) bool, wanted func(job.Release) bool, own []job.Pair) ([]job.Pair, error) {
	libraries, err := r.changedLibraries(ctx, via, wanted)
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
	shipped, readable, err := r.releases(ctx, via.Shipped, true, func(name string) bool { return needed[name] })
	distrusted, storeErr := r.reader.Store.Distrusted()
	if !readable || storeErr != nil {
		return nil, errors.Join(err, storeErr)
	}
	trusted := pair.Latest(shipped)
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

// referredPairs returns those that [Daemon.refer] has made of some libraries, so that the gate waits for them too.
func (r *round) referredPairs(via route, libraries []job.Pair, users map[string][]string, match func(string) bool) (pairs []job.Pair, err error) {
	for _, p := range libraries {
		if len(users[p.Old.Package.Name]) == 0 {
			continue
		}
		entries, err := r.reader.Store.JobsOf(p.New.Package.Name)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Leads == nil || e.Route != via.name() || !match(e.Watched()) {
				continue
			}
			if p.Through, p.Leads = (&job.Release{Package: e.Through.Package, Depth: e.Through.Depth}), e.Leads; p.ID() == e.ID {
				pairs = append(pairs, p)
			}
		}
	}
	return pairs, nil
}

// refer queues a job for each changed library of a package whose campaign has seen one of
// them at work. If there is none, that must not pass unseen, and the campaign is inconclusive.
func (d *Daemon) refer(ctx context.Context, r *round, via route, j job.Job, result *campaign.Result) error {
	if len(result.Referred) == 0 {
		return nil
	}
	pairs, err := r.throughPairs(ctx, via, func(name string) bool { return name == j.Old.Package.Name }, anyRelease, nil)
	if err != nil {
		return err
	}
	if pairs = slices.DeleteFunc(pairs, func(p job.Pair) bool { return p.Leads != nil }); len(pairs) == 0 {
		result.Report.Failures = append(result.Report.Failures, report.Failure{
			Cause:  "a dependency makes it behave differently, and none of its libraries has a new source to vet",
			Advice: fmt.Sprintf("Read the notes and the dependencies that differ. With dependents = 0 in its watch, a retest of %s shows this as a finding.", j.New.Package.Name),
		})
		result.Report.Conclude()
		return nil
	}
	entries := make([]queue.Entry, len(pairs))
	for i, p := range pairs {
		p.Leads = result.Referred
		entries[i] = via.entry(p, queue.Urgent, "the campaign of "+j.New.Package.String())
	}
	if _, err := d.enqueue(entries, queue.All); err != nil {
		return err
	}
	return d.pollAfresh(ctx, via)
}
