package campaign

import (
	"context"
	"errors"

	"lilygate/internal/check"
	"lilygate/internal/check/behavior"
	"lilygate/internal/check/buildflow"
	"lilygate/internal/check/debdiff"
	"lilygate/internal/check/force"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
)

// Reproduce looks for a finding of a job again. It makes the builds anew only if they are no longer cached.
func Reproduce(ctx context.Context, workshop chroot.Workshop, j job.Job, finding report.Finding, watcher check.Watcher) (report.Replay, error) {
	c := newCampaign(&workshop, j, watcher)
	if finding.Gain != nil || finding.Action != nil || finding.Newcomer != "" {
		return c.examineAgain(ctx, finding)
	}
	if err := c.build(ctx); err != nil {
		return report.Replay{}, err
	}
	if finding.Lineage != nil {
		var gains []debdiff.Gain
		if c.pair.Old != nil {
			gains, _ = debdiff.Gained(ctx, c.pair.Builds) // A finding that needs them then does not recur.
		}
		return buildflow.Reproduce(c.pair.Builds, gains, *finding.Lineage)
	}
	if finding.Forcing != nil {
		targets, err := behavior.TargetsOf(ctx, c.task(), finding)
		if err != nil {
			return report.Replay{}, err
		}
		return force.Reproduce(ctx, force.Task{Builds: c.pair.Builds, Targets: targets}, finding)
	}
	if finding.IsNote() {
		return behavior.ReproduceNote(ctx, c.task(), finding)
	}
	if finding.Archived {
		fetchErr := c.pair.FetchBinaries(ctx)
		archived, err := debdiff.Unpack(ctx, c.pair.New)
		if archived.Overlay == "" {
			return report.Replay{}, errors.Join(errors.New("the archive's binaries of this release are no longer to be had"), fetchErr, err)
		}
		c.shipment.Archived = archived.Overlay
	}
	return behavior.Reproduce(ctx, c.task(), finding)
}

func (c *campaign) examineAgain(ctx context.Context, claimed report.Finding) (report.Replay, error) {
	var err error
	if c.plan.Builds {
		err = errors.Join(c.build(ctx), c.pair.FetchBinaries(ctx))
	} else {
		err = c.prepareScreen(ctx)
	}
	if c.pair.New.Builder.Base.Layers == nil {
		return report.Replay{}, err
	}
	c.screen(ctx)
	if claimed.Newcomer != "" {
		c.examineNewcomers(ctx)
	} else if claimed.Action != nil {
		c.examinePackages(ctx)
	}
	for _, f := range c.Findings {
		if f.Fingerprint() == claimed.Fingerprint() {
			return report.Replay{Recurs: true, Lineage: f.Lineage, Gain: f.Gain, Action: f.Action}, nil
		}
	}
	if len(c.Failures) > 0 {
		err = errors.Join(err, errors.New(c.Failures[0].Cause))
	}
	return report.Replay{}, err
}
