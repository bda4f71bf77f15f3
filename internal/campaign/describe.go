package campaign

import (
	"context"
	"maps"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/check/behavior"
	"lilygate/internal/model/change"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/manifest"
)

const (
	// maxNeverRan is how many of the lines that never ran a report names, and
	// maxNeverRanShown how many of those it keeps the text of.
	maxNeverRan      = 20_000
	maxNeverRanShown = 1500
	neverRanContext  = 2
	// maxUnrun is how many of the files that changed and were not run a report names.
	maxUnrun = 200
)

// describeJob starts a job's report.
func describeJob(j job.Job) report.Report {
	r := report.New(j.New.Package.Name, describe(j.New))
	r.Mode = string(j.Mode)
	if j.Selective {
		r.Mode = string(job.Selective)
	}
	if j.Screen {
		r.Depth = report.Screen
	}
	if j.Old != nil {
		r.Old = new(describe(*j.Old))
	}
	if j.Through != nil {
		r.Through = &report.User{Source: j.Through.Package.Name, Version: j.Through.Package.Version}
	}
	if j.Recipe.Origin != recipe.Found {
		r.Recipe, r.Trimmed = j.Recipe.Source, j.Recipe.Script != nil
	}
	return r
}

func describe(r job.Release) report.Release {
	described := report.Release{Version: r.Package.Version, Suite: r.Home().Suite.Name, Digest: r.Package.Digest()}
	if r.Package.Commit != nil {
		described.Commit = r.Package.Commit.ID
	}
	return described
}

// describeChange says how much of the change ran, and which lines did not.
// After a failure that left it unknown which lines are executable, those are all that changed.
func describeChange(ctx context.Context, b check.Builds, ran behavior.Outcome, failed bool) *report.Change {
	described := &report.Change{Files: b.Change.Files, Lines: b.Change.Lines, CodeLines: len(ran.Code), CodeLinesCovered: len(ran.Covered)}
	lines := slices.DeleteFunc(slices.SortedFunc(maps.Keys(ran.Code), change.Line.Compare), func(l change.Line) bool { return ran.Covered[l] })
	if failed && len(ran.Code) == 0 {
		lines = b.Change.LinesOf(slices.Sorted(maps.Keys(b.Change.Ranges)), maxNeverRan)
	}
	if len(lines) == 0 {
		return described
	}
	lines = lines[:min(len(lines), maxNeverRan)]
	for i, line := range lines {
		if i == 0 || line.File != lines[i-1].File {
			described.NeverRan = append(described.NeverRan, report.Lines{File: line.File})
		}
		described.NeverRan[len(described.NeverRan)-1].Add(line.Number)
	}
	// The verdict does not hang on the text: without it, a page gives the numbers.
	hunks, _ := diff.Hunks(ctx, b.Workshop.Sandbox, b.Trees(), lines[:min(len(lines), maxNeverRanShown)], neverRanContext)
	if len(hunks) > 0 {
		described.NeverRanDiff, _ = b.Workshop.Blobs.PutJSON(hunks)
	}
	return described
}

// listUnrun names the changed files that no target used.
func listUnrun(summary *report.Shipped, differences []manifest.Difference, used map[manifest.Name]bool) {
	var unrun []report.ShippedFile
	for _, d := range differences {
		if !used[d.Name] {
			unrun = append(unrun, report.ShippedFile{Package: d.Package, Path: d.Path, Change: string(d.How), ELF: d.ELF, Control: d.IsControl()})
		}
	}
	// What can run comes first, so that a flood of other files cannot push it off the list.
	rank := func(f report.ShippedFile) int { return slices.Index([]bool{f.ELF, f.Control, true}, true) }
	slices.SortStableFunc(unrun, func(a, b report.ShippedFile) int { return rank(a) - rank(b) })
	summary.Unrun, summary.UnrunCount = unrun[:min(len(unrun), maxUnrun)], len(unrun)
}
