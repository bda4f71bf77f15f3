package campaign

import (
	"context"
	"time"

	"lilygate/internal/chroot"
	"lilygate/internal/job"
	"lilygate/internal/report"
)

// Fulfil does what the daemon orders, there or on a worker. An order to grow leaves only Old.
func Fulfil(ctx context.Context, workshop chroot.Workshop, order job.Order, watcher Watcher) (result Result, err error) {
	workshop.Limits.Time, workshop.Limits.Silence = order.BuildTimeout, order.SilenceTimeout
	if order.Grow {
		result.Old, err = Grow(ctx, workshop, order.Job, watcher)
		return result, err
	}
	result, err = Run(ctx, workshop, order.Job, watcher)
	if !order.Unproven || result.Report.Verdict != report.Inconclusive || result.Passing != nil || len(result.Old) > 0 {
		return result, err
	}
	// Breaking the build must be no way through the gate, so a moment's fuzzing shows whether OLD can be vetted.
	const moment = 10 * time.Second
	order.Duration, order.Inherited = min(order.Duration, moment), nil
	if result.Old, err = Grow(ctx, workshop, order.Job, watcher); ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	} else if isPassing(err) {
		result.Passing = err
	}
	return result, nil
}
