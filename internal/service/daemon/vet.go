package daemon

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"lilygate/internal/campaign"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/pair"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/cluster"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// vet runs a job that is marked as running, and leaves it settled or waiting.
func (d *Daemon) vet(ctx context.Context, via watch.Route, e queue.Entry, a *activity) {
	r := watch.NewRound(a.setup, d.reader)
	j, fault := r.Job(ctx, via, e)
	if fault == nil && !via.OnBranch {
		var replaced bool
		if replaced, fault = d.pairAgain(via, e, j.Pair); replaced {
			return
		}
	}
	var result campaign.Result
	if e.Interruptions >= queue.MaxInterruptions {
		cause := fmt.Sprintf("its campaign was interrupted %d times", e.Interruptions)
		if e.LastFault != "" {
			cause += "; the last fault was that " + e.LastFault
		}
		d.settle(e, a, j, campaign.GiveUp(j, errors.New(cause)), vet.Queued)
		return
	}
	if fault == nil {
		journal.Began.In(a.log).Msgf("%s: vetting against %s", e.New.Package, predecessor(j.Pair))
		result, fault = d.run(ctx, a, j, e.Priority)
	}
	d.conclude(ctx, r, via, e, a, j, result, fault)
}

// conclude settles a job by what came of its campaign, or puts it back.
func (d *Daemon) conclude(ctx context.Context, r *watch.Round, via watch.Route, e queue.Entry, a *activity, j job.Job, result campaign.Result, fault error) {
	if fault = errors.Join(fault, result.Passing); fault == nil {
		fault = d.refer(ctx, r, via, j, &result)
	}
	lost, interrupted := errors.AsType[*cluster.LostError](fault)
	switch {
	case errors.Is(fault, errLeftOut):
		return
	case interrupted:
		d.lost(a, lost)
		d.putBack(e, func(e *queue.Entry) {
			e.State, e.Interruptions, e.LastFault = queue.Waiting, e.Interruptions+1, lost.Error()
		})
		return
	case result.Report.ID == "" && (ctx.Err() != nil || errors.Is(fault, cluster.ErrGivenBack)):
		// A stop that was asked for is not held against the job.
		d.putBack(e, func(e *queue.Entry) { e.State = queue.Waiting })
		return
	}
	// A finding does not wait for a second try.
	if fault == nil || result.Report.Verdict == report.Suspicious {
		d.settle(e, a, j, result, vet.Queued)
		return
	}
	if result.Report.ID == "" {
		result = campaign.GiveUp(j, fault)
	}
	result.Passing = fault
	d.weather(e, a, j, result)
}

// weather deals with a fault that is not the release's. One that lasts gets a report, once, and
// the job is tried again for as long as the gate waits for it.
func (d *Daemon) weather(e queue.Entry, a *activity, j job.Job, result campaign.Result) {
	dossier, err := d.reader.Store.Dossier(e.Source())
	awaited := err != nil || slices.ContainsFunc(dossier.Candidates, func(c review.Candidate) bool { return slices.Contains(c.Jobs(), e.ID) })
	switch {
	case e.Outage && !awaited:
		d.putBack(e, func(e *queue.Entry) { e.State = queue.Superseded })
		d.withdraw(e, "it has left the gate, and is not tried again")
	case e.Outage || !a.setup.Retry.Lasting(e, time.Now()):
		d.postpone(e, a, result.Passing)
	case awaited:
		d.settle(e, a, j, result, vet.Retried)
	default:
		d.settle(e, a, j, result, vet.Queued)
	}
}

// pairAgain replaces a job whose OLD was found suspicious while it waited. That
// OLD would reproduce its own backdoor, and so excuse it.
func (d *Daemon) pairAgain(via watch.Route, e queue.Entry, p job.Pair) (bool, error) {
	distrusted, err := d.reader.Store.Distrusted()
	if err != nil || distrusted.LastTrusted(p.Old) == p.Old {
		return false, err
	}
	if trusted, due := pair.Choose(distrusted.LastTrusted(p.Old), p.New, nil); due && (p.Through == nil || trusted.Old != nil) {
		trusted.Through, trusted.Leads = p.Through, p.Leads
		again := via.Entry(trusted, e.Priority, e.Origin)
		again.UrgentUpload = e.UrgentUpload
		if _, err := d.enqueue([]queue.Entry{again}, queue.All); err != nil {
			return false, err
		}
	}
	d.putBack(e, func(e *queue.Entry) { e.State = queue.Superseded })
	d.withdraw(e, p.Old.Package.Version+" is suspicious, so the last trusted version takes its place")
	return true, nil
}

