package campaign

import (
	"cmp"
	"context"
	"fmt"

	"lilygate/internal/check/screen"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
)

// maxNewcomers is how many sources a release may bring into the archive with it.
const maxNewcomers = 100

// examineNewcomers examines each dependency that is new to the package and new to the archive, and those that it brings in turn.
// No watch need cover them, and each is held only for what no honest package needs.
func (c *campaign) examineNewcomers(ctx context.Context) {
	if !c.plan.Static || c.job.Old == nil || c.job.Through != nil || c.job.New.Package.Commit != nil {
		return
	}
	// One that the archive has not built goes into nothing, unless this release could be built with it.
	isBuilt := c.pair.New.Genuine.Layer != ""
	seen, needed := map[string]bool{}, c.pair.NewRelations(c.screened.OldNeeds, c.screened.NewNeeds)
	for len(needed) > 0 && ctx.Err() == nil {
		releases, err := c.pair.Newcomers(ctx, needed, isBuilt)
		c.Fail("", err)
		needed = nil
		for _, release := range releases {
			if seen[release.Package.Name] {
				continue
			}
			if len(seen) == maxNewcomers {
				c.Fail("", fmt.Errorf("it brings more than the limit of %d new sources into the archive", maxNewcomers))
				return
			}
			seen[release.Package.Name] = true
			needed = append(needed, c.examineNewcomer(ctx, release)...)
		}
	}
}

// examineNewcomer returns what it needs in turn.
func (c *campaign) examineNewcomer(ctx context.Context, release job.Release) []string {
	settings := job.Settings{Mode: job.Default, Screen: release.Debs != nil, Cores: c.job.Cores}
	workshop := *c.pair.Workshop
	other := newCampaign(&workshop, job.Job{Pair: job.Pair{New: release}, Settings: settings}, c.pair.Watcher)
	workshop.Announce = c.pair.Workshop.Announce // Its builds count against this release's time.
	if other.plan.Builds {
		other.examine(ctx)
	} else {
		other.screenOnly(ctx)
	}
	name := release.Package.String()
	c.Note(report.Ships, "The dependency %s is new to the package and to the archive, and was examined with it.", name)
	for _, f := range screen.WithoutProved(other.Findings) {
		f.Newcomer, f.Locations, f.Diff = name, []report.Location{}, nil
		c.Findings = append(c.Findings, f)
	}
	for _, f := range other.Failures {
		f.Cause = "its new dependency " + name + ": " + f.Cause
		c.Failures = append(c.Failures, f)
	}
	c.screened.Changed, c.Rows.Files = append(c.screened.Changed, other.screened.Changed...), append(c.Rows.Files, other.Rows.Files...)
	c.Temporary = cmp.Or(c.Temporary, other.Temporary)
	return other.pair.NewRelations(nil, other.screened.NewNeeds)
}
