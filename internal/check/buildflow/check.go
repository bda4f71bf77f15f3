package buildflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/debdiff"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

// maxSearched is how many changed lines are searched for those behind a deed.
const maxSearched = 500_000

// Check reports on the builds if both were made, whatever failed afterwards. gains is what their files have gained.
func Check(ctx context.Context, b check.Builds, gains []debdiff.Gain) (e check.Evidence) {
	began := time.Now()
	grave, lesser, err := newsOf(b, gains)
	e.Fail("", err)
	for _, l := range lesser[:min(len(lesser), check.MaxFindings)] {
		e.Note(report.Build, "As before, the build %s. That file has changed.", l.Does())
	}
	if len(grave) == 0 {
		return e
	}
	texts, err := b.Excerpt(ctx, b.Change.LinesOf(uncompiled(b.Change), maxSearched))
	for _, l := range grave[:min(len(grave), check.MaxFindings)] {
		finding := report.Finding{
			Kind: report.Build, Evidence: report.ByBuild, Lineage: &l,
			Syscalls: []string{}, Locations: []report.Location{}, SecondsToFind: check.SecondsSince(began),
		}
		for _, line := range Lines(l, texts) {
			finding.Locations = append(finding.Locations, report.Location{File: line.File, Line: line.Number, Zone: report.Both})
		}
		err = errors.Join(err, b.Quote(ctx, &finding))
		e.Findings = append(e.Findings, finding)
	}
	if more := len(grave) - check.MaxFindings; more > 0 {
		err = errors.Join(err, fmt.Errorf("the build has %d more findings than a report shows", more))
	}
	e.Fail("", err)
	return e
}

// CheckAlone tells what NEW's build does and an honest one need not. Without OLD's, that may be its habit.
func CheckAlone(b check.Builds) (e check.Evidence) {
	deeds, err := deedsOf(b.New)
	all, _ := News(nil, deeds)
	for _, l := range all[:min(len(all), check.MaxFindings)] {
		e.Note(report.Build, "The build %s.", l.Does())
	}
	e.Fail("", err)
	return e
}

// Reproduce looks for a finding's lineage in the builds again.
func Reproduce(b check.Builds, gains []debdiff.Gain, claimed report.Lineage) (report.Replay, error) {
	grave, _, err := newsOf(b, gains)
	i := slices.IndexFunc(grave, func(l report.Lineage) bool {
		return l.Act == claimed.Act && l.Carrier == claimed.Carrier && l.Peer == claimed.Peer
	})
	if i < 0 {
		return report.Replay{}, err
	}
	return report.Replay{Recurs: true, Lineage: &grave[i]}, nil
}

func deedsOf(s *check.Side) ([]Deed, error) {
	record, err := s.Subject().Genuine.Record.Open()
	if err != nil {
		return nil, err
	}
	return Deeds(record)
}

// newsOf returns what NEW's build did and OLD's did not, with what the files that it ended in have gained.
// With [ErrTangled], it returns what was found before the search was cut short.
func newsOf(b check.Builds, gains []debdiff.Gain) (grave, lesser []report.Lineage, _ error) {
	known, err := deedsOf(b.Old)
	if err != nil && !errors.Is(err, ErrTangled) { // Knowing less of OLD excuses less.
		return nil, nil, err
	}
	deeds, err := deedsOf(b.New)
	for i := range deeds {
		if g := slices.IndexFunc(gains, func(g debdiff.Gain) bool { return strings.HasSuffix(deeds[i].Shipped, g.Path) }); g >= 0 {
			deeds[i].Gains = gains[g].Words
		}
	}
	grave, lesser = News(known, deeds)
	return grave, lesser, err
}

// uncompiled returns the changed files that do not become code, the build system's first.
func uncompiled(c change.Change) []string {
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Ranges)), literal.BecomesCode)
	others := slices.DeleteFunc(slices.Clone(files), budget.SteersBuild)
	return append(slices.DeleteFunc(files, func(file string) bool { return !budget.SteersBuild(file) }), others...)
}
