package daemon

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"lilygate/internal/archive"
	"lilygate/internal/campaign"
	"lilygate/internal/config"
	"lilygate/internal/job"
	"lilygate/internal/journal"
	"lilygate/internal/pair"
	"lilygate/internal/queue"
	"lilygate/internal/report"
	"lilygate/internal/sandbox"
	"lilygate/internal/vet"
)

// vet runs a job that is marked as running, and leaves it settled or waiting.
func (d *Daemon) vet(ctx context.Context, via route, e queue.Entry, a *activity) {
	defer debug.FreeOSMemory()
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
	switch {
	case e.Interruptions >= queue.MaxInterruptions:
		result, fault = campaign.GiveUp(j, fmt.Errorf("its campaign was interrupted %d times", e.Interruptions)), nil
	case fault == nil:
		journal.Began.In(a.log).Msgf("%s: vetting against %s", e.New.Package, predecessor(j.Pair))
		if result, fault = d.run(ctx, j, a); fault == nil {
			fault = d.refer(ctx, r, via, j, &result)
		}
	}
	if result.Report.ID == "" && ctx.Err() != nil {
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

// run runs a campaign. Its error is a fault that may pass, with or without a result.
func (d *Daemon) run(ctx context.Context, j job.Job, a *activity) (campaign.Result, error) {
	bench, err := d.reader.Equip(ctx, a.setup.Config)
	if err != nil {
		return campaign.Result{}, err
	}
	result, err := bench.Run(ctx, j, a)
	if result.Report.Verdict == report.Inconclusive && result.Passing == nil && len(result.Old) == 0 {
		if err = bench.TryOld(ctx, j, a); ctx.Err() != nil {
			result = campaign.Result{}
		}
	}
	d.Complain("clear away a campaign's files", bench.Close())
	return result, errors.Join(err, result.Passing)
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
	event.In(a.log).Str(journal.Verdict, string(r.Verdict)).Str(journal.Report, r.ID).Msgf("%s: %s. %s", e.New.Package, r.Verdict, r.Reason)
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
	if breach, stopped := errors.AsType[*sandbox.LimitError](fault); stopped && breach.DiskFull || errors.Is(fault, syscall.ENOSPC) {
		signal(d.crowded)
	}
	if !d.serving {
		d.mu.Lock()
		d.faults = append(d.faults, fmt.Errorf("%s: %w", e.New.Package, fault))
		d.mu.Unlock()
	}
	d.putBack(e, func(e *queue.Entry) { retry.Postpone(e, cause, time.Now().UTC()) })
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
