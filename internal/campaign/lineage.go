package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check/buildflow"
	"lilygate/internal/check/debdiff"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/report"
	"lilygate/internal/run/diff"
)

// maxBuildLines is how many changed lines are searched for those behind a deed.
const maxBuildLines = 500_000

// buildNews returns what NEW's build did and OLD's did not, with what the files that it ended in have gained.
// With [buildflow.ErrTangled], it returns what was found before the search was cut short.
func (c *campaign) buildNews(gains []debdiff.Gain) (grave, lesser []report.Lineage, err error) {
	older, oldErr := c.older.subject().genuine.Record.Open()
	newer, newErr := c.newer.subject().genuine.Record.Open()
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, nil, err
	}
	known, _ := buildflow.Deeds(older) // Knowing less of OLD excuses less.
	deeds, err := buildflow.Deeds(newer)
	for i := range deeds {
		if g := slices.IndexFunc(gains, func(g debdiff.Gain) bool { return strings.HasSuffix(deeds[i].Shipped, g.Path) }); g >= 0 {
			deeds[i].Gains = gains[g].Words
		}
	}
	grave, lesser = buildflow.News(known, deeds)
	return grave, lesser, err
}

// judgeBuilds reports on the builds if both were made, whatever failed afterwards.
func (c *campaign) judgeBuilds(ctx context.Context) error {
	if !c.aims() || c.older.subject().genuine.Record == nil || c.newer.subject().genuine.Record == nil {
		return nil
	}
	began, r := time.Now(), &c.result.Report
	gains, gainsErr := c.gains(ctx)
	grave, lesser, err := c.buildNews(gains)
	if errors.Is(err, buildflow.ErrTangled) {
		c.fail("", err)
	} else if err != nil {
		return err
	}
	// A .deb that cannot be read must not hide what the build did.
	if c.fail("", gainsErr); gainsErr == nil {
		c.noteGains("", gains)
	}
	for _, l := range lesser[:min(len(lesser), maxFindings)] {
		c.remark(report.Build, "As before, the build %s. That file has changed.", l.Does())
	}
	if len(grave) == 0 {
		return nil
	}
	texts, err := diff.Excerpt(ctx, c.workshop.Sandbox, c.newer.subject().tree, c.change.LinesOf(c.buildFiles(), maxBuildLines))
	for _, l := range grave[:min(len(grave), maxFindings)] {
		finding := report.Finding{Kind: report.Build, Lineage: &l, Syscalls: []string{}, Locations: []report.Location{}, SecondsToFind: secondsSince(began)}
		for _, line := range buildflow.Lines(l, texts) {
			finding.Locations = append(finding.Locations, report.Location{File: line.File, Line: line.Number, Zone: report.Both})
		}
		err = errors.Join(err, c.quote(ctx, &finding))
		r.Findings = append(r.Findings, finding)
	}
	if more := len(grave) - maxFindings; more > 0 {
		err = errors.Join(err, fmt.Errorf("the build has %d more findings than a report shows", more))
	}
	return err
}

// buildFiles returns the changed files that are not compiled, the build system's first.
func (c *campaign) buildFiles() []string {
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(c.change.Ranges)), becomesCode)
	others := slices.DeleteFunc(slices.Clone(files), budget.SteersBuild)
	return append(slices.DeleteFunc(files, func(file string) bool { return !budget.SteersBuild(file) }), others...)
}

// reproduceBuild reads the builds again, which are made anew only if they are no longer cached.
func (c *campaign) reproduceBuild(ctx context.Context, claimed report.Lineage) (report.Replay, error) {
	if err := c.rebuildGenuine(ctx); err != nil {
		return report.Replay{}, err
	}
	gains, _ := c.gains(ctx) // A finding that needs them then does not recur.
	grave, _, err := c.buildNews(gains)
	i := slices.IndexFunc(grave, func(l report.Lineage) bool {
		return l.Act == claimed.Act && l.Carrier == claimed.Carrier && l.Peer == claimed.Peer
	})
	if i < 0 {
		return report.Replay{}, err
	}
	return report.Replay{Recurs: true, Lineage: &grave[i]}, nil
}
