package campaign

import (
	"context"
	"maps"
	"path"
	"slices"

	"lilygate/internal/lang/literal"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/diff"
)

const (
	// maxNeverRan is how many of the lines that never ran a report names, and
	// maxNeverRanShown how many of those it keeps the text of.
	maxNeverRan      = 20_000
	maxNeverRanShown = 1500
	neverRanContext  = 2
)

// describeChange says how much of the change ran, and which lines did not.
func (c *campaign) describeChange(ctx context.Context) *report.Change {
	described := &report.Change{Files: c.change.Files, Lines: c.change.Lines, CodeLines: len(c.code), CodeLinesCovered: len(c.covered)}
	// A trimmed build may leave out all that changed, and so may the packages that a recipe installs. A commit is then unchanged, and does not get here.
	if c.job.Recipe.Script != nil && !c.comparesCommits() || c.changesUninstalledCode() {
		described.Uncompiled = len(c.code) == 0 && slices.ContainsFunc(slices.Collect(maps.Keys(c.change.Ranges)), becomesCode)
	}
	lines := c.neverRan()
	for i, line := range lines {
		if i == 0 || line.File != lines[i-1].File {
			described.NeverRan = append(described.NeverRan, report.Lines{File: line.File})
		}
		described.NeverRan[len(described.NeverRan)-1].Add(line.Number)
	}
	// The verdict does not hang on the text: without it, a page gives the numbers.
	hunks, _ := diff.Hunks(ctx, c.workshop.Sandbox, c.trees(), lines[:min(len(lines), maxNeverRanShown)], neverRanContext)
	if len(hunks) > 0 {
		described.NeverRanDiff, _ = c.workshop.Blobs.PutJSON(hunks)
	}
	return described
}

func becomesCode(file string) bool {
	return literal.IsSource(file) || literal.IsHeader(file) || slices.Contains([]string{".inc", ".inl", ".y", ".l", ".re", ".s", ".S"}, path.Ext(file))
}

// neverRan returns the first of those lines, in order. After a failure that
// left it unknown which lines became code, they are all that changed.
func (c *campaign) neverRan() (lines []change.Line) {
	if len(c.code) > 0 || len(c.result.Report.Failures) == 0 {
		lines = slices.DeleteFunc(slices.Collect(maps.Keys(c.code)), func(l change.Line) bool { return c.covered[l] })
		slices.SortFunc(lines, change.Line.Compare)
		return lines[:min(len(lines), maxNeverRan)]
	}
	return c.change.LinesOf(slices.Sorted(maps.Keys(c.change.Ranges)), maxNeverRan)
}
