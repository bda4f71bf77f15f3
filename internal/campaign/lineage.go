package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lilygate/internal/budget"
	"lilygate/internal/change"
	"lilygate/internal/lineage"
	"lilygate/internal/report"
)

// maxBuildLines is how many changed lines are searched for those behind a deed.
const maxBuildLines = 500_000

// buildNews returns what NEW's build did and OLD's did not.
func (c *campaign) buildNews() (grave, lesser []report.Lineage, err error) {
	older, oldErr := c.older.subject().genuine.Record.Open()
	newer, newErr := c.newer.subject().genuine.Record.Open()
	grave, lesser = lineage.News(lineage.Deeds(older), lineage.Deeds(newer))
	return grave, lesser, errors.Join(oldErr, newErr)
}

// judgeBuilds reports on the builds if both were made, whatever failed afterwards.
func (c *campaign) judgeBuilds(ctx context.Context) error {
	if !c.aims() || c.older.subject().genuine.Record == nil || c.newer.subject().genuine.Record == nil {
		return nil
	}
	began, r := time.Now(), &c.result.Report
	grave, lesser, err := c.buildNews()
	if err != nil {
		return err
	}
	for _, l := range lesser[:min(len(lesser), maxFindings)] {
		r.Notes = append(r.Notes, report.Note{Kind: report.Build, Text: fmt.Sprintf("As before, the build %s. That file has changed.", l.Does())})
	}
	if len(grave) == 0 {
		return nil
	}
	texts, err := change.Excerpt(ctx, c.workshop.Sandbox, c.newer.subject().tree, c.change.LinesOf(c.buildFiles(), maxBuildLines))
	for _, l := range grave[:min(len(grave), maxFindings)] {
		finding := report.Finding{Kind: report.Build, Lineage: &l, Syscalls: []string{}, Locations: []report.Location{}, SecondsToFind: secondsSince(began)}
		for _, line := range lineage.Lines(l, texts) {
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
	grave, _, err := c.buildNews()
	i := slices.IndexFunc(grave, func(l report.Lineage) bool {
		return l.Act == claimed.Act && l.Carrier == claimed.Carrier && l.Peer == claimed.Peer
	})
	if i < 0 {
		return report.Replay{}, err
	}
	return report.Replay{Recurs: true, Lineage: &grave[i]}, err
}
