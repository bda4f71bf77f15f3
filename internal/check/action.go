package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

// maxSearched is how many changed lines are searched for an action's.
const maxSearched = 500_000

// Report adds a finding for each of the first actions, with the lines of the source that its own line came from.
func (e *Evidence) Report(ctx context.Context, b Builds, kind report.Kind, known report.Evidence, actions []report.Action, began time.Time) {
	if len(actions) == 0 {
		return
	}
	var texts map[change.Line]string
	var err error
	if b.Compared {
		texts, err = b.Excerpt(ctx, b.Change.LinesOf(slices.Sorted(maps.Keys(b.Change.Ranges)), maxSearched))
	}
	for _, action := range actions[:min(len(actions), MaxFindings)] {
		finding := action.Finding(kind, known)
		finding.SecondsToFind = SecondsSince(began)
		if line, found := blame(action, texts); found {
			finding.Locations = []report.Location{{File: line.File, Line: line.Number, Zone: report.Both}}
			err = errors.Join(err, b.Quote(ctx, &finding))
		}
		e.Findings = append(e.Findings, finding)
	}
	e.NoteFailure("", "The search for a finding's lines", err)
	if more := len(actions) - MaxFindings; more > 0 {
		e.Fail("", fmt.Errorf("there are %d more findings of the kind %s than a report shows", more, kind))
	}
}

// blame prefers a caller's line that has changed to a line of the action's own that has not.
func blame(a report.Action, texts map[change.Line]string) (change.Line, bool) {
	isExact := func(a report.Action, line change.Line) bool {
		return strings.TrimSpace(texts[line]) == strings.TrimSpace(a.Text)
	}
	own, found := origin(a, texts)
	if a.Caller != nil && !isExact(a, own) {
		if line, found := origin(*a.Caller, texts); found && isExact(*a.Caller, line) {
			return line, true
		}
	}
	return own, found
}

// origin returns the changed line that reads as an action's does, by preference in a file of a like name.
// With no such line, it is the first that changed in such a file.
func origin(a report.Action, texts map[change.Line]string) (best change.Line, found bool) {
	text, base, bestScore := strings.TrimSpace(a.Text), path.Base(a.Path), 0
	for _, line := range slices.SortedFunc(maps.Keys(texts), change.Line.Compare) {
		score := 0
		if text != "" && strings.TrimSpace(texts[line]) == text {
			score += 4
		}
		if name := strings.TrimSuffix(path.Base(line.File), ".in"); name == base || strings.HasSuffix(name, "."+base) {
			score += 2
		}
		if score > 0 && line.Number == a.Line {
			score++
		}
		if score > bestScore {
			best, bestScore = line, score
		}
	}
	return best, bestScore > 0
}
