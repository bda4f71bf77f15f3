package watch

import (
	"slices"
	"time"

	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
	"lilygate/internal/state/store"
)

// territory says which candidates are a route's to put before the gate.
type territory struct {
	via Route
	// all holds every route, and earlier those before via: of two watches that cover a source, the first has the say.
	all, earlier []Route
}

func (s *Setup) territoryOf(via Route) territory {
	all, key := s.Routes(), via.Key()
	return territory{via, all, all[:max(0, slices.IndexFunc(all, func(other Route) bool { return other.Key() == key }))]}
}

func covers(routes []Route, incoming, shipped, source string) bool {
	return slices.ContainsFunc(routes, func(r Route) bool { return r.carries(incoming, shipped) && r.Matches(source) })
}

func (t territory) owns(source string) bool {
	return t.via.Matches(source) && !covers(t.earlier, t.via.Incoming, t.via.Shipped, source)
}

// isBacklog reports whether an upload that a watch's first look finds is old news. All that
// a glob matches is, and there may be thousands, unless an earlier configuration covered it too.
func (t territory) isBacklog(record store.Watch, source string) bool {
	return !slices.Contains(t.via.Sources, source) && !slices.ContainsFunc(record.Before, func(s store.Scope) bool {
		return config.Watch{Sources: s.Sources, Exclude: s.Exclude}.Matches(source)
	})
}

// candidates makes one of all the uploads of each source. isFirst says that this is the watch's first look.
func (t territory) candidates(uploads []Upload, isFirst bool, record store.Watch) (candidates []review.Candidate) {
	places := map[string]int{}
	for _, u := range uploads {
		c := t.via.candidate(u)
		// An entry that cannot be read is held on any day.
		c.Backlog = isFirst && u.New.Package.Unreadable == "" && c.Awaits != review.Predecessor && t.isBacklog(record, c.Watched())
		// A library that is watched itself is for its own watch to put there.
		claimed := c.Through != "" && covers(t.all, c.Incoming, c.Shipped, c.Source)
		i, there := places[c.Source]
		switch {
		case there && candidates[i].Rebuild:
		case there && !c.Exempt:
			candidates[i].Also = append(candidates[i].Also, c.Job)
		case !there && t.owns(c.Watched()) && !claimed:
			places[c.Source], candidates = len(candidates), append(candidates, c)
		}
	}
	return candidates
}

// goneBy picks the candidates that have left, given that a poll which began then made no pair of them.
func (t territory) goneBy(began time.Time) func(review.Candidate) bool {
	return func(c review.Candidate) bool {
		switch {
		case !t.owns(c.Watched()), c.Awaits == review.WholePoll && !c.Since.Before(began):
			return false
		case t.via.carries(c.Incoming, c.Shipped):
			return true
		default:
			// Its own watch is no more, as when a suite is renamed, and this poll takes over.
			return !covers(t.all, c.Incoming, c.Shipped, c.Watched())
		}
	}
}
