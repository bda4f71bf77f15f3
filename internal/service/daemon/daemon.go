// Package daemon owns the watching of archives: it polls the configured suites,
// queues what is new in them, and runs the queue.
//
// The database holds all that must survive. A job is marked as running before
// its campaign starts, and settled in the transaction that stores its report, so
// after a crash at any moment the next start finds exactly what is left to do.
package daemon

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"lilygate/internal/campaign"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/cluster"
	"lilygate/internal/service/notify"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/statedir"
)

// Daemon vets what its configuration watches.
type Daemon struct {
	version string
	started time.Time
	setup   atomic.Pointer[watch.Setup]
	log     atomic.Pointer[zerolog.Logger]
	reader  *vet.Reader
	release func() error
	metrics *metrics
	// pool is nil if campaigns run here.
	pool *cluster.Pool
	// serving is false for a single pass.
	serving bool

	poller *watch.Poller
	// archives and upstreams poll apart, since only the former has deadlines that the watchdog can go by.
	archives, upstreams       *watch.Timetable
	upstreamTurn, prefetching *semaphore.Weighted
	// fulfil runs a campaign on this machine.
	fulfil func(context.Context, job.Order, *activity) (campaign.Result, error)
	// news wakes the dispatcher. crowded and untidy wake the garbage collector: for
	// a full disk, and for the builds of a rejected release.
	news, crowded, untidy chan struct{}
	gateNews, outboxNews  chan struct{}
	courier               *notify.Courier
	tended                atomic.Pointer[error]
	// reviewAddress is where the review pages are served, once they are.
	reviewAddress string
	campaigns     sync.WaitGroup

	mu sync.Mutex
	// running holds each campaign by its job's id; a run that grows a corpus has the id growing.
	running map[digest.Digest]*activity
	// tried holds the jobs that this process has started and that are still pending.
	tried map[digest.Digest]bool
	// resting holds when each source may next be grown, after a failure.
	resting map[string]time.Time
	// urgent holds, by source, the version that was announced as urgent and has not yet arrived.
	urgent map[string]string
	// faults are those of a single pass.
	faults []error
}

// Open claims the state directory, and proves that a sandbox can be made.
func Open(ctx context.Context, setup *watch.Setup, version string) (*Daemon, error) {
	state, err := statedir.Open(setup.StateDir)
	if err != nil {
		return nil, err
	}
	reader, err := vet.Connect(ctx, state)
	if err != nil {
		return nil, err
	}
	d := newDaemon(reader, version)
	if d.release, err = statedir.Claim(setup.StateDir); err != nil {
		return nil, err
	}
	// This also clears away what a killed daemon left.
	host, err := state.OpenSandbox(ctx)
	if err == nil {
		err = errors.Join(host.Close(), d.adopt(setup))
	}
	if err == nil {
		err = d.openPool(ctx, setup)
	}
	if err != nil {
		return nil, errors.Join(err, d.release())
	}
	return d, nil
}

func newDaemon(reader *vet.Reader, version string) *Daemon {
	d := &Daemon{
		version: version, started: time.Now(), reader: reader,
		archives: watch.NewTimetable(), upstreams: watch.NewTimetable(),
		upstreamTurn: semaphore.NewWeighted(1), prefetching: semaphore.NewWeighted(prefetchers),
		news: bell(), crowded: bell(), untidy: bell(), gateNews: bell(), outboxNews: bell(),
		running: map[digest.Digest]*activity{}, tried: map[digest.Digest]bool{}, resting: map[string]time.Time{}, urgent: map[string]string{},
	}
	d.poller = &watch.Poller{Reader: reader, Changed: d.changed, Escaped: func(n review.Notice) {
		logEscape(d.logger(), n)
		d.changed()
	}}
	d.metrics, d.courier, d.fulfil = newMetrics(d), d.newCourier(), d.fulfilHere
	return d
}

func (d *Daemon) newRound() *watch.Round {
	return watch.NewRound(d.setup.Load(), d.reader)
}

// Close gives up the state directory.
func (d *Daemon) Close() error {
	if d.pool != nil {
		d.pool.Close()
	}
	return d.release()
}

// adopt makes setup the configuration from now on.
func (d *Daemon) adopt(setup *watch.Setup) error {
	var (
		keys                []digest.Digest
		archives, upstreams []watch.Route
	)
	for _, via := range setup.Routes() {
		keys = append(keys, via.Key())
		if via.FromUpstream {
			upstreams = append(upstreams, via)
		} else {
			archives = append(archives, via)
		}
	}
	if err := d.reader.Store.KeepWatches(keys); err != nil {
		return err
	}
	d.setup.Store(setup)
	d.log.Store(new(journal.New(setup.Log.Format).Level(setup.Log.Level)))
	d.archives.Reset(archives)
	d.upstreams.Reset(upstreams)
	d.changed()
	d.wake()
	return nil
}

// Once polls every watch and runs what is due. Its error holds each suite or
// file that could not be read, verified or written; the other watches have gone on.
func (d *Daemon) Once(ctx context.Context) error {
	ctx, stopPool, err := d.servePool(ctx)
	if err != nil {
		return err
	}
	defer stopPool()
	if d.pool != nil {
		if err := d.pool.Reach(ctx); err != nil {
			return err
		}
	}
	// The archive's tools must be able to poll during a long pass.
	if stopServer, err := d.listen(ctx, d.bindControl); err != nil {
		d.Complain("take commands", err)
	} else {
		defer func() { d.Complain("stop listening", stopServer()) }()
	}
	stopAttending := d.attend(ctx)
	lanes := watch.Lanes(d.setup.Load().Routes())
	var glances sync.WaitGroup
	for _, routes := range lanes {
		glances.Go(func() { d.glance(ctx, routes) })
	}
	glances.Wait()
	var errs []error
	for _, routes := range lanes {
		errs = append(errs, d.poll(ctx, routes)...)
	}
	for busy := true; busy && ctx.Err() == nil; {
		_, err := d.dispatch(ctx)
		errs = append(errs, err)
		if busy = err == nil && len(d.activities()) > 0 || len(d.news) > 0; busy {
			<-d.news
		}
	}
	d.campaigns.Wait()
	stopAttending()
	d.tendGate()
	d.deliver(ctx)
	if diskFull := len(d.crowded) > 0; ctx.Err() == nil && (diskFull || d.collectionDue()) {
		d.collect(ctx, diskFull)
	}
	return errors.Join(append(errs, append(d.faults, d.GateFault(), context.Cause(ctx))...)...)
}

func (d *Daemon) wake() {
	signal(d.news)
}

func (d *Daemon) logger() zerolog.Logger {
	return *d.log.Load()
}

// logFor returns a logger whose messages are part of a job's story.
func (d *Daemon) logFor(e queue.Entry) zerolog.Logger {
	return d.logger().With().Str(journal.Source, e.Source()).Str(journal.Version, e.New.Package.Version).Str(journal.Campaign, e.ID.Short()).Logger()
}

// Complain logs a chore that failed, unless err is nil.
func (d *Daemon) Complain(chore string, err error) {
	journal.Complain(d.logger(), chore, err)
}

func bell() chan struct{} {
	return make(chan struct{}, 1)
}

// signal wakes whoever waits on a bell, now or next.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
