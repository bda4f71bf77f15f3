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

// maxSearched is how many changed lines are searched for those behind an action.
const maxSearched = 500_000

// Check reports on the builds if both were made, whatever failed afterwards. gains is what their files have gained.
// With no OLD, it holds only what no honest package needs.
func Check(ctx context.Context, b check.Builds, gains []debdiff.Gain) (e check.Evidence) {
	began := time.Now()
	grave, lesser, err := newsOf(b, gains)
	e.Fail("", err)
	note(&e, lesser)
	if len(grave) == 0 {
		return e
	}
	shown := grave[:min(len(grave), check.MaxFindings)]
	texts, err := b.Excerpt(ctx, b.Change.LinesOf(searched(b.Change, shown), maxSearched))
	for _, d := range shown {
		finding := report.Finding{
			Kind: report.Build, Evidence: report.ByBuild, Lineage: &d.Lineage,
			Syscalls: []string{}, Locations: []report.Location{}, SecondsToFind: check.SecondsSince(began),
		}
		for _, line := range Lines(d, texts) {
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

// Audit only tells what NEW's build does and an honest one need not.
func Audit(b check.Builds) (e check.Evidence) {
	grave, lesser, err := newsOf(b, nil)
	note(&e, append(grave, lesser...))
	e.Fail("", err)
	return e
}

func note(e *check.Evidence, actions []Action) {
	for _, d := range actions[:min(len(actions), check.MaxFindings)] {
		if d.Changed {
			e.Note(report.Build, "As before, the build %s. That file has changed.", d.Does())
		} else {
			e.Note(report.Build, "The build %s.", d.Does())
		}
	}
}

// Reproduce looks for a finding's lineage in the builds again.
func Reproduce(b check.Builds, gains []debdiff.Gain, claimed report.Lineage) (report.Replay, error) {
	grave, _, err := newsOf(b, gains)
	i := slices.IndexFunc(grave, func(l Action) bool {
		return l.Act == claimed.Act && l.Carrier == claimed.Carrier && l.Peer == claimed.Peer
	})
	if i < 0 {
		return report.Replay{}, err
	}
	return report.Replay{Recurs: true, Lineage: &grave[i].Lineage}, nil
}

func actionsOf(s *check.Side) ([]Action, error) {
	record, err := s.Subject().Genuine.Record.Open()
	if err != nil {
		return nil, err
	}
	return Actions(record)
}

// newsOf returns what NEW's build did and OLD's did not, with what the files that it ended in have gained.
// With [ErrTangled], it returns what was found before the search was cut short.
func newsOf(b check.Builds, gains []debdiff.Gain) (grave, lesser []Action, _ error) {
	if b.Old == nil {
		actions, err := actionsOf(b.New)
		grave, lesser = Alone(actions)
		return grave, lesser, err
	}
	known, err := actionsOf(b.Old)
	if err != nil && !errors.Is(err, ErrTangled) { // Knowing less of OLD excuses less.
		return nil, nil, err
	}
	actions, err := actionsOf(b.New)
	for i := range actions {
		if g := slices.IndexFunc(gains, func(g debdiff.Gain) bool { return strings.HasSuffix(actions[i].Shipped, g.Path) }); g >= 0 {
			actions[i].Gains = gains[g].Words
		}
	}
	grave, lesser = News(known, actions)
	return grave, lesser, err
}

// searched returns the files that may hold some actions' lines: their authors, and the
// changed files that do not become code, the build system's first.
func searched(c change.Change, actions []Action) []string {
	var authors []string
	for _, d := range actions {
		authors = append(authors, d.Authors...)
	}
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Ranges)), literal.BecomesCode)
	others := slices.DeleteFunc(slices.Clone(files), budget.SteersBuild)
	steering := slices.DeleteFunc(files, func(file string) bool { return !budget.SteersBuild(file) })
	return slices.Concat(slices.Compact(slices.Sorted(slices.Values(authors))), steering, others)
}
