package daemon

import (
	"context"
	"time"

	"lilygate/internal/policy/gate"
)

// bell wakes one goroutine. Rings that it has not yet heard count as one.
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

func (b bell) hasRung() bool {
	return len(b) > 0
}

// bells are how the parts of the daemon wake one another.
type bells struct {
	dispatch, gate, outbox, export bell
	// diskFull and rejected wake the garbage collector, the latter for the builds of a rejected release.
	diskFull, rejected bell
}

func newBells() bells {
	return bells{
		dispatch: make(bell, 1), gate: make(bell, 1), outbox: make(bell, 1), export: make(bell, 1),
		diskFull: make(bell, 1), rejected: make(bell, 1),
	}
}

// changed follows each change to the database that may bear on the gate or the outbox.
func (b bells) changed() {
	b.gate.ring()
	b.outbox.ring()
}

// repeat does a chore now, at each piece of news, at the time that the chore
// returns, and at least once a minute, until ctx ends. However fast news comes,
// the chore takes no more than a fifth of the time.
func repeat(ctx context.Context, news bell, chore func() (next time.Time)) {
	for ctx.Err() == nil {
		began := time.Now()
		next := gate.Earlier(chore(), began.Add(time.Minute))
		select {
		case <-ctx.Done():
		case <-time.After(min(4*time.Since(began), heartbeat)):
		}
		select {
		case <-ctx.Done():
		case <-news:
		case <-time.After(time.Until(next)):
		}
	}
}
