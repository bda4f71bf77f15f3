package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"lilygate/internal/campaign"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/excuses"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/control"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

const (
	// batchSize is how many jobs are queued in one transaction.
	batchSize = 1000
	// prefetchers is how many polls' sources are fetched at once.
	prefetchers = 4
)

// chores is what the timetables have the daemon do.
func (d *Daemon) chores() watch.Chores {
	return watch.Chores{Glance: d.glance, Poll: d.poll, Pause: func(failures int) time.Duration { return d.setup.Load().Retry.After(failures) }}
}

// glance leaves its faults to the poll that follows, which meets them too.
func (d *Daemon) glance(ctx context.Context, routes []watch.Route) {
	if !routes[0].FromUpstream {
		_ = d.poller.Glance(ctx, d.setup.Load(), routes)
	}
}

// poll queues what is new on routes of one name, and logs what kept it from that.
func (d *Daemon) poll(ctx context.Context, routes []watch.Route) []error {
	var errs []error
	if routes[0].FromUpstream {
		errs = d.pollUpstreams(ctx, routes)
	} else {
		errs = d.pollArchive(ctx, routes)
	}
	for i, via := range routes {
		d.metrics.polled(via.Name(), errs[i])
		if errs[i] != nil && ctx.Err() == nil {
			journal.PollFailed.In(d.logger()).Str(journal.Suite, via.Incoming).Msgf("watch %s: %s", via.Name(), report.OneLine(errs[i].Error()))
		}
	}
	return errs
}

// pollUpstreams runs one sandbox at a time, however many watches there are.
func (d *Daemon) pollUpstreams(ctx context.Context, routes []watch.Route) []error {
	if err := d.upstreamTurn.Acquire(ctx, 1); err != nil {
		return slices.Repeat([]error{err}, len(routes))
	}
	defer d.upstreamTurn.Release(1)
	r, errs := d.newRound(), make([]error, len(routes))
	for i, via := range routes {
		if via.OnBranch {
			errs[i] = d.pollBranch(ctx, r, via)
		} else {
			errs[i] = d.pollUpstream(ctx, r, via)
		}
	}
	return errs
}

func (d *Daemon) pollArchive(ctx context.Context, routes []watch.Route) []error {
	r, pairings, errs := d.poller.Pair(ctx, d.setup.Load(), routes)
	for i, via := range routes {
		if errs[i] == nil {
			errs[i] = d.queuePairs(ctx, r, via, pairings[i])
		}
	}
	return errs
}

// Poll implements [control.Service].
func (d *Daemon) Poll(ctx context.Context, _ control.Caller, _ struct{}) (struct{}, error) {
	err := d.poller.Current(ctx, d.setup.Load())
	d.archives.HastenAll() // That queues what was found.
	d.tendGate()
	return struct{}{}, errors.Join(err, d.GateFault())
}

// PollAlone is [Daemon.Poll] for when no daemon runs. It leaves the queueing to the next one.
func PollAlone(ctx context.Context, setup *watch.Setup) (err error) {
	state, err := statedir.Open(setup.StateDir)
	if err != nil {
		return err
	}
	release, err := statedir.Claim(setup.StateDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	reader, err := vet.Connect(ctx, state)
	if err != nil {
		return err
	}
	log := journal.New(setup.Log.Format).Level(setup.Log.Level)
	poller := watch.Poller{Reader: reader, Changed: func() {}, Escaped: func(n review.Notice) { logEscape(log, n) }}
	pollErr := poller.Current(ctx, setup)
	_, err = gatefiles.Desk{State: state, Config: setup.Config}.Tend()
	return errors.Join(pollErr, err)
}

func logEscape(log zerolog.Logger, n review.Notice) {
	journal.Escaped.In(log).Str(journal.Source, n.Source).Str(journal.Version, n.Version).Msgf("%s %s: %s", n.Source, n.Version, n.Text)
}

func (d *Daemon) queuePairs(ctx context.Context, r *watch.Round, via watch.Route, pairing watch.Pairing) error {
	state, wanted, origin := pairing.State, anyRelease, "poll"
	if via.Excuses != "" {
		candidates, sum, err := excuses.Load(d.logger().WithContext(ctx), d.reader.Archive, via.Excuses)
		if err != nil {
			return err
		}
		state, wanted, origin = digest.Key(string(state), string(sum)), listedIn(candidates), "excuses"
	}
	record, err := d.reader.Store.Watch(via.Key())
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
	for _, p := range pairs {
		switch {
		case p.Old != nil && p.Old.Package.Unreadable != "":
			malformed = errors.Join(malformed, archive.Malformed(via.Shipped, p.Old.Package))
		case !via.Exempts(p) && wanted(p.New):
			e := via.Entry(p, via.Priority(cmp.Or(p.Through, &p.New).Package.Name, record.Queued == ""), origin)
			d.applyAnnouncement(&e)
			entries = append(entries, e)
		}
	}
	for batch := range slices.Chunk(entries, batchSize) {
		admission, err := d.enqueue(batch, via.Uploads)
		if err != nil {
			return err
		}
		d.prefetch(ctx, r, via, admission.Added)
	}
	if malformed != nil {
		state = "partly" // The next poll complains again.
	}
	return errors.Join(malformed, d.reader.Store.UpdateWatch(via.Key(), func(w *store.Watch) { w.Queued = state }))
}

func anyRelease(job.Release) bool { return true }

// listedIn takes an unreadable upload whether or not it is listed, since it is to get a report.
func listedIn(candidates []excuses.Candidate) func(job.Release) bool {
	versions := map[string][]string{}
	for _, candidate := range candidates {
		versions[candidate.Source] = append(versions[candidate.Source], candidate.NewVersion)
	}
	return func(release job.Release) bool {
		return release.Package.Unreadable != "" || slices.ContainsFunc(versions[release.Package.Name], func(listed string) bool {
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

// prefetch starts to get the sources of fresh uploads, since the next upload takes
// them off the mirror. A failure shows again when the job's turn comes.
func (d *Daemon) prefetch(ctx context.Context, r *watch.Round, via watch.Route, added []queue.Entry) {
	incoming, err := r.Snapshot(ctx, via.Incoming)
	added = slices.DeleteFunc(added, func(e queue.Entry) bool { return e.Priority == queue.Backlog })
	if err != nil || via.Uploads != queue.All || !d.serving || len(added) == 0 {
		return
	}
	d.campaigns.Go(func() {
		if d.prefetching.Acquire(ctx, 1) != nil {
			return
		}
		defer d.prefetching.Release(1)
		for _, e := range added {
			_ = campaign.Fetch(ctx, d.reader.Archive, job.Release{Package: e.New.Package, Suite: incoming})
		}
	})
}
