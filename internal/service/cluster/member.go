package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"lilygate/internal/campaign"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/config"
	"lilygate/internal/state/journal"
)

// Member is a worker's end.
type Member struct {
	End
	// Slots is how many campaigns it takes at once, and Screens how many screens beside those.
	Slots, Screens int
	// Perform runs a campaign. Its error is a fault of this machine's, unless ctx has ended.
	Perform func(context.Context, *Assignment) (campaign.Result, error)
	// Alive is called at each beat, with a few words on the worker's state.
	Alive func(status string)

	link    *link
	handle  handle
	process string
	// abort ends all work, with a cause that another try would meet again.
	abort context.CancelCauseFunc
	// news asks for a beat before its time.
	news  chan struct{}
	lease atomic.Int64
	// welcome says that the daemon answered the last beat.
	welcome atomic.Bool

	mu        sync.Mutex
	jobs      map[string]*Assignment
	draining  bool
	restUntil time.Time
	// complaint is the last that was logged.
	complaint string
}

// ErrRefused means that the daemon will not work with this worker.
var ErrRefused = errors.New("the daemon refuses this worker")

// Work takes jobs until ctx ends. It then lets its campaigns run for [config.Cluster.Drain], and gives back the rest.
func (m *Member) Work(ctx context.Context) (err error) {
	m.handle, m.process, m.news, m.jobs = handleOf(m.Name), NewToken(), make(chan struct{}, 1), map[string]*Assignment{}
	m.lease.Store(int64(config.DefaultLease))
	life, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	m.abort = abort
	m.link, err = dial(m.Cluster, m.Name, m.Version, m.complain, nats.CustomInboxPrefix(inboxPrefix+string(m.handle)))
	if err != nil {
		return err
	}
	defer m.link.conn.Close()
	var beating, working sync.WaitGroup
	beating.Go(func() { m.keepBeating(life) })

	taking, stopTaking := context.WithCancel(life)
	defer stopTaking()
	defer context.AfterFunc(ctx, stopTaking)()
	var lanes sync.WaitGroup
	lanes.Go(func() { m.takeJobs(taking, life, &working, m.Slots, campaignLines()...) })
	lanes.Go(func() { m.takeJobs(taking, life, &working, m.Screens, screenLine) })
	lanes.Wait()
	m.drain(&working)

	err = context.Cause(life)
	abort(nil)
	beating.Wait()
	if err == nil {
		farewell := m.state()
		farewell.Leaving = true
		_ = m.call(context.WithoutCancel(ctx), time.Second, beatVerb, farewell, new(beatReply)) // Silence says the same.
	}
	return err
}

func (m *Member) drain(working *sync.WaitGroup) {
	m.mu.Lock()
	m.draining = true
	jobs := slices.Collect(maps.Values(m.jobs))
	m.mu.Unlock()
	if ring(m.news); len(jobs) > 0 {
		journal.Pooled.In(m.Log()).Msgf("taking no more jobs; campaigns that still run after %s are given back", m.Drain)
	}
	defer time.AfterFunc(m.Drain, func() {
		for _, a := range jobs {
			a.stop(ErrGivenBack)
			time.AfterFunc(patience, func() { a.forget(errOutOfReach) })
		}
	}).Stop()
	working.Wait()
}

// complain logs a fault once, however often it comes in a row.
func (m *Member) complain(err error) {
	if errors.Is(err, ErrSetup) || errors.Is(err, ErrRefused) {
		m.abort(err)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if text := words(err.Error()); text != m.complaint {
		m.complaint = text
		journal.PoolFault.In(m.Log()).Msgf("%s; trying again", text)
	}
}

func (m *Member) beatEvery() time.Duration {
	return time.Duration(m.lease.Load()) / beatsPerLease
}

// call asks the daemon.
func (m *Member) call(ctx context.Context, within time.Duration, verb string, content, into any) error {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	reply, err := m.link.conn.RequestMsgWithContext(ctx, m.link.message(callsPrefix+string(m.handle)+"."+verb, content))
	switch {
	case err != nil:
		return fmt.Errorf("the daemon does not answer (%w)", err)
	case reply.Header.Get(refusalHeader) != "":
		return fmt.Errorf("%w: %s", ErrRefused, words(reply.Header.Get(refusalHeader)))
	}
	return json.Unmarshal(reply.Data, into)
}

func (m *Member) state() beat {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := beat{
		Name: m.Name, Process: m.process, Architecture: m.Architecture, Slots: m.Slots, Screens: m.Screens,
		State: overview.Ready, Jobs: map[string]news{},
	}
	if m.draining {
		b.State = overview.Draining
	} else if time.Now().Before(m.restUntil) {
		b.State = overview.Resting
	}
	for token, a := range m.jobs {
		b.Jobs[token] = a.latest()
	}
	return b
}

// keepBeating holds on to the worker's tickets, tells the daemon how they go, and learns which to drop.
func (m *Member) keepBeating(ctx context.Context) {
	for ctx.Err() == nil {
		wait := min(m.beatEvery(), pause)
		if m.beat(ctx) {
			wait = m.beatEvery()
		}
		select {
		case <-ctx.Done():
		case <-m.news:
		case <-time.After(wait):
		}
	}
}

func (m *Member) beat(ctx context.Context) (answered bool) {
	m.mu.Lock()
	jobs := maps.Clone(m.jobs)
	m.mu.Unlock()
	for _, a := range jobs {
		_ = a.ticket.InProgress() // If the ticket goes to another, the daemon turns that one away.
	}
	b := m.state()
	var reply beatReply
	err := errOutOfReach
	if m.link.conn.IsConnected() {
		if err = m.call(ctx, 2*m.beatEvery(), beatVerb, b, &reply); err != nil && ctx.Err() == nil {
			m.complain(err)
		}
	}
	if was := m.welcome.Swap(err == nil); err != nil {
		m.Alive("waiting for the broker and the daemon")
		return false
	} else if !was {
		m.mu.Lock()
		m.complaint = ""
		m.mu.Unlock()
		journal.Pooled.In(m.Log()).Msgf("the daemon has %s in its pool", m.Name)
	}
	m.Alive(fmt.Sprintf("%s; running %d of %d", b.State, len(b.Jobs), b.Slots+b.Screens))
	m.lease.Store(int64(max(reply.Lease, config.MinDuration)))
	for _, token := range reply.Stop {
		if a := jobs[token]; a != nil {
			a.forget(errNotYours)
		}
	}
	return true
}
