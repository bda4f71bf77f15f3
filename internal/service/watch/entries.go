package watch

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
	"lilygate/internal/state/store"
)

const (
	// partly stands for a state of which not all was queued, so that the next poll tries again.
	partly digest.Digest = "partly"
	// batchSize is how many jobs are queued in one transaction.
	batchSize = 1000
	// fewUploads are soon done in any order, so their dependents are not counted.
	fewUploads = 10
)

// Queue hands the jobs of a pairing to enqueue, a batch at a time, unless an earlier poll has.
func (p *Poller) Queue(ctx context.Context, r *Round, via Route, found Pairing, enqueue func([]queue.Entry) error) error {
	q := queueing{territory: r.territoryOf(via), origin: "poll"}
	state := found.State
	if via.Excuses != "" {
		listed, sum, err := excuses.Load(ctx, p.Reader.Archive, via.Excuses)
		if err != nil {
			return err
		}
		state, q.origin, q.excuses = digest.Key(string(state), string(sum)), "excuses", map[string][]excuses.Candidate{}
		for _, c := range listed {
			q.excuses[c.Source] = append(q.excuses[c.Source], c)
		}
	}
	record, err := p.Reader.Store.Watch(via.Key())
	if err != nil || record.Queued == state {
		return err
	}
	uploads, err := found.Uploads()
	if err == nil {
		q.isFirst = record.Queued == ""
		q.backlog, err = p.Reader.Store.Backlog()
	}
	if err != nil {
		return err
	}
	if len(uploads) > fewUploads {
		if graph, err := r.linkage(ctx, via.Shipped); err == nil { // It only orders the queue.
			q.dependents = graph.Dependents()
		}
	}
	entries, malformed := q.entries(uploads)
	for batch := range slices.Chunk(entries, batchSize) {
		if err := enqueue(batch); err != nil {
			return err
		}
	}
	if malformed != nil {
		state = partly
	}
	return errors.Join(malformed, p.Reader.Store.UpdateWatch(via.Key(), func(w *store.Watch) { w.Queued = state }))
}

// queueing is what decides which of a route's uploads are queued, and in what order.
type queueing struct {
	territory
	origin  string
	isFirst bool
	// excuses is nil if the watch has none.
	excuses    map[string][]excuses.Candidate
	backlog    map[digest.Digest]bool
	dependents map[string]int
}

// entries puts the screens first, so that no campaign starts before its own is queued.
func (q queueing) entries(uploads []Upload) (_ []queue.Entry, malformed error) {
	var screens, campaigns []queue.Entry
	for _, u := range uploads {
		if !q.owns(cmp.Or(u.Through, &u.New).Package.Name) {
			continue
		}
		if u.Old != nil && u.Old.Package.Unreadable != "" {
			malformed = errors.Join(malformed, archive.Malformed(q.via.Shipped, u.Old.Package))
			continue
		}
		excuse, isListed := q.excuse(u.New)
		for _, pair := range q.via.Jobs(u) {
			e := q.via.Entry(pair, q.via.Priority(), q.origin)
			e.Risk = queue.Risk{DaysToMigration: excuse.DaysLeft, Dependents: q.dependents[e.Source()]}
			// Binaries that come later are news, whenever their source came.
			if q.backlog[u.New.Package.Digest()] && (q.isFirst || !e.IsScreen()) {
				e.Priority = queue.Backlog
			}
			if e.IsScreen() {
				screens = append(screens, e)
			} else if isListed {
				campaigns = append(campaigns, e)
			}
		}
	}
	return append(screens, campaigns...), malformed
}

// excuse takes an unreadable upload for listed, since it is to get a report.
func (q queueing) excuse(release job.Release) (_ excuses.Candidate, isListed bool) {
	for _, c := range q.excuses[release.Package.Name] {
		if source.Compare(c.NewVersion, release.Package.Version) == 0 {
			return c, true
		}
	}
	return excuses.Candidate{}, q.excuses == nil || release.Package.Unreadable != ""
}
