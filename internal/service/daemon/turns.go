package daemon

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/run/failpoint"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

var errWithdrawn = errors.New("the job was withdrawn")

// attempt is one try at a job.
type attempt struct {
	*activity
	entry queue.Entry
	via   watch.Route
	round *watch.Round
	// job is empty until it has been worked out from the entry.
	job job.Job
}

// turns gives jobs their turns, and takes those back.
type turns struct {
	*instance
	roster *roster

	// mu makes a withdrawal wait until there is a campaign to stop.
	mu sync.Mutex
	// tried holds the jobs that this process has started and that are still pending.
	tried map[digest.Digest]bool
}

// next returns the job that is to start now, if any, and when the first postponed one is due. A retry
// delay does not outlast the process that set it: whoever restarts the daemon may have fixed the cause.
func (t *turns) next(room queue.Room, running []*activity) (due queue.Ticket, next time.Time, err error) {
	t.mu.Lock()
	tried := maps.Clone(t.tried)
	t.mu.Unlock()
	var tickets []queue.Ticket
	for _, a := range running {
		if a.id != growing {
			tickets = append(tickets, a.ticket)
		}
	}
	now := time.Now()
	due, err = t.reader.Store.Next(func(lanes queue.Lanes) queue.Ticket {
		return room.Next(lanes, tickets, func(ticket queue.Ticket) bool {
			isPutOff := tried[ticket.ID] && ticket.NotBefore.After(now)
			if isPutOff {
				next = gate.Earlier(next, ticket.NotBefore)
			}
			return !isPutOff
		})
	})
	return due, next, err
}

// start marks a job as running, and starts its campaign.
func (t *turns) start(ctx context.Context, setup *watch.Setup, id digest.Digest, work func(context.Context, *attempt)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var (
		via     watch.Route
		watched bool
	)
	e, err := t.reader.Store.UpdateJob(id, func(e *queue.Entry) error {
		via, watched = setup.RouteOf(e.Route, e.Watched())
		switch {
		case !e.State.Pending():
			return errWithdrawn
		case !watched:
			e.State = queue.Superseded
		case e.State == queue.Running:
			e.Interruptions, e.Loan = e.Interruptions+1, nil // The process that marked it never came back.
		default:
			e.State = queue.Running
		}
		return nil
	})
	switch {
	case errors.Is(err, errWithdrawn):
		return nil
	case err != nil:
		return err
	case !watched:
		t.crowd.log(journal.Withdrawn, e, "dropped, since no watch covers it any more")
		return nil
	}
	failpoint.Pass("job: marked as running")
	t.tried[id] = true
	a := t.newAttempt(e, via, setup)
	t.roster.launch(ctx, a.activity, func(ctx context.Context) { work(ctx, a) })
	return nil
}

// resume goes on with a job that an earlier daemon started.
func (t *turns) resume(ctx context.Context, a *attempt, work func(context.Context)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tried[a.id] = true
	t.roster.launch(ctx, a.activity, work)
}

func (t *turns) newAttempt(e queue.Entry, via watch.Route, setup *watch.Setup) *attempt {
	a := newActivity(e.ID, e.New.Package, t.logFor(e), setup)
	a.ticket = e.Ticket()
	a.budget, a.urgent = cmp.Or(via.Duration, setup.Budget.Durations[via.Budget]), e.UrgentUpload
	return &attempt{activity: a, entry: e, via: via, round: watch.NewRound(setup, t.reader)}
}

// forget is told of a job that is settled.
func (t *turns) forget(id digest.Digest) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.tried, id)
}

// withdraw stops the campaigns, if there are any, of jobs that have left the queue.
func (t *turns) withdraw(why string, entries ...queue.Entry) {
	t.tell(journal.Withdrawn, entries, func(queue.Entry) string { return why })
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range entries {
		delete(t.tried, e.ID)
		t.roster.halt(e.ID, errWithdrawn)
	}
}
