package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"lilygate/internal/service/watch"
)

var errPreempted = errors.New("a job needs the cores")

// dispatcher decides when a campaign starts.
type dispatcher struct {
	*instance
	roster *roster
	turns  *turns
	runner runner
	vetter *vetter
	// idle is called when nothing runs and nothing is due.
	idle func(context.Context, *watch.Setup)
}

// dispatch starts campaigns while there is room and a job is due. It returns
// when the next paused job comes due, or zero. Only one goroutine calls it.
func (d *dispatcher) dispatch(ctx context.Context) (next time.Time, err error) {
	for ctx.Err() == nil {
		setup, running := d.setup(), d.roster.activities()
		due, next, err := d.turns.next(d.runner.room(setup), running)
		growth := slices.IndexFunc(running, func(a *activity) bool { return a.id == growing })
		switch {
		case err != nil:
			return time.Time{}, err
		case due.ID == "":
			if len(running) == 0 {
				d.idle(ctx, setup)
			}
			return next, nil
		case growth >= 0 && !due.Screen:
			running[growth].halt(errPreempted) // Its end wakes the dispatcher.
			return time.Time{}, nil
		}
		if err := d.turns.start(ctx, setup, due.ID, d.vetter.vet); err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, nil
}

// drain dispatches until nothing runs and nothing is due.
func (d *dispatcher) drain(ctx context.Context) (errs error) {
	defer d.roster.wait()
	for ctx.Err() == nil {
		_, err := d.dispatch(ctx)
		errs = errors.Join(errs, err)
		if busy := err == nil && len(d.roster.activities()) > 0; !busy && !d.bells.dispatch.hasRung() {
			break
		}
		<-d.bells.dispatch
	}
	return errs
}
