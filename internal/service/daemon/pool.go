package daemon

import (
	"context"
	"errors"

	"lilygate/internal/campaign"
	"lilygate/internal/debian/archive"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/cluster"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// errLeftOut means that the daemon is stopping, and leaves a job in the pool for the next one.
var errLeftOut = errors.New("the job stays in the pool")

func (d *Daemon) openPool(ctx context.Context, setup *watch.Setup) error {
	if setup.Cluster == nil {
		return nil
	}
	architecture, err := archive.HostArchitecture(ctx)
	if err == nil {
		end := cluster.End{Cluster: *setup.Cluster, Version: d.version, Architecture: architecture, Blobs: d.reader.Blobs, Log: d.logger}
		d.pool, err = cluster.NewPool(end, d.reader.Archive, d.wake)
	}
	return err
}

// servePool takes up the jobs that an earlier daemon left in the pool, and only then answers the workers.
// Campaigns must run in the context that it returns, which stop ends.
func (d *Daemon) servePool(ctx context.Context) (_ context.Context, stop func(), err error) {
	if d.pool == nil {
		return ctx, func() {}, nil
	}
	lent, err := d.reader.Store.Lent()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	for _, e := range lent {
		d.resume(ctx, e)
	}
	stopServing := d.pool.Serve(ctx)
	return ctx, func() {
		cancel()
		d.campaigns.Wait()
		stopServing()
	}, nil
}

// resume leaves a job that it cannot take up to the dispatcher, as an interrupted one.
func (d *Daemon) resume(ctx context.Context, e queue.Entry) {
	r := d.newRound()
	via, watched := r.RouteOf(e.Route, e.Watched())
	var j job.Job
	if !watched || d.reader.Blobs.ReadJSON(e.Loan.Job, &j) != nil {
		return
	}
	a := d.activityOf(e, via, r.Setup)
	a.lend(e.Loan.Worker)
	terms := cluster.Terms{Token: e.Loan.Token, Worker: e.Loan.Worker, Key: e.Loan.Key, Priority: e.Priority, Job: j}
	a.loan = d.pool.Resume(terms, lender{a, d, terms})
	journal.Began.In(a.log).Msgf("%s: still in the pool", e.New.Package)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tried[e.ID] = true
	d.launch(ctx, a, func(ctx context.Context, a *activity) {
		result, fault := d.await(ctx, a, j)
		d.conclude(ctx, r, via, e, a, j, result, fault)
	})
}

// lend has a worker run a campaign. The loan is stored before any worker can hear of it.
func (d *Daemon) lend(ctx context.Context, a *activity, j job.Job, priority queue.Priority) (campaign.Result, error) {
	for _, release := range j.Releases() {
		switch err := campaign.Fetch(ctx, d.reader.Archive, *release); {
		case errors.Is(err, archive.ErrBadUpload):
			return campaign.GiveUp(j, err), nil
		case err != nil:
			return campaign.Result{}, err
		}
	}
	terms := cluster.Terms{Token: cluster.NewToken(), Priority: priority, Job: j, Grow: a.job == growing}
	if !terms.Grow {
		stored, err := d.reader.Blobs.PutJSON(j)
		if err == nil {
			_, err = d.reader.Store.UpdateJob(a.job, func(e *queue.Entry) error {
				e.Loan = &queue.Loan{Token: terms.Token, Job: stored}
				return nil
			})
		}
		if err != nil {
			return campaign.Result{}, err
		}
	}
	a.lend("")
	a.loan = d.pool.Lend(ctx, terms, lender{a, d, terms})
	return d.await(ctx, a, j)
}

func (d *Daemon) await(ctx context.Context, a *activity, j job.Job) (campaign.Result, error) {
	result, err := a.loan.Wait(ctx)
	if err != nil && ctx.Err() != nil && a.job != growing && !a.stopped.Load() {
		a.loan = nil
		return result, errLeftOut
	}
	// A worker that had a chroot already has not asked for its .debs, which the report must keep.
	if r := result.Report; r.ID != "" {
		if d.reader.Archive.Keep(ctx, j.New.Suite, r.New.Environment); r.Old != nil {
			d.reader.Archive.Keep(ctx, j.Old.Suite, r.Old.Environment)
		}
	}
	return result, err
}

// lender implements [cluster.Lender].
type lender struct {
	*activity
	daemon *Daemon
	terms  cluster.Terms
}

func (l lender) Order() (job.Order, error) {
	return l.daemon.order(l.activity, l.terms.Job)
}

func (l lender) Taken(worker, key string) error {
	err := l.update(func(e *queue.Entry) error {
		e.Loan.Worker, e.Loan.Key = worker, key
		return nil
	})
	if err == nil {
		l.lend(worker)
	}
	return err
}

// Lost ends the loan at the last interruption, which [Daemon.conclude] then counts.
func (l lender) Lost(cause *cluster.LostError) error {
	l.lend("")
	err := l.update(func(e *queue.Entry) error {
		if e.Interruptions+1 >= queue.MaxInterruptions {
			return cause
		}
		e.Loan.Worker, e.Interruptions = "", e.Interruptions+1
		return nil
	})
	if err != nil || l.terms.Grow {
		return cause
	}
	l.daemon.lost(l.activity, cause)
	return nil
}

func (l lender) update(change func(*queue.Entry) error) error {
	if l.terms.Grow {
		return nil
	}
	_, err := l.daemon.reader.Store.UpdateJob(l.job, func(e *queue.Entry) error {
		if e.Loan == nil || e.Loan.Token != l.terms.Token {
			return errWithdrawn
		}
		return change(e)
	})
	return err
}

func (d *Daemon) lost(a *activity, cause *cluster.LostError) {
	journal.PoolFault.In(a.log).Str(journal.Worker, cause.Worker).Msgf("%s: %s", a.pkg, cause)
	d.metrics.losses.Inc()
}
