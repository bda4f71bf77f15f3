package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"lilygate/internal/archive"
	"lilygate/internal/britney"
	"lilygate/internal/digest"
	"lilygate/internal/job"
	"lilygate/internal/journal"
	"lilygate/internal/queue"
	"lilygate/internal/report"
	"lilygate/internal/source"
	"lilygate/internal/store"
)

const (
	// batchSize is how many jobs are queued in one transaction.
	batchSize = 1000
	// frugalGC is the heap's slack, in percent, while indexes are read.
	frugalGC = 10
	// partly stands for what a poll saw if some of it could not be read.
	partly digest.Digest = "partly"
)

// poll queues what is new on a route, and logs what kept it from that.
func (d *Daemon) poll(ctx context.Context, r *round, via route) (err error) {
	switch {
	case via.onBranch:
		err = d.pollBranch(ctx, r, via)
	case via.fromUpstream:
		err = d.pollUpstream(ctx, r, via)
	default:
		err = d.pollArchive(ctx, r, via)
	}
	d.metrics.polled(via.name(), err)
	if err != nil && ctx.Err() == nil {
		journal.PollFailed.In(d.logger()).Str(journal.Suite, via.Incoming).Msgf("watch %s: %s", via.name(), report.OneLine(err.Error()))
	}
	return err
}

// pollAfresh pairs a route's releases again, though its suites have not moved. If that fails, the next poll does.
func (d *Daemon) pollAfresh(ctx context.Context, via route) error {
	d.pairing.Lock()
	err := d.reader.Store.PutPolled(via.key(), partly)
	if d.pairing.Unlock(); err == nil {
		_ = d.poll(ctx, d.newRound(), via) // It logs its faults.
	}
	return err
}

func (d *Daemon) pollArchive(ctx context.Context, r *round, via route) error {
	d.pairing.Lock()
	defer d.pairing.Unlock()
	state, err := r.stateOf(ctx, via)
	if err != nil {
		return err
	}
	wanted, origin := anyRelease, "poll"
	if via.Excuses != "" {
		candidates, sum, err := britney.Load(d.logger().WithContext(ctx), d.reader.Archive, via.Excuses)
		if err != nil {
			return err
		}
		state, wanted, origin = digest.Key(string(state), string(sum)), listedIn(candidates), "excuses"
	}
	last, err := d.reader.Store.Polled(via.key())
	if err != nil || last == state {
		return err
	}
	// Two whole indexes may pass through, and then the daemon sleeps for hours.
	defer debug.FreeOSMemory()
	defer debug.SetGCPercent(debug.SetGCPercent(frugalGC))

	pairs, readErr := r.pairs(ctx, via, via.Matches, wanted)
	if readErr != nil && len(archive.StanzaErrors(readErr)) == 0 {
		return readErr
	}
	through, throughErr := r.throughPairs(ctx, via, via.Matches, wanted, pairs)
	if pairs, readErr = append(pairs, through...), errors.Join(readErr, throughErr); readErr != nil {
		state = partly
	}
	if err := d.nominate(r, via, pairs, r.departed(ctx, via, readErr)); err != nil {
		return err
	}
	for batch := range slices.Chunk(slices.DeleteFunc(pairs, via.exempts), batchSize) {
		entries := make([]queue.Entry, len(batch))
		for i, p := range batch {
			entries[i] = via.entry(p, via.priority(cmp.Or(p.Through, &p.New).Package.Name, last == ""), origin)
			d.applyAnnouncement(&entries[i])
		}
		admission, err := d.enqueue(entries, via.Uploads)
		if err != nil {
			return err
		}
		d.prefetch(ctx, r, via, admission.Added)
	}
	return errors.Join(readErr, d.reader.Store.PutPolled(via.key(), state))
}

// stateOf names all that a route's pairs depend on. While it stays the same, a
// poll has no index to read.
func (r *round) stateOf(ctx context.Context, via route) (digest.Digest, error) {
	incoming, incomingErr := r.snapshot(ctx, via.Incoming)
	shipped, shippedErr := r.snapshot(ctx, via.Shipped)
	distrusted, err := r.reader.Store.Distrusted()
	if err := errors.Join(incomingErr, shippedErr, err); err != nil {
		return "", err
	}
	parts := []string{string(r.layout), fmt.Sprint(via.Revisions, via.Dependents, slices.Sorted(maps.Keys(distrusted))), string(incoming.SourcesDigest())}
	for ; shipped != nil; shipped = shipped.Base {
		parts = append(parts, string(shipped.SourcesDigest()))
	}
	return digest.Key(parts...), nil
}

func anyRelease(job.Release) bool { return true }

func listedIn(candidates []britney.Candidate) func(job.Release) bool {
	versions := map[string][]string{}
	for _, candidate := range candidates {
		versions[candidate.Source] = append(versions[candidate.Source], candidate.NewVersion)
	}
	return func(release job.Release) bool {
		return slices.ContainsFunc(versions[release.Package.Name], func(listed string) bool {
			return source.Compare(listed, release.Package.Version) == 0
		})
	}
}

// enqueue offers jobs to the queue, and stops the campaigns that they displace.
func (d *Daemon) enqueue(entries []queue.Entry, policy queue.Policy) (store.Admission, error) {
	admission, err := d.reader.Store.Enqueue(entries, policy)
	if err != nil {
		return store.Admission{}, err
	}
	backlog := 0
	for _, e := range admission.Added {
		if e.Priority == queue.Backlog {
			backlog++
			continue
		}
		through := ""
		if e.Through != nil {
			through = ", through " + e.Through.Package.Name
		}
		journal.Queued.In(d.logFor(e)).Msgf("%s: queued as %s, from %s%s", e.New.Package, e.Priority, e.Origin, through)
	}
	if backlog > 0 {
		log := d.logger()
		log.Info().Msgf("%s joined the backlog", report.Counted(backlog, "release"))
	}
	for _, e := range admission.Displaced {
		d.withdraw(e, "a newer upload takes its place")
	}
	d.wake()
	return admission, nil
}

// prefetch gets the sources of fresh uploads now, since the next upload takes
// them off the mirror. A failure shows again when the job's turn comes.
func (d *Daemon) prefetch(ctx context.Context, r *round, via route, added []queue.Entry) {
	incoming, err := r.snapshot(ctx, via.Incoming)
	if err != nil || via.Uploads != queue.All || !d.serving {
		return
	}
	for _, e := range added {
		if e.Priority != queue.Backlog {
			_ = d.reader.Archive.Fetch(ctx, incoming, e.New.Package)
		}
	}
}
