package daemon

import (
	"sync"
	"time"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/state/journal"
)

const (
	// maxAlike is how many like events get a line each: at once, or in a crowd's while.
	maxAlike   = 20
	crowdWhile = time.Minute
)

// tell logs something of each of some jobs, or one line for all if they are many.
func (in *instance) tell(event journal.Event, entries []queue.Entry, what func(queue.Entry) string) {
	if len(entries) > maxAlike {
		first := entries[0]
		event.In(in.logger()).Msgf("%s and %s more jobs: %s", first.New.Package, report.Count(len(entries)-1), what(first))
		return
	}
	for _, e := range entries {
		event.In(in.logFor(e)).Msgf("%s: %s", e.New.Package, what(e))
	}
}

// crowd does the same for events that come one after another, as when a mirror is down.
type crowd struct {
	in *instance

	mu sync.Mutex
	// seen counts each kind of event in its present while, and last holds the latest that was left out.
	seen map[journal.Event]int
	last map[journal.Event]string
}

func (c *crowd) log(event journal.Event, e queue.Entry, what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen[event]++
	if c.seen[event] == 1 {
		time.AfterFunc(crowdWhile, func() { c.disperse(event) })
	}
	if c.seen[event] <= maxAlike {
		event.In(c.in.logFor(e)).Msgf("%s: %s", e.New.Package, what)
	} else {
		c.last[event] = e.New.Package.String() + ": " + what
	}
}

// disperse sums up what was left out of some kinds of event.
func (c *crowd) disperse(events ...journal.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, event := range events {
		if left := c.seen[event] - maxAlike; left > 0 {
			event.In(c.in.logger()).Msgf("%s alike, the last being %s", report.Counted(left, "more job"), c.last[event])
		}
		delete(c.seen, event)
	}
}
