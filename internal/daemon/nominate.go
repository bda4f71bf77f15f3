package daemon

import (
	"context"
	"slices"
	"time"

	"lilygate/internal/job"
	"lilygate/internal/review"
)

// nominate puts a route's pairs before the gate. Of the route's other
// candidates it removes those that have departed, unless that is nil.
func (d *Daemon) nominate(r *round, via route, pairs []job.Pair, departed func(source string) bool) error {
	// Of two watches that cover a source on one route, the first has the say.
	routes, key := r.routes(), via.key()
	earlier := routes[:max(0, slices.IndexFunc(routes, func(other route) bool { return other.key() == key }))]
	owns := func(source string) bool {
		return via.Matches(source) && !slices.ContainsFunc(earlier, func(other route) bool { return other.carries(via.Incoming, via.Shipped) && other.Matches(source) })
	}
	// A library that is watched itself is for its own watch to put there.
	claimed := func(c review.Candidate) bool {
		return c.Through != "" && slices.ContainsFunc(routes, func(other route) bool { return other.carries(via.Incoming, via.Shipped) && other.Matches(c.Source) })
	}
	var candidates []review.Candidate
	places := map[string]int{}
	for _, p := range pairs {
		c := via.candidate(p)
		if i, there := places[c.Source]; there && !c.Exempt {
			candidates[i].Also = append(candidates[i].Also, c.Job)
		} else if !there && owns(c.Watched()) && !claimed(c) {
			places[c.Source], candidates = len(candidates), append(candidates, c)
		}
	}
	var gone func(review.Candidate) bool
	if departed != nil {
		gone = func(c review.Candidate) bool {
			if via.carries(c.Incoming, c.Shipped) {
				return owns(c.Watched()) && departed(c.Source)
			}
			// Its own watch is no more, as when a suite is renamed, and this poll takes over.
			return owns(c.Watched()) && !slices.ContainsFunc(routes, func(other route) bool { return other.carries(c.Incoming, c.Shipped) && other.Matches(c.Watched()) })
		}
	}
	defer d.changed()
	return d.reader.Store.Nominate(candidates, gone, time.Now())
}

// departed says whether a source that a poll made no pair of has really left the
// route. It is nil if the poll, which ended with readErr, cannot tell.
func (r *round) departed(ctx context.Context, via route, readErr error) func(source string) bool {
	if readErr != nil {
		return nil
	}
	// The excuses lag behind the archive, and a hold must not lapse meanwhile.
	waiting := map[string]bool{}
	if via.Excuses != "" {
		pairs, err := r.pairs(ctx, via, via.Matches, anyRelease)
		through, throughErr := r.throughPairs(ctx, via, via.Matches, anyRelease, pairs)
		if err != nil || throughErr != nil {
			return nil
		}
		for _, p := range append(pairs, through...) {
			waiting[p.New.Package.Name] = true
		}
	}
	return func(source string) bool { return !waiting[source] }
}
