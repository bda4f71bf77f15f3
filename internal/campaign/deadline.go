package campaign

import (
	"context"
	"fmt"
	"sync"
	"time"

	"lilygate/internal/run/sandbox"
)

// deadline ends a campaign whose builds and installations, each within its own limit, together take too long.
// Its clock runs while any of them does.
type deadline struct {
	mu      sync.Mutex
	left    time.Duration
	running int
	since   time.Time
	timer   *time.Timer
	expire  func()
}

// withDeadline returns a context that ends with a [sandbox.LimitError]. Its clock starts with the first step.
func withDeadline(ctx context.Context, allowance time.Duration) (context.Context, *deadline, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	d := &deadline{left: allowance}
	d.expire = func() {
		if allowance > 0 {
			cancel(fmt.Errorf("its campaign was %w", &sandbox.LimitError{What: fmt.Sprintf("spent more than %s in builds and installations", allowance)}))
		}
	}
	return ctx, d, func() { cancel(nil) }
}

// step starts the clock, until the function that it returns is called.
func (d *deadline) step() (end func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running++
	if d.running == 1 {
		d.since, d.timer = time.Now(), time.AfterFunc(d.left, d.expire)
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.running--
		if d.running == 0 {
			d.timer.Stop()
			d.left -= time.Since(d.since)
		}
	}
}

// times makes a workshop's steps count.
func (d *deadline) times(announce func(string) func()) func(string) func() {
	return func(what string) func() {
		endStep, endNews := d.step(), announce(what)
		return func() {
			endNews()
			endStep()
		}
	}
}
