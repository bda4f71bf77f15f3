package daemon

import (
	"context"
	"time"

	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/watch"
)

// waitCounter counts how long lilygate itself has kept each candidate waiting.
type waitCounter struct {
	*instance
	roster *roster
	runner runner
}

// run adds to each candidate's wait until ctx ends. It goes by the monotonic clock and by short steps, so
// neither a change of the date nor the time in which the daemon did not run can count.
func (w *waitCounter) run(ctx context.Context) {
	const stepsInAWait, shortest = 20, 250 * time.Millisecond
	for {
		setup := w.setup()
		step := min(max(setup.Gate.MaxWait/stepsInAWait, shortest), time.Minute)
		select {
		case <-ctx.Done():
			return
		case <-time.After(step):
		}
		// A pause is people's doing, and must not open the gate.
		if pause, err := w.reader.Store.Pause(); pause != nil || err != nil {
			continue
		}
		load, over := w.load(setup, step), false
		w.Complain("count the waits", w.reader.Store.Charge(func(c review.Candidate, jobs []queue.Entry) time.Duration {
			if c.Waited() >= setup.Gate.MaxWait {
				return 0
			}
			charge := load.Charge(c.Source, jobs, step)
			over = over || c.Waited()+charge >= setup.Gate.MaxWait
			return charge
		}))
		if over {
			w.bells.changed()
		}
	}
}

// load says what the campaigns have been doing for the last step.
func (w *waitCounter) load(setup *watch.Setup, step time.Duration) queue.Load {
	load := queue.Load{Slots: w.runner.room(setup).Campaigns}
	for _, a := range w.roster.activities() {
		if occupant, occupies := a.occupy(step); occupies {
			load.Campaigns = append(load.Campaigns, occupant)
		}
	}
	return load
}
