package campaign

import (
	"context"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
)

// Fulfil does what the daemon orders, there or on a worker. An order to grow leaves only Old.
func Fulfil(ctx context.Context, workshop chroot.Workshop, order job.Order, watcher check.Watcher) (result Result, err error) {
	workshop.Limits.Time, workshop.Limits.Silence, workshop.Allowance = order.BuildTimeout, order.SilenceTimeout, order.ReleaseTimeout
	if order.Grow {
		result.Old, err = Grow(ctx, workshop, order.Job, watcher)
		return result, err
	}
	result, err = Run(ctx, workshop, order.Job, watcher)
	if err != nil || !needsTrial(order, result) {
		return result, err
	}
	// Breaking the build must be no way through the gate, so a moment's fuzzing shows whether OLD can be vetted.
	const moment = 10 * time.Second
	order.Duration, order.Inherited = min(order.Duration, moment), nil
	result.Old, err = Grow(ctx, workshop, order.Job, watcher)
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case check.IsTemporary(err):
		result.Passing = err
	default:
		result.Excused = err != nil && !check.IsPastLimit(err) && failsAlike(order.Pair, result.Report.Failures, err)
	}
	return result, nil
}

// needsTrial reports whether the gate's ruling hangs on whether the trusted release can be vetted.
func needsTrial(order job.Order, result Result) bool {
	r := result.Report
	switch {
	case !order.Unproven || result.Passing != nil || len(result.Old) > 0 || order.New.Package.Unreadable != "":
		return false
	case order.Through != nil:
		return len(r.Failures) > 0 && !result.BreaksUser && !result.Excused
	default:
		return r.Verdict == report.Inconclusive
	}
}

// failsAlike reports whether each failure is the trusted release's own, or the same but for NEW's name.
func failsAlike(p job.Pair, failures []report.Failure, trial error) bool {
	asOld := strings.NewReplacer(p.New.Package.String(), p.Old.Package.String(), " in "+p.New.Suite.Suite.Name, " in "+p.Old.Suite.Suite.Name)
	want := report.OneLine(trial.Error())
	return !slices.ContainsFunc(failures, func(f report.Failure) bool { return f.Cause != want && asOld.Replace(f.Cause) != want })
}
