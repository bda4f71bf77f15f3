package daemon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"lilygate/internal/campaign"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/pair"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/cluster"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/overview"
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
	if errors.Is(fault, watch.ErrRebuilt) {
		v.jobs.supersede(e, fault.Error())
		v.Complain("poll again", v.poller.Forget(a.via))
		v.settler.archives.Hasten(e.Source())
		return
	}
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
			cause += "; the last error was: " + e.LastFault
		}
		v.settler.settle(a, campaign.GiveUp(a.job, errors.New(cause)), vet.Queued)
		return
	}
	var result campaign.Result
	if fault == nil {
		if imported, found := v.importVerdict(ctx, a); found {
			v.settler.settle(a, imported, vet.Vouched)
			return
		}
		journal.Began.In(a.log).Msgf("%s: %s against %s", e.New.Package, verb(overview.DepthOf(e.IsScreen())), predecessor(a.job.Pair))
		result, fault = v.runner.run(ctx, a.activity, a.job, e.Priority)
	}
	v.conclude(ctx, a, result, fault)
}

// conclude settles a job by what came of its campaign, or puts it back.
func (v *vetter) conclude(ctx context.Context, a *attempt, result campaign.Result, fault error) {
	if fault == nil && result.Passing == nil {
		result.Passing = demandBinaries(a.job, &result.Report)
	}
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
		demandRun(a, &result.Report)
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
	// The archive has no binaries of that version to screen against.
	if due && !e.IsScreen() && (p.Through == nil || trusted.Old != nil) {
		trusted.Through, trusted.Leads = p.Through, p.Leads
		again := a.via.Entry(trusted, e.Priority, e.Origin)
		again.UrgentUpload, again.Risk = e.UrgentUpload, e.Risk
		if _, err := v.jobs.enqueue([]queue.Entry{again}, queue.All); err != nil {
			return false, err
		}
	}
	v.jobs.supersede(e, p.Old.Package.Version+" is suspicious, so the last trusted version takes its place")
	return true, nil
}

// addFailure draws a concluded report's verdict again, with a failure that only the daemon can see.
func addFailure(r *report.Report, failure report.Failure) {
	r.Failures = append(r.Failures, failure)
	r.Conclude(*r.Ledger)
}

// demandBinaries fails a screen that has read only some architectures, since the mirror did not deliver the rest. That is tried again.
func demandBinaries(j job.Job, r *report.Report) error {
	missing := slices.DeleteFunc(slices.Clone(j.Expected), func(sum digest.Digest) bool {
		return slices.ContainsFunc(r.New.Binaries, func(b source.Dependency) bool { return b.SHA256 == sum })
	})
	if len(missing) == 0 || len(r.Failures) > 0 {
		return nil
	}
	err := fmt.Errorf("the mirror did not deliver %d of the %d binary packages that it lists", len(missing), len(j.Expected))
	addFailure(r, report.Failure{Cause: err.Error(), Advice: "Fix the mirror. The job is retried automatically."})
	return err
}

// demandRun fails a campaign that ran less of the change than its watch demands.
func demandRun(a *attempt, r *report.Report) {
	if !isTooShallow(a, r) {
		return
	}
	addFailure(r, report.Failure{
		Cause: fmt.Sprintf("%.0f%% of its changed code ran, and its watch demands %.0f%%",
			math.Floor(100*ranShare(*r.Examined)), 100*a.via.MinRanShare),
		Advice: "Read the lines that did not run, and accept the release; or widen its recipe, and retest.",
	})
}

func isTooShallow(a *attempt, r *report.Report) bool {
	wouldPass := r.Verdict == report.Clean || r.Verdict == report.Unsupported
	return wouldPass && r.Depth == report.Full && r.Through == nil && a.via.MinRanShare > 0 && ranShare(*r.Examined) < a.via.MinRanShare
}

func ranShare(c ledger.Counts) float64 {
	if c.Total() == c.Inert {
		return 1
	}
	return float64(c.Ran) / float64(c.Total()-c.Inert)
}

func verb(depth report.Depth) string {
	if depth == report.Screen {
		return "screening"
	}
	return "vetting"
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
