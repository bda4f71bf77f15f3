package daemon

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

var (
	errWithdrawn = errors.New("the job was withdrawn")
	errPreempted = errors.New("a job needs the cores")
)

// dispatch starts campaigns while there is room and a job is due. It returns
// when the next paused job comes due, or zero. Only one goroutine calls it.
func (d *Daemon) dispatch(ctx context.Context) (next time.Time, err error) {
	for ctx.Err() == nil {
		setup, running := d.setup.Load(), d.activities()
		growth := slices.IndexFunc(running, func(a *activity) bool { return a.job == growing })
		if len(running) >= d.capacity(setup) && growth < 0 {
			return time.Time{}, nil
		}
		id, next, err := d.nextJob(running)
		switch {
		case err != nil:
			return time.Time{}, err
		case id == "":
			if len(running) == 0 {
				d.growIfIdle(ctx, setup)
			}
			return next, nil
		case growth >= 0:
			running[growth].halt(errPreempted) // Its end wakes the dispatcher.
			return time.Time{}, nil
		}
		if err := d.start(ctx, setup, id); err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, nil
}

func (d *Daemon) capacity(setup *watch.Setup) int {
	if d.pool != nil {
		return d.pool.Capacity()
	}
	return setup.Slots
}

// nextJob passes over a source that is being vetted, whose campaign may be making
// the very corpus that the next one needs. A pause does not outlast the process
// that set it: whoever starts the daemon again may have mended the fault.
func (d *Daemon) nextJob(running []*activity) (id digest.Digest, next time.Time, err error) {
	d.mu.Lock()
	tried := maps.Clone(d.tried)
	d.mu.Unlock()
	now := time.Now()
	id, err = d.reader.Store.Next(func(id digest.Digest, source string, notBefore time.Time) bool {
		if slices.ContainsFunc(running, func(a *activity) bool { return a.job != growing && a.pkg.Name == source }) {
			return false
		}
		if paused := tried[id] && notBefore.After(now); !paused {
			return true
		}
		next = gate.Earlier(next, notBefore)
		return false
	})
	return id, next, err
}

// start marks a job as running, and starts its campaign.
func (d *Daemon) start(ctx context.Context, setup *watch.Setup, id digest.Digest) error {
	// The lock makes a withdrawal wait until there is a campaign to stop.
	d.mu.Lock()
	defer d.mu.Unlock()
	var (
		via     watch.Route
		watched bool
	)
	e, err := d.reader.Store.UpdateJob(id, func(e *queue.Entry) error {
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
		journal.Withdrawn.In(d.logFor(e)).Msgf("%s: dropped, since no watch covers it any more", e.New.Package)
		return nil
	}
	d.tried[id] = true
	d.launch(ctx, d.activityOf(e, via, setup), func(ctx context.Context, a *activity) { d.vet(ctx, via, e, a) })
	return nil
}

// launch runs work as an activity. The caller holds d.mu.
func (d *Daemon) launch(ctx context.Context, a *activity, work func(context.Context, *activity)) {
	ctx, a.stop = context.WithCancelCause(ctx)
	a.changed = d.wake
	d.running[a.job] = a
	d.campaigns.Go(func() {
		work(ctx, a)
		if a.stop(nil); a.loan != nil {
			a.loan.End()
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.running, a.job)
		d.wake()
	})
}

// activities returns what is running, oldest first.
func (d *Daemon) activities() []*activity {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedFunc(maps.Values(d.running), func(a, b *activity) int { return a.began.Compare(b.began) })
}

// withdraw stops the campaign, if there is one, of a job that has left the queue.
func (d *Daemon) withdraw(e queue.Entry, why string) {
	journal.Withdrawn.In(d.logFor(e)).Msgf("%s: %s", e.New.Package, why)
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.tried, e.ID)
	if a := d.running[e.ID]; a != nil {
		a.halt(errWithdrawn)
	}
}
