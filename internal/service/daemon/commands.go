package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/control"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/store"
)

// Status implements [control.Service].
func (d *Daemon) Status(context.Context, control.Caller, struct{}) (overview.Status, error) {
	return d.Progress()
}

// Progress implements [web.Daemon].
func (d *Daemon) Progress() (overview.Status, error) {
	pending, err := d.reader.Store.Pending()
	status := overview.Status{
		Version: d.version, Started: d.started, Pending: pending, Running: []overview.Campaign{},
		Watches: append(d.archives.Status(), d.upstreams.Status()...),
	}
	var doing []string
	for _, a := range d.activities() {
		c := a.status()
		if status.Running = append(status.Running, c); c.Job == "" {
			doing = append(doing, "growing the corpus of "+cmp.Or(c.Source, "a shipped release"))
		} else if c.Stage != overview.Offered {
			doing = append(doing, fmt.Sprintf("vetting %s %s (%s)", c.Source, c.Version, c.Stage))
		}
	}
	if slices.ContainsFunc(status.Watches, func(w overview.Watch) bool { return w.Polling && w.LastPoll.IsZero() }) {
		doing = append(doing, "polling")
	}
	const maxNamed = 4
	if d.pool != nil && len(doing) > maxNamed {
		doing = []string{fmt.Sprintf("running %d campaigns", len(doing))}
	}
	status.Summary = fmt.Sprintf("%s; %d waiting", cmp.Or(strings.Join(doing, ", "), "idle"), status.Backlog())
	if d.pool != nil {
		status.Pool = new(d.pool.Status())
		if status.Summary += "; " + report.Counted(len(status.Pool.Workers), "worker"); status.Pool.Fault != "" {
			status.Summary += "; the broker is failing"
		}
	}
	if slices.ContainsFunc(status.Watches, func(w overview.Watch) bool { return w.Fault != "" }) {
		status.Summary += "; a watch is failing"
	}
	if fault := d.GateFault(); fault != nil {
		status.Summary, status.GateFault = status.Summary+"; the gate is failing", report.OneLine(fault.Error())
	}
	return status, err
}

// Queue implements [control.Service].
func (d *Daemon) Queue(_ context.Context, _ control.Caller, limit int) ([]overview.Job, error) {
	if limit < 1 || limit > control.MaxPage {
		return nil, control.Refuse("the limit must be from 1 to %d", control.MaxPage)
	}
	page, err := d.reader.Store.Queue(limit)
	return overview.Jobs(page), err
}

// Cancel implements [control.Service].
func (d *Daemon) Cancel(_ context.Context, caller control.Caller, name string) ([]overview.Job, error) {
	found, err := d.find(name)
	if err != nil {
		return nil, err
	}
	var cancelled []queue.Entry
	for _, e := range found {
		e, err := d.reader.Store.UpdateJob(e.ID, func(e *queue.Entry) error {
			if !e.State.Pending() {
				return errWithdrawn
			}
			e.State = queue.Cancelled
			return nil
		})
		if errors.Is(err, errWithdrawn) {
			continue
		} else if err != nil {
			return nil, err
		}
		d.commanded(caller, e.Source(), "cancel")
		d.withdraw(e, "cancelled by "+caller.Name)
		cancelled = append(cancelled, e)
	}
	if len(cancelled) == 0 {
		return nil, control.Refuse("%.80q is neither waiting nor running, so there is nothing to cancel", name)
	}
	return overview.Jobs(cancelled), nil
}

// Retry implements [control.Service]. Of a source's jobs, it takes the latest.
func (d *Daemon) Retry(_ context.Context, caller control.Caller, name string) ([]overview.Job, error) {
	found, err := d.find(name)
	if err != nil {
		return nil, err
	}
	e := slices.MaxFunc(found, func(a, b queue.Entry) int {
		return cmp.Or(source.Compare(a.New.Package.Version, b.New.Package.Version), a.Enqueued.Compare(b.Enqueued))
	})
	d.commanded(caller, e.Source(), "retry")
	restarted, err := d.restart(e, caller)
	return overview.Jobs(restarted), err
}

func (d *Daemon) restart(e queue.Entry, caller control.Caller) ([]queue.Entry, error) {
	e, err := d.reader.Store.Restart(e.ID, caller.Name, time.Now())
	if err != nil {
		return nil, err
	}
	journal.Queued.In(d.logFor(e)).Msgf("%s: queued again by %s", e.New.Package, caller.Name)
	d.wake()
	return []queue.Entry{e}, nil
}

func (d *Daemon) find(name string) ([]queue.Entry, error) {
	found, err := d.reader.Store.FindJobs(strings.ToLower(name))
	if errors.Is(err, store.ErrNotFound) {
		err = control.Refuse("%v", err)
	}
	return found, err
}

func (d *Daemon) commanded(caller control.Caller, source, command string) {
	journal.Commanded.In(d.logger()).Str(journal.Source, source).Str(journal.Caller, caller.Name).Msgf("%s: %s asks to %s", source, caller.Name, command)
}
