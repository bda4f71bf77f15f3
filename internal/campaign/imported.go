package campaign

import (
	"lilygate/internal/check"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/run/chroot"
)

// Vouched returns the result of a job that need not run, since somebody who is trusted has passed it with this ledger.
func Vouched(j job.Job, summary ledger.Summary, reason string) Result {
	r := newCampaign(&chroot.Workshop{}, j, check.Unwatched{}).report
	r.Conclude(summary)
	r.Reason, r.Recipe, r.Trimmed = reason, "", false
	return Result{Report: r}
}
