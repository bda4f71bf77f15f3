package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"lilygate/internal/show/overview"
)

// lane is some lines, of which a worker takes the first that has a job.
type lane struct {
	lines     []line
	consumers map[line]jetstream.Consumer
}

// takeJobs draws a ticket whenever one of so many slots is free, until ctx ends. The jobs last as long as life.
func (m *Member) takeJobs(ctx, life context.Context, working *sync.WaitGroup, count int, lines ...line) {
	slots, from := make(chan struct{}, count), lane{lines, map[line]jetstream.Consumer{}}
	for {
		select {
		case <-ctx.Done():
			return
		case slots <- struct{}{}:
		}
		a := m.awaitJob(ctx, life, from)
		if a == nil {
			return
		}
		working.Go(func() {
			a.run()
			m.mu.Lock()
			delete(m.jobs, a.token)
			m.mu.Unlock()
			ring(m.news)
			<-slots
		})
	}
}

// awaitJob returns nil if ctx ends first. One pull cannot wait on several priorities, so an idle
// worker listens for new tickets, each of which wakes one, and looks at each beat for those that came back.
func (m *Member) awaitJob(ctx, life context.Context, from lane) *Assignment {
	offered := make(chan struct{}, 1)
	for _, l := range from.lines {
		if listening, err := m.link.conn.QueueSubscribe(l.subject(m.Architecture, "*"), "idle", func(*nats.Msg) { ring(offered) }); err == nil {
			defer listening.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
		}
	}
	for wait := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-offered:
			wait = 0
		case <-time.After(wait):
		}
		if !m.welcome.Load() || m.state().State != overview.Ready {
			wait = pause / 10
			continue
		}
		ticket, err := m.draw(ctx, from)
		if err != nil && ctx.Err() == nil {
			m.complain(fmt.Errorf("ask for a job: %w", err))
		}
		if ticket == nil {
			// A ticket is heard of a moment before it can be drawn.
			wait = min(max(2*wait, pause/50), m.beatEvery())
		} else if a := m.claim(life, ticket); a != nil {
			return a
		}
	}
}

// draw returns a ticket of the highest priority that has one.
func (m *Member) draw(ctx context.Context, from lane) (_ jetstream.Msg, err error) {
	for _, l := range from.lines {
		if from.consumers[l] == nil {
			if from.consumers[l], err = m.link.js.Consumer(ctx, jobsStream, l.consumer(m.Architecture)); err != nil {
				return nil, err
			}
		}
		batch, err := from.consumers[l].FetchNoWait(1)
		if err != nil {
			return nil, err
		}
		for ticket := range batch.Messages() {
			return ticket, nil
		}
		if batch.Error() != nil || ctx.Err() != nil {
			return nil, batch.Error()
		}
	}
	return nil, nil
}

// claim asks the daemon for a ticket's job, and returns nil if it does not get it.
func (m *Member) claim(ctx context.Context, ticket jetstream.Msg) *Assignment {
	token := ticket.Subject()[strings.LastIndex(ticket.Subject(), ".")+1:]
	m.mu.Lock()
	running := m.jobs[token] != nil
	m.mu.Unlock()
	var reply claimReply
	if !running {
		if err := m.call(ctx, patience, takeVerb, claim{Name: m.Name, Token: token}, &reply); err != nil {
			m.complain(err)
		}
	}
	// A ticket that is not answered comes again.
	switch {
	case reply.Gone:
		_ = ticket.Ack()
		return nil
	case reply.Key == "":
		_ = ticket.NakWithDelay(m.beatEvery())
		return nil
	}
	a := m.newAssignment(ctx, token, reply.Key, ticket)
	a.news.Screen = ticket.Subject() == screenLine.subject(m.Architecture, token)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.jobs[token] = a
	ring(m.news)
	return a
}
