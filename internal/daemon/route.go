package daemon

import (
	"math/rand/v2"
	"slices"
	"time"

	"lilygate/internal/budget"
	"lilygate/internal/config"
	"lilygate/internal/digest"
	"lilygate/internal/job"
	"lilygate/internal/oracle"
	"lilygate/internal/pair"
	"lilygate/internal/queue"
	"lilygate/internal/review"
)

// route is one way by which a watch's releases come: its incoming suite, or upstream's tarballs or branch.
type route struct {
	config.Watch
	fromUpstream, onBranch bool
}

// name is shared by all watches between the same two places.
func (r route) name() string {
	if r.onBranch {
		return "branch " + r.Branch + " -> " + r.Shipped
	} else if r.fromUpstream {
		return "upstream -> " + r.Shipped
	}
	return r.Incoming + " -> " + r.Shipped
}

// carries reports whether the route leads from one suite to another.
func (r route) carries(incoming, shipped string) bool {
	return !r.fromUpstream && r.Incoming == incoming && r.Shipped == shipped
}

// key changes when the watch comes to cover other packages.
func (r route) key() digest.Digest {
	return digest.Key(append([]string{r.name(), r.Excuses}, r.Sources...)...)
}

// priority ranks a source that a poll found. All that a glob matches in a
// watch's first poll is old news, and there may be tens of thousands.
func (r route) priority(source string, first bool) queue.Priority {
	switch {
	case first && !slices.Contains(r.Sources, source):
		return queue.Backlog
	case r.fromUpstream && !r.onBranch:
		return queue.Upstream
	case r.Urgent:
		return queue.Urgent
	default:
		return queue.Normal
	}
}

// entry makes a job of a pair.
func (r route) entry(p job.Pair, priority queue.Priority, origin string) queue.Entry {
	e := queue.Entry{
		ID: p.ID(), Route: r.name(), Priority: priority, Origin: origin, Enqueued: time.Now().UTC(), State: queue.Waiting,
		New: queue.Side{Package: p.New.Package, Suite: r.Incoming},
	}
	if r.fromUpstream {
		e.New.Suite = r.Shipped
	}
	if p.Old != nil {
		e.Old = &queue.Side{Package: p.Old.Package, Suite: r.Shipped, Depth: p.Old.Depth}
	}
	if p.Through != nil {
		e.Through, e.Leads = &queue.Side{Package: p.Through.Package, Suite: r.Shipped, Depth: p.Through.Depth}, p.Leads
	}
	return e
}

// exempts reports whether the watch lets a pair through without vetting it.
func (r route) exempts(p job.Pair) bool {
	return !r.Revisions && pair.OnlyRevises(p)
}

// candidate puts a pair's NEW before the gate.
func (r route) candidate(p job.Pair) review.Candidate {
	newer := p.New.Package
	c := review.Candidate{
		Source: newer.Name, Version: newer.Version, Release: newer.Digest(),
		Incoming: r.Incoming, Shipped: r.Shipped, Job: p.ID(), Exempt: r.exempts(p),
	}
	if p.Old != nil {
		c.Old = p.Old.Package.Digest()
	}
	if p.Through != nil {
		c.Through = p.Through.Package.Name
	}
	return c
}

func (r route) repository() job.Repository {
	return job.Repository{URL: r.Repository, Private: r.UpstreamPrivate}
}

// settings are drawn when a campaign starts, from a generator that the kernel
// seeded, so that no uploader can know them.
func (r route) settings(s *Setup, e queue.Entry) job.Settings {
	settings := job.Settings{Mode: r.Mode, Duration: r.Duration, Cores: s.Campaign.Cores, Ensemble: r.Ensemble}
	settings.Repository = r.repository()
	settings.Refers = r.Dependents > 0 && !r.fromUpstream && e.Through == nil
	settings.Selective = (r.Mode == oracle.Default || r.Mode == oracle.Paper) && rand.Float64() < s.Budget.SelectiveShare
	if r.Duration == 0 {
		settings.Duration = s.Budget.Durations[r.Budget]
		settings.Budget = &budget.Policy{
			Durations: s.Budget.Durations, Least: r.Budget, Most: r.MaxBudget,
			Surprise: rand.Float64() < s.Budget.LongerShare, Urgent: e.UrgentUpload,
		}
	}
	return settings
}
