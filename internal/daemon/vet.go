package daemon

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"lilygate/internal/archive"
	"lilygate/internal/campaign"
	"lilygate/internal/cluster"
	"lilygate/internal/config"
	"lilygate/internal/job"
	"lilygate/internal/journal"
	"lilygate/internal/pair"
	"lilygate/internal/queue"
	"lilygate/internal/report"
	"lilygate/internal/vet"
)

// vet runs a job that is marked as running, and leaves it settled or waiting.
func (d *Daemon) vet(ctx context.Context, via route, e queue.Entry, a *activity) {
	r := d.newRound()
	r.Setup = a.setup
	j, fault := r.job(ctx, via, e)
	if fault == nil && !via.onBranch {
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
		d.settle(e, a, j, campaign.GiveUp(j, errors.New(cause)))
		return
	}
	if fault == nil {
		journal.Began.In(a.log).Msgf("%s: vetting against %s", e.New.Package, predecessor(j.Pair))
		result, fault = d.run(ctx, a, j, e.Priority)
	}
	d.conclude(ctx, r, via, e, a, j, result, fault)
}

// conclude settles a job by what came of its campaign, or puts it back.
func (d *Daemon) conclude(ctx context.Context, r *round, via route, e queue.Entry, a *activity, j job.Job, result campaign.Result, fault error) {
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
	if fault != nil && result.Report.Verdict != report.Suspicious {
		if !r.Retry.Lasting(e, time.Now()) {
			d.postpone(e, a, fault)
			return
		}
		if result.Passing = fault; result.Report.ID == "" {
			result = campaign.GiveUp(j, fault)
		}
	}
	d.settle(e, a, j, result)
}

// pairAgain replaces a job whose OLD was found suspicious while it waited. That
// OLD would reproduce its own backdoor, and so excuse it.
func (d *Daemon) pairAgain(via route, e queue.Entry, p job.Pair) (bool, error) {
	distrusted, err := d.reader.Store.Distrusted()
	if err != nil || distrusted.LastTrusted(p.Old) == p.Old {
		return false, err
	}
	if trusted, due := pair.Choose(distrusted.LastTrusted(p.Old), p.New, nil); due && (p.Through == nil || trusted.Old != nil) {
		trusted.Through, trusted.Leads = p.Through, p.Leads
		again := via.entry(trusted, e.Priority, e.Origin)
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

// job fills a queue's entry in with the suites as they are now. Even with an
// error, the job is whole enough to be reported on.
func (r *round) job(ctx context.Context, via route, e queue.Entry) (job.Job, error) {
	var errs []error
	release := func(side queue.Side) job.Release {
		snapshot, err := r.snapshot(ctx, side.Suite)
		if errs = append(errs, err); err != nil {
			snapshot = &archive.Snapshot{Suite: archive.Suite{Name: r.Suites[side.Suite].Dist}}
		}
		return job.Release{Package: side.Package, Suite: snapshot, Depth: side.Depth, Tarball: r.tarball(side.Suite)}
	}
	j := job.Job{Pair: job.Pair{New: release(e.New)}, Settings: via.settings(r.Setup, e)}
	if e.Old != nil {
		j.Old = new(release(*e.Old))
	}
	switch {
	case e.Through != nil:
		j.Through, j.Leads = new(release(*e.Through)), e.Leads
	case via.onBranch:
		errs = append(errs, r.rebase(via, &j))
	case e.Old != nil:
		errs = append(errs, r.recall(j.Old, r.Suites[e.Old.Suite]))
	}
	j.Recipe = vet.RecipeFor(r.Book, j.Pair)
	return j, errors.Join(errs...)
}

// recall tells an OLD where to find the dependencies that it shipped with.
func (r *round) recall(older *job.Release, suite config.Suite) (err error) {
	if suite.Buildinfo != "" {
		older.History = &archive.History{Buildinfo: suite.Buildinfo, Snapshot: suite.Snapshot}
	}
	older.Kept, err = r.reader.Store.Kept(older.Package)
	return err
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
	defer debug.FreeOSMemory()
	order, err := d.order(a, j)
	if err != nil {
		return campaign.Result{}, err
	}
	workshop, err := vet.Workshop(ctx, &d.reader.Cache, d.reader.Archive, a.setup.Config)
	if err != nil {
		return campaign.Result{}, err
	}
	defer func() { d.Complain("clear away a campaign's files", workshop.Sandbox.Close()) }()
	return campaign.Fulfil(ctx, workshop, order, a)
}

// settle files the report.
func (d *Daemon) settle(e queue.Entry, a *activity, j job.Job, result campaign.Result) {
	if err := d.reader.File(j, result, true); err != nil {
		d.postpone(e, a, fmt.Errorf("store the report: %w", err))
		return
	}
	d.mu.Lock()
	delete(d.tried, e.ID)
	d.mu.Unlock()
	r := result.Report
	if r.Verdict == report.Suspicious {
		d.archives.hasten(r.Source) // It may have been some other pair's OLD.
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
