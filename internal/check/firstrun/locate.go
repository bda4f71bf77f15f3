package firstrun

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
	"lilygate/internal/run/sandbox"
)

const (
	// maxLocating is how long the search for lines may take. A finding stands without them.
	maxLocating = 5 * time.Minute
	// maxLineLength is as much of a line as a finding shows.
	maxLineLength = 400
)

// report makes findings of what is held.
func (t *trial) report(ctx context.Context, held []sighting, began time.Time) {
	if len(held) == 0 {
		return
	}
	t.NoteFailure("", "The search for a finding's lines", t.locate(ctx, held))
	t.file(ctx, report.FirstRun, report.ByInput, held, began)
}

func (t *trial) file(ctx context.Context, kind report.Kind, known report.Evidence, held []sighting, began time.Time) {
	if len(held) == 0 {
		return
	}
	actions := actionsOf(held, t.newer.owners())
	proofs := make([]report.Action, len(actions))
	for i, a := range actions {
		proofs[i] = a.Action
	}
	shown := proofs[:min(len(proofs), check.MaxFindings)]
	if quoted, err := quoter.Call(ctx, t.Workshop.Sandbox, withDebs(t.New), shown); err == nil {
		copy(proofs, quoted)
	}
	first := len(t.Findings)
	t.Report(ctx, t.Builds, kind, known, proofs, began)
	for i := range t.Findings[first:] {
		t.locateInSource(ctx, &t.Findings[first+i], actions[i].at.Source)
	}
}

// locate runs the probes of the first sightings once more, each alone, and gives them their places.
func (t *trial) locate(ctx context.Context, held []sighting) error {
	ctx, cancel := context.WithTimeout(ctx, maxLocating)
	defer cancel()
	o := t.marking()
	again := map[string]outcome{}
	for i, seen := range held {
		key := fmt.Sprint(seen.Probe)
		if _, ran := again[key]; !ran && len(again) < check.MaxFindings {
			var err error
			if o.Probes = []probe{seen.Probe}; seen.Probe.Occasion == onTest {
				again[key], err = t.newer.runOn(ctx, t.testing, o)
			} else {
				again[key], err = t.newer.run(ctx, o)
			}
			if err != nil {
				return err
			}
		}
		held[i].At = placeOf(seen, again[key].Sightings)
	}
	return nil
}

// marking returns an order under which the lines of the changed files are marked as they run.
func (t *trial) marking() order {
	o := order{Locate: true, Changed: map[string]string{}, Source: change.Change{Tree: t.Change.Tree}}
	for _, e := range t.newer.Files {
		if name := usrmerge.Path(e.Path); t.changed[name] && e.Digest != "" {
			o.Changed[name], o.Changed[e.Path] = e.Path, e.Path
		}
	}
	return o
}

// placeOf returns nil unless the same act was seen again.
func placeOf(seen sighting, again []sighting) *place {
	if i := slices.IndexFunc(again, func(s sighting) bool { return s.Act.Does == seen.Act.Does }); i >= 0 {
		return again[i].At
	}
	return nil
}

// locateInSource shows the innermost line of a backtrace through machine code, or the innermost that has changed.
func (t *trial) locateInSource(ctx context.Context, f *report.Finding, stack []change.Line) {
	if len(stack) == 0 {
		return
	}
	line := stack[max(0, slices.IndexFunc(stack, func(l change.Line) bool {
		_, changed := t.Change.Hunk(l.File, l.Number)
		return changed
	}))]
	f.Locations = []report.Location{{File: line.File, Line: line.Number, Zone: report.Both}}
	t.NoteFailure("", "The search for a finding's lines", t.Quote(ctx, f))
}

// quoter gives actions the text of their lines, as the .debs have it.
var quoter = sandbox.Jailed("quote", func(actions []report.Action) ([]report.Action, error) {
	contents := map[digest.Digest][]byte{}
	files, err := manifest.Walk(debsDir, func(e manifest.Entry, data []byte) {
		if slices.ContainsFunc(actions, func(a report.Action) bool { return a.Path == e.Path && a.Line > 0 }) {
			contents[e.Digest] = data
		}
	})
	for i, a := range actions {
		if at := slices.IndexFunc(files, func(e manifest.Entry) bool { return e.Package == a.Package && e.Path == a.Path }); at >= 0 {
			actions[i].Text = lineOf(contents[files[at].Digest], a.Line)
		}
	}
	return actions, err
})

func lineOf(text []byte, number int) string {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return fmt.Sprintf("%.*s", maxLineLength, bytes.TrimRight(line, "\r\n"))
		}
	}
	return ""
}
