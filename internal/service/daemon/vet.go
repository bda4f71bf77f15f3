package daemon

import (
	"context"
	"errors"
	"fmt"

	"lilygate/internal/campaign"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/pair"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/cluster"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// vetter takes a job from the start of its turn to its end.
type vetter struct {
	*instance
	jobs    *jobs
	runner  runner
	poller  *watch.Poller
	settler *settler
}

// vet runs a job that is marked as running, and leaves it settled or waiting.
func (v *vetter) vet(ctx context.Context, a *attempt) {
	e := a.entry
	var fault error
	a.job, fault = a.round.Job(ctx, a.via, e)
	if fault == nil && !a.via.OnBranch {
		var replaced bool
		replaced, fault = v.pairAgain(a)
		if replaced {
			return
		}
	}
	if e.Interruptions >= queue.MaxInterruptions {
		cause := fmt.Sprintf("its campaign was interrupted %d times", e.Interruptions)
		if e.LastFault != "" {
			cause += "; the last fault was that " + e.LastFault
		}
		v.settler.settle(a, campaign.GiveUp(a.job, errors.New(cause)), vet.Queued)
		return
	}
	var result campaign.Result
	if fault == nil {
		journal.Began.In(a.log).Msgf("%s: vetting against %s", e.New.Package, predecessor(a.job.Pair))
		result, fault = v.runner.run(ctx, a.activity, a.job, e.Priority)
	}
	v.conclude(ctx, a, result, fault)
}

// conclude settles a job by what came of its campaign, or puts it back.
func (v *vetter) conclude(ctx context.Context, a *attempt, result campaign.Result, fault error) {
	fault = errors.Join(fault, result.Passing)
	if fault == nil {
		fault = v.refer(ctx, a, &result)
	}
	lost, interrupted := errors.AsType[*cluster.LostError](fault)
	switch {
	case errors.Is(fault, errLeftOut):
	case interrupted:
		noteLoss(v.metrics, a.activity, lost)
		v.jobs.putBack(a.entry, func(e *queue.Entry) {
			e.State, e.Interruptions, e.LastFault = queue.Waiting, e.Interruptions+1, lost.Error()
		})
	case result.Report.ID == "" && (ctx.Err() != nil || errors.Is(fault, cluster.ErrGivenBack)):
		// A stop that was asked for is not held against the job.
		v.jobs.putBack(a.entry, func(e *queue.Entry) { e.State = queue.Waiting })
	case fault == nil || result.Report.Verdict == report.Suspicious:
		// A finding does not wait for a second try.
		v.settler.settle(a, result, vet.Queued)
	default:
		if result.Report.ID == "" {
			result = campaign.GiveUp(a.job, fault)
		}
		result.Passing = fault
		v.settler.retryOrSettle(a, result)
	}
}

// pairAgain replaces a job whose OLD was found suspicious while it waited. That
// OLD would reproduce its own backdoor, and so excuse it.
func (v *vetter) pairAgain(a *attempt) (bool, error) {
	e, p := a.entry, a.job.Pair
	distrusted, err := v.reader.Store.Distrusted()
	if err != nil || distrusted.LastTrusted(p.Old) == p.Old {
		return false, err
	}
	trusted, due := pair.Choose(distrusted.LastTrusted(p.Old), p.New, nil)
	if due && (p.Through == nil || trusted.Old != nil) {
		trusted.Through, trusted.Leads = p.Through, p.Leads
		again := a.via.Entry(trusted, e.Priority, e.Origin)
		again.UrgentUpload = e.UrgentUpload
		if _, err := v.jobs.enqueue([]queue.Entry{again}, queue.All); err != nil {
			return false, err
		}
	}
	v.jobs.supersede(e, p.Old.Package.Version+" is suspicious, so the last trusted version takes its place")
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
