package daemon

import (
	"context"
	"fmt"
	"slices"

	"lilygate/internal/campaign"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/watch"
)

// refer queues a job for each changed library of a package whose campaign has seen one of
// them at work. If there is none, that must not pass unseen, and the campaign is inconclusive.
func (v *vetter) refer(ctx context.Context, a *attempt, result *campaign.Result) error {
	if len(result.Referred) == 0 {
		return nil
	}
	r, via, j := a.round, a.via, a.job
	pairs, err := r.ThroughPairs(ctx, via, func(name string) bool { return name == j.Old.Package.Name }, nil)
	if err != nil {
		return err
	}
	pairs = slices.DeleteFunc(pairs, func(p job.Pair) bool { return p.Leads != nil })
	if len(pairs) == 0 {
		addFailure(&result.Report, report.Failure{
			Cause: "a dependency makes it behave differently, and none of its libraries has a new source to vet",
			Advice: fmt.Sprintf("Read the notes and the dependencies that differ. "+
				"With dependents = 0 in its watch, a retest of %s shows this as a finding.", j.New.Package.Name),
		})
		return nil
	}
	entries := make([]queue.Entry, len(pairs))
	for i, p := range pairs {
		p.Leads = result.Referred
		entries[i] = via.Entry(p, queue.Urgent, "the campaign of "+j.New.Package.String())
	}
	if _, err := v.jobs.enqueue(entries, queue.All); err != nil {
		return err
	}
	if err := v.poller.Forget(via); err != nil {
		return err
	}
	// The libraries' candidates must wait for those jobs before this report is filed.
	_, _, errs := v.poller.Pair(ctx, r.Setup, []watch.Route{via})
	return errs[0]
}
