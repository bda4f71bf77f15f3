package watch

import (
	"cmp"
	"math/rand/v2"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/pair"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
)

// Route is one way by which a watch's releases come: its incoming suite, or upstream's tarballs or branch.
type Route struct {
	config.Watch
	FromUpstream, OnBranch bool
}

// Name is shared by all watches between the same two places.
func (r Route) Name() string {
	if r.OnBranch {
		return "branch " + r.Branch + " -> " + r.Shipped
	} else if r.FromUpstream {
		return "upstream -> " + r.Shipped
	}
	return r.Route()
}

// carries reports whether the route leads from one suite to another.
func (r Route) carries(incoming, shipped string) bool {
	return !r.FromUpstream && r.Incoming == incoming && r.Shipped == shipped
}

// Key changes when the watch comes to cover other packages.
func (r Route) Key() digest.Digest {
	return r.KeyOn(r.Name())
}

// Priority ranks what a poll found, unless that is part of a backlog.
func (r Route) Priority() queue.Priority {
	switch {
	case r.FromUpstream && !r.OnBranch:
		return queue.Upstream
	case r.Urgent:
		return queue.Urgent
	default:
		return queue.Normal
	}
}

// Entry makes a job of a pair.
func (r Route) Entry(p job.Pair, priority queue.Priority, origin string) queue.Entry {
	e := queue.Entry{
		ID: p.ID(), Route: r.Name(), Priority: priority, Origin: origin, Enqueued: time.Now().UTC(), State: queue.Waiting,
		New: queue.Side{Package: p.New.Package, Suite: r.Incoming}, Built: p.Built,
	}
	if r.FromUpstream {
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

// Exempts reports whether the watch lets a pair through without vetting it.
func (r Route) Exempts(p job.Pair) bool {
	return !r.Revisions && pair.OnlyRevises(p)
}

// candidate puts an upload before the gate.
func (r Route) candidate(u Upload) review.Candidate {
	p, newer := u.Pair, u.New.Package
	c := review.Candidate{
		Source: newer.Name, Version: newer.Version, Release: newer.Digest(),
		Incoming: r.Incoming, Shipped: r.Shipped, Job: p.ID(), Exempt: r.Exempts(p), Rebuild: u.Rebuild,
	}
	if u.Binaries != "" && !c.Exempt {
		c.Screen = u.Screen().ID()
	}
	if p.Old != nil {
		c.Old = p.Old.Package.Digest()
	}
	switch {
	case p.Old != nil && p.Old.Package.Unreadable != "":
		c.Awaits = review.Predecessor
	case r.onlyScreens(u) && u.Unbuilt:
		c.Awaits = review.Binaries
	case r.onlyScreens(u):
		c.Job = cmp.Or(c.Screen, c.Job)
	case r.Excuses != "":
		c.Awaits = review.Excuses
	}
	if p.Through != nil {
		c.Through = p.Through.Package.Name
	}
	return c
}

// GitRepository returns upstream's.
func (r Route) GitRepository() job.Repository {
	return job.Repository{URL: r.Repository, Private: r.UpstreamPrivate}
}

// settings are drawn when a campaign starts, from a generator that the kernel
// seeded, so that no uploader can know them.
func (r Route) settings(s *Setup, e queue.Entry) job.Settings {
	if e.IsScreen() {
		settings := job.Settings{Mode: job.Default, Screen: true, Cores: 1}
		if r.ScreenOnly {
			settings.Repository = r.GitRepository()
		}
		return settings
	}
	settings := job.Settings{Mode: r.Mode, Duration: r.Duration, Cores: s.Campaign.Cores, Ensemble: r.Ensemble}
	settings.Repository = r.GitRepository()
	settings.Refers = r.Dependents > 0 && !r.FromUpstream && e.Through == nil
	settings.Selective = (r.Mode == job.Default || r.Mode == job.Paper) && rand.Float64() < s.Budget.SelectiveShare
	if r.Duration == 0 {
		settings.Duration = s.Budget.Durations[r.Budget]
		settings.Budget = &budget.Policy{
			Durations: s.Budget.Durations, Least: r.Budget, Most: r.MaxBudget,
			Surprise: rand.Float64() < s.Budget.LongerShare, Urgent: e.UrgentUpload,
		}
	}
	return settings
}
