package daemon

import (
	"context"
	"maps"
	"slices"
	"sync"

	"lilygate/internal/digest"
)

// roster holds the campaigns that are running.
type roster struct {
	// changed is rung when one begins a step, and when one has ended.
	changed   bell
	campaigns sync.WaitGroup

	mu      sync.Mutex
	running map[digest.Digest]*activity
}

func newRoster(changed bell) *roster {
	return &roster{changed: changed, running: map[digest.Digest]*activity{}}
}

// launch runs work as an activity.
func (r *roster) launch(ctx context.Context, a *activity, work func(context.Context)) {
	ctx, a.stop = context.WithCancelCause(ctx)
	a.changed = r.changed.ring
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[a.id] = a
	r.campaigns.Go(func() {
		work(ctx)
		a.stop(nil)
		if a.loan != nil {
			a.loan.End()
		}
		// Whoever finds it gone must find the bell rung.
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, a.id)
		r.changed.ring()
	})
}

// activities returns what is running, oldest first.
func (r *roster) activities() []*activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.running), func(a, b *activity) int { return a.began.Compare(b.began) })
}

// halt stops a job's campaign, if it has one.
func (r *roster) halt(id digest.Digest, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.running[id]; a != nil {
		a.halt(cause)
	}
}

// wait returns when all have ended.
func (r *roster) wait() {
	r.campaigns.Wait()
}