func predecessor(p job.Pair) string {
	if p.Old == nil {
		return "no earlier version"
	}
	if p.Through != nil {
		return p.Old.Package.Version + ", through " + p.Through.Package.Name
	}
	return p.Old.Package.Version
}

func (d *Daemon) order(a *activity, j job.Job) (job.Order, error) {
	order, err := d.reader.Order(j, a.setup.Build)
	order.Grow = a.job == growing
	return order, err
}

// run runs a campaign, here or in the pool. With an error, there is no result.
func (d *Daemon) run(ctx context.Context, a *activity, j job.Job, priority queue.Priority) (campaign.Result, error) {
	if d.pool != nil {
		return d.lend(ctx, a, j, priority)
	}
	order, err := d.order(a, j)
	if err != nil {
		return campaign.Result{}, err
	}
	return d.fulfil(ctx, order, a)
}

func (d *Daemon) fulfilHere(ctx context.Context, order job.Order, a *activity) (campaign.Result, error) {
	defer debug.FreeOSMemory()
	workshop, err := d.reader.Workshop(ctx, d.reader.Archive, a.setup.Config)
	if err != nil {
		return campaign.Result{}, err
	}
	defer func() { d.Complain("clear away a campaign's files", workshop.Sandbox.Close()) }()
	return campaign.Fulfil(ctx, workshop, order, a)
}

// settle files the report.
func (d *Daemon) settle(e queue.Entry, a *activity, j job.Job, result campaign.Result, origin vet.Origin) {
	if err := d.reader.File(j, result, origin); err != nil {
		d.postpone(e, a, fmt.Errorf("store the report: %w", err))
		return
	}
	if origin == vet.Retried {
		d.postpone(e, a, result.Passing)
	} else {
		d.mu.Lock()
		delete(d.tried, e.ID)
		d.mu.Unlock()
	}
	r := result.Report
	if r.Verdict == report.Suspicious {
		d.archives.Hasten(r.Source) // It may have been some other pair's OLD.
	}
	d.changed()
	d.metrics.concluded(r)
	event := journal.Concluded
	event.Level = levelOf(r.Verdict)
	event.In(a.log).Str(journal.Verdict, string(r.Verdict)).Str(journal.Report, r.ID).Msgf("%s: %s. %s", e.New.Package, r.Verdict, report.OneLine(r.Reason))
}

func levelOf(verdict report.Verdict) zerolog.Level {
	if verdict == report.Suspicious || verdict == report.Inconclusive {
		return zerolog.WarnLevel
	}
	return zerolog.InfoLevel
}

func (d *Daemon) postpone(e queue.Entry, a *activity, fault error) {
	cause, retry := report.OneLine(fault.Error()), a.setup.Retry
	journal.Postponed.In(a.log).Msgf("%s: %s; trying again in %s", e.New.Package, cause, retry.After(e.Faults+1))
	d.metrics.faults.Inc()
	if campaign.IsDiskFull(fault) {
		signal(d.crowded)
	}
	if !d.serving {
		d.noteFault(fmt.Errorf("%s: %w", e.New.Package, fault))
	}
	d.putBack(e, func(e *queue.Entry) { retry.Postpone(e, cause, time.Now().UTC()) })
}

// noteFault keeps a fault for the end of a single pass, once however often its job is tried.
func (d *Daemon) noteFault(fault error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.ContainsFunc(d.faults, func(known error) bool { return known.Error() == fault.Error() }) {
		d.faults = append(d.faults, fault)
	}
}

// putBack changes a job, unless it was withdrawn or restarted meanwhile. If even
// that cannot be stored, the job is later taken for an interrupted one.
func (d *Daemon) putBack(e queue.Entry, change func(*queue.Entry)) {
	_, err := d.reader.Store.UpdateJob(e.ID, func(e *queue.Entry) error {
		if e.State == queue.Running {
			change(e)
		}
		return nil
	})
	d.Complain("put "+e.New.Package.String()+" back in the queue", err)
}
