package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/excuses"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/store"
)

// batchSize is how many jobs are queued in one transaction.
const batchSize = 1000

// archivePolls queues what is new in archives.
type archivePolls struct {
	*instance
	jobs      *jobs
	timetable *watch.Timetable
	poller    *watch.Poller
	announced *announcements
	// queued is told of the jobs that a poll has added.
	queued func(ctx context.Context, r *watch.Round, via watch.Route, added []queue.Entry)
}

// glance leaves its faults to the poll that follows, which meets them too.
func (p *archivePolls) glance(ctx context.Context, routes []watch.Route) {
	if !routes[0].FromUpstream {
		_ = p.poller.Glance(ctx, p.setup(), routes)
	}
}

func (p *archivePolls) poll(ctx context.Context, routes []watch.Route) []error {
	r, pairings, errs := p.poller.Pair(ctx, p.setup(), routes)
	for i, via := range routes {
		if errs[i] == nil {
			errs[i] = p.queuePairs(ctx, r, via, pairings[i])
		}
	}
	return errs
}

func (p *archivePolls) queuePairs(ctx context.Context, r *watch.Round, via watch.Route, pairing watch.Pairing) error {
	state, wanted, origin := pairing.State, anyRelease, "poll"
	if via.Excuses != "" {
		candidates, sum, err := excuses.Load(p.logger().WithContext(ctx), p.reader.Archive, via.Excuses)
		if err != nil {
			return err
		}
		state, wanted, origin = digest.Key(string(state), string(sum)), listedIn(candidates), "excuses"
	}
	record, err := p.reader.Store.Watch(via.Key())
	if err != nil || record.Queued == state {
		return err
	}
	pairs, err := pairing.Pairs()
	if err != nil {
		return err
	}
	var (
		entries   []queue.Entry
		malformed error
	)
	for _, pair := range pairs {
		switch {
		case pair.Old != nil && pair.Old.Package.Unreadable != "":
			malformed = errors.Join(malformed, archive.Malformed(via.Shipped, pair.Old.Package))
		case !via.Exempts(pair) && wanted(pair.New):
			e := via.Entry(pair, via.Priority(cmp.Or(pair.Through, &pair.New).Package.Name, record.Queued == ""), origin)
			p.announced.apply(&e)
			entries = append(entries, e)
		}
	}
	for batch := range slices.Chunk(entries, batchSize) {
		admission, err := p.jobs.enqueue(batch, via.Uploads)
		if err != nil {
			return err
		}
		p.queued(ctx, r, via, admission.Added)
	}
	if malformed != nil {
		state = "partly" // The next poll complains again.
	}
	return errors.Join(malformed, p.reader.Store.UpdateWatch(via.Key(), func(w *store.Watch) { w.Queued = state }))
}

func anyRelease(job.Release) bool { return true }

// listedIn takes an unreadable upload whether or not it is listed, since it is to get a report.
func listedIn(candidates []excuses.Candidate) func(job.Release) bool {
	versions := map[string][]string{}
	for _, candidate := range candidates {
		versions[candidate.Source] = append(versions[candidate.Source], candidate.NewVersion)
	}
	return func(release job.Release) bool {
		isListed := func(listed string) bool { return source.Compare(listed, release.Package.Version) == 0 }
		return release.Package.Unreadable != "" || slices.ContainsFunc(versions[release.Package.Name], isListed)
	}
}
