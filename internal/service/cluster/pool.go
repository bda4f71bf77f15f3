package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/state/config"
	"lilygate/internal/state/journal"
)

// End is what either end needs.
type End struct {
	config.Cluster
	// Version is lilygate's, for people. [Protocol] decides who can work together.
	Version      string
	Architecture string
	Blobs        *blob.Store
	Log          func() zerolog.Logger
}

// Pool is the daemon's end: it lends jobs to workers, and trusts none of them with more than its own.
type Pool struct {
	End
	archive *archive.Client
	// changed is called when the pool's capacity or state may have.
	changed func()
	link    *link
	reading *semaphore.Weighted
	// nudge asks for a round before its time, and settled is closed once the first has worked.
	nudge, settled chan struct{}
	chores         sync.WaitGroup
	// images maps each state of a chroot tarball to its digest.
	images sync.Map

	mu      sync.Mutex
	loans   map[string]*Loan
	workers map[process]*presence
	fault   error
	// cause is why the connection last failed.
	cause error
}

// NewPool starts to connect. Workers get no answer until [Pool.Serve], so that the loans of an earlier daemon can be resumed first.
func NewPool(end End, client *archive.Client, changed func()) (_ *Pool, err error) {
	p := &Pool{
		End: end, archive: client, changed: changed, reading: semaphore.NewWeighted(maxReading),
		nudge: make(chan struct{}, 1), settled: make(chan struct{}), loans: map[string]*Loan{}, workers: map[process]*presence{},
	}
	connected := func(*nats.Conn) { ring(p.nudge) }
	p.link, err = dial(end.Cluster, daemonUser, end.Version, func(err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.cause = err
	}, nats.ConnectHandler(connected), nats.ReconnectHandler(connected))
	return p, err
}

// Serve answers workers until stop is called. The loans that are open then stay on the broker.
func (p *Pool) Serve(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p.chores.Go(func() { p.answerCalls(ctx) })
	p.chores.Go(func() { p.readResults(ctx) })
	p.chores.Go(func() { p.keepRounds(ctx) })
	return func() {
		cancel()
		p.chores.Wait()
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_, _ = p.tidy(last) // What is left is the next daemon's to clear.
	}
}

// Close ends the connection.
func (p *Pool) Close() {
	p.link.conn.Close()
}

// Reach waits for a short while until the broker can be used.
func (p *Pool) Reach(ctx context.Context) error {
	select {
	case <-p.settled:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(patience):
		p.mu.Lock()
		defer p.mu.Unlock()
		return errors.Join(errors.New("the broker cannot be used"), p.fault)
	}
}

// keepRounds tidies the broker, and gives up silent workers. Silence is counted in rounds that the
// broker answered, so a worker is never blamed for the time that the broker or the daemon was away.
func (p *Pool) keepRounds(ctx context.Context) {
	settle := sync.OnceFunc(func() { close(p.settled) })
	for tick, due := time.Tick(p.Lease/beatsPerLease), false; ; {
		there, err := p.tidy(ctx)
		if ctx.Err() != nil {
			return
		}
		if p.setFault(err); err == nil {
			settle()
		}
		if there && due {
			p.age()
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
			due = true
		case <-p.nudge:
			due = false
		}
	}
}

func (p *Pool) setFault(err error) {
	p.mu.Lock()
	if errors.Is(err, errOutOfReach) && errors.Is(p.cause, ErrSetup) {
		err = p.cause
	}
	was := p.fault
	p.fault = err
	p.mu.Unlock()
	switch {
	case err != nil && (was == nil || was.Error() != err.Error()):
		journal.PoolFault.In(p.Log()).Msgf("cannot use the broker: %s", words(err.Error()))
	case err == nil && was != nil:
		journal.Pooled.In(p.Log()).Msg("the broker is there")
	default:
		return
	}
	p.changed()
}

// age counts one round of silence against every worker and loan.
func (p *Pool) age() {
	p.ageWorkers()
	for _, l := range p.openLoans() {
		l.age()
	}
}

func (p *Pool) logOf(worker string) zerolog.Logger {
	return p.Log().With().Str(journal.Worker, worker).Logger()
}
