package daemon

import (
	"context"
	"errors"

	"lilygate/internal/campaign"
	"lilygate/internal/campaign/prepare"
	"lilygate/internal/debian/archive"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/cluster"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// errLeftOut means that the daemon is stopping, and leaves a job in the pool for the next one.
var errLeftOut = errors.New("the job stays in the pool")

// pool is the runner that lends campaigns to workers.
type pool struct {
	*instance
	*cluster.Pool
}

func openPool(ctx context.Context, in *instance) (*pool, error) {
	architecture, err := archive.HostArchitecture(ctx)
	if err != nil {
		return nil, err
	}
	end := cluster.End{
		Cluster: *in.setup().Cluster, Version: in.version, Architecture: architecture, Blobs: in.reader.Blobs, Log: in.logger,
	}
	workers, err := cluster.NewPool(end, in.reader.Archive, in.bells.dispatch.ring)
	return &pool{instance: in, Pool: workers}, err
}

func (p *pool) room(setup *watch.Setup) queue.Room {
	campaigns, screens := p.Capacity()
	return queue.Room{Campaigns: campaigns, Screens: screens, CoresEach: setup.Room.CoresEach}
}

// run has a worker run a campaign. The loan is stored before any worker can hear of it.
func (p *pool) run(ctx context.Context, a *activity, j job.Job, priority queue.Priority) (campaign.Result, error) {
	for _, release := range j.Releases() {
		switch err := prepare.Fetch(ctx, p.reader.Archive, *release); {
		case j.Screen && errors.Is(err, archive.ErrUnavailable): // It can do without.
		case errors.Is(err, archive.ErrBadUpload):
			return campaign.GiveUp(j, err), nil
		case err != nil:
			return campaign.Result{}, err
		}
	}
	terms := cluster.Terms{Token: cluster.NewToken(), Priority: priority, Job: j, Grow: a.id == growing}
	if !terms.Grow {
		stored, err := p.reader.Blobs.PutJSON(j)
		if err == nil {
			_, err = p.reader.Store.UpdateJob(a.id, func(e *queue.Entry) error {
				e.Loan = &queue.Loan{Token: terms.Token, Job: stored}
				return nil
			})
		}
		if err != nil {
			return campaign.Result{}, err
		}
	}
	a.lend("")
	a.loan = p.Lend(ctx, terms, lender{a, p.instance, terms})
	return p.await(ctx, a, j)
}

func (p *pool) await(ctx context.Context, a *activity, j job.Job) (campaign.Result, error) {
	result, err := a.loan.Wait(ctx)
	if err != nil && ctx.Err() != nil && a.id != growing && !a.stopped.Load() {
		a.loan = nil
		return result, errLeftOut
	}
	// A worker that had a chroot already has not asked for its .debs, which the report must keep.
	if r := result.Report; r.ID != "" {
		p.reader.Archive.Keep(ctx, j.New.Suite, r.New.Environment)
		if r.Old != nil {
			p.reader.Archive.Keep(ctx, j.Old.Suite, r.Old.Environment)
		}
	}
	return result, err
}

// resume takes up a job that an earlier daemon left in the pool. One that it cannot take up is left to the
// dispatcher, as an interrupted one.
func (p *pool) resume(ctx context.Context, e queue.Entry, t *turns, v *vetter) {
	setup := p.setup()
	via, watched := setup.RouteOf(e.Route, e.Watched())
	var j job.Job
	if !watched || p.reader.Blobs.ReadJSON(e.Loan.Job, &j) != nil {
		return
	}
	a := t.newAttempt(e, via, setup)
	a.job = j
	a.lend(e.Loan.Worker)
	terms := cluster.Terms{Token: e.Loan.Token, Worker: e.Loan.Worker, Key: e.Loan.Key, Priority: e.Priority, Job: j}
	a.loan = p.Resume(terms, lender{a.activity, p.instance, terms})
	journal.Began.In(a.log).Msgf("%s: still in the pool", e.New.Package)
	t.resume(ctx, a, func(ctx context.Context) {
		result, fault := p.await(ctx, a.activity, j)
		v.conclude(ctx, a, result, fault)
	})
}
