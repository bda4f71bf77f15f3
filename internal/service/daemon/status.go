package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/model/report"
	"lilygate/internal/service/control"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/overview"
)

// reporter says what the daemon is doing.
type reporter struct {
	*instance
	started   time.Time
	roster    *roster
	archives  *archivePolls
	upstreams *watch.Timetable
	gate      *gatekeeper
	// pool is nil if campaigns run here.
	pool *pool
}

// Status implements [control.Service].
func (r *reporter) Status(context.Context, control.Caller, struct{}) (overview.Status, error) {
	return r.Progress()
}

// Progress implements [web.Daemon].
func (r *reporter) Progress() (overview.Status, error) {
	pending, pendingErr := r.reader.Store.Pending()
	screens, screensErr := r.reader.Store.PendingScreens()
	pause, pauseErr := r.reader.Store.Pause()
	status := overview.Status{
		Version: r.version, Started: r.started, Pending: pending, Running: []overview.Campaign{},
		PendingScreens: screens, Paused: pause,
		Watches: append(r.archives.status(), r.upstreams.Status()...),
	}
	for _, a := range r.roster.activities() {
		status.Running = append(status.Running, a.status())
	}
	if r.pool != nil {
		status.Pool = new(r.pool.Status())
	}
	if fault := r.gate.GateFault(); fault != nil {
		status.GateFault = report.OneLine(fault.Error())
	}
	status.Summary = summarize(status)
	return status, errors.Join(pendingErr, screensErr, pauseErr)
}

// summarize puts a status on one line, as systemctl shows it.
func summarize(status overview.Status) string {
	parts := []string{doing(status), fmt.Sprintf("%d waiting", status.Backlog())}
	if status.Paused != nil {
		parts = append(parts, "paused by "+report.OneLine(status.Paused.By))
	}
	if status.Pool != nil {
		parts = append(parts, report.Counted(len(status.Pool.Workers), "worker"))
		if status.Pool.Fault != "" {
			parts = append(parts, "the broker is failing")
		}
	}
	if slices.ContainsFunc(status.Watches, func(w overview.Watch) bool { return w.Fault != "" }) {
		parts = append(parts, "a watch is failing")
	}
	if status.GateFault != "" {
		parts = append(parts, "the gate is failing")
	}
	return strings.Join(parts, "; ")
}

func doing(status overview.Status) string {
	var all []string
	for _, c := range status.Running {
		if c.Job == "" {
			all = append(all, "growing the corpus of "+cmp.Or(c.Source, "a shipped release"))
		} else if c.Stage != overview.Offered {
			all = append(all, fmt.Sprintf("%s %s %s (%s)", verb(c.Depth), c.Source, c.Version, c.Stage))
		}
	}
	if slices.ContainsFunc(status.Watches, func(w overview.Watch) bool { return w.Polling && w.LastPoll.IsZero() }) {
		all = append(all, "polling")
	}
	const maxNamed = 4
	if len(all) > maxNamed {
		return fmt.Sprintf("running %d campaigns", len(all))
	}
	return cmp.Or(strings.Join(all, ", "), "idle")
}
