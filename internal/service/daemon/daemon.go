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
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/statedir"
)

// Daemon vets what its configuration watches. It only starts and stops its parts.
type Daemon struct {
	*instance
	release func() error
	// pool is nil if campaigns run here.
	pool *pool

	polls      *polls
	dispatcher *dispatcher
	roster     *roster
	vetter     *vetter
	grower     *grower
	gate       *gatekeeper
	waits      *waitCounter
	outbox     *outbox
	exporter   *exporter
	collector  *collector
	reporter   *reporter
	servers    *servers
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
	release, err := statedir.Claim(setup.StateDir)
	if err != nil {
		return nil, err
	}
	d, err := open(ctx, newInstance(reader, setup, version))
	if err != nil {
		return nil, errors.Join(err, release())
	}
	d.release = release
	if err := d.adopt(setup); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func open(ctx context.Context, in *instance) (*Daemon, error) {
	// This also clears away what a killed daemon left.
	host, err := in.reader.OpenSandbox(ctx)
	if err != nil {
		return nil, err
	}
	if err := host.Close(); err != nil {
		return nil, err
	}
	if in.setup().Cluster == nil {
		return assemble(in, local{in}), nil
	}
	workers, err := openPool(ctx, in)
	if err != nil {
		return nil, err
	}
	d := assemble(in, workers)
	d.pool, d.reporter.pool = workers, workers
	in.metrics.registry.MustRegister(poolCollector{status: d.reporter.Progress})
	return d, nil
}

// assemble makes the parts, each from those before it.
func assemble(in *instance, r runner) *Daemon {
	d := &Daemon{instance: in, roster: newRoster(in.bells.dispatch)}
	in.metrics.countRunning(d.roster)
	t := &turns{instance: in, roster: d.roster, tried: map[digest.Digest]bool{}}
	j := &jobs{instance: in, turns: t}
	d.polls = newPolls(in, j)
	poller, archives := d.polls.archives.poller, d.polls.archives.timetable

	s := &settler{instance: in, jobs: j, archives: archives, postponed: func(error) {}}
	d.vetter = &vetter{instance: in, jobs: j, runner: r, poller: poller, settler: s}
	d.grower = &grower{instance: in, roster: d.roster, runner: r, resting: map[string]time.Time{}}
	d.dispatcher = &dispatcher{
		instance: in, roster: d.roster, turns: t, runner: r, vetter: d.vetter, idle: func(context.Context, *watch.Setup) {},
	}
	d.collector = &collector{instance: in, roster: d.roster}

	reviews := &site{instance: in}
	d.gate = &gatekeeper{instance: in, poller: poller, archives: archives}
	d.waits = &waitCounter{instance: in, roster: d.roster, runner: r}
	d.outbox, d.exporter = newOutbox(in, reviews), &exporter{instance: in}
	d.reporter = &reporter{
		instance: in, started: time.Now(), roster: d.roster, gate: d.gate,
		archives: d.polls.archives, upstreams: d.polls.upstreams.timetable,
	}
	d.servers = &servers{
		instance: in,
		commands: commands{d.reporter, &queueCommands{in, j, d.reporter}, &enqueueCommand{in, j, d.polls.archives}, d.gate, reviews},
		pages:    pages{in, d.reporter, d.gate, reviews},
	}
	return d
}

// Close gives up the state directory.
func (d *Daemon) Close() error {
	d.crowd.disperse(journal.Postponed, journal.Withdrawn)
	if d.pool != nil {
		d.pool.Close()
	}
	return d.release()
}

// adopt makes setup the configuration from now on.
func (d *Daemon) adopt(setup *watch.Setup) error {
	if err := d.polls.archives.poller.Adopt(setup); err != nil {
		return err
	}
	d.configure(setup)
	d.polls.reset(setup.Routes())
	d.bells.changed()
	d.bells.dispatch.ring()
	return nil
}

// attend keeps the gate, the outbox and the signed verdicts, each at its own pace, so that a slow mail
// server opens or shuts nothing late. The function that it returns ends that.
func (d *Daemon) attend(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	chores.Go(func() { d.waits.run(ctx) })
	chores.Go(func() { repeat(ctx, d.bells.gate, d.gate.tend) })
	chores.Go(func() { repeat(ctx, d.bells.outbox, func() time.Time { return d.outbox.deliver(ctx) }) })
	chores.Go(func() {
		repeat(ctx, d.bells.export, func() time.Time {
			d.exporter.tend(ctx)
			return time.Time{}
		})
	})
	return func() {
		cancel()
		chores.Wait()
	}
}

// servePool takes up the jobs that an earlier daemon left in the pool, and only then answers the workers.
// Campaigns must run in the context that it returns, which stop ends.
func (d *Daemon) servePool(ctx context.Context) (_ context.Context, stop func(), err error) {
	if d.pool == nil {
		return ctx, func() {}, nil
	}
	lent, err := d.reader.Store.Lent()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	for _, e := range lent {
		d.pool.resume(ctx, e, d.dispatcher.turns, d.vetter)
	}
	stopServing := d.pool.Serve(ctx)
	return ctx, func() {
		cancel()
		d.roster.wait()
		stopServing()
	}, nil
}
