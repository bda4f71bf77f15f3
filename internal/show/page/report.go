package page

import (
	"encoding/base64"
	"html/template"
	"slices"
	"time"

	"lilygate/internal/blob"
	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/render"
)

// maxTail is how much of the end of each log a page holds.
const maxTail = 6 << 10

// Report is one report, for someone who must decide it.
type Report struct {
	*report.Report
	Dossier *review.Dossier
	// Gate holds the rulings on the package's candidates.
	Gate []gate.Ruling
	// Listings holds those of the release's other reports.
	Listings map[string]review.Listing
	Progress Progress
	Blobs    *blob.Store
	// StateFlags are the arguments that lead a command to the report.
	StateFlags []string
	Draft      Draft
}

func (Report) file() string { return "report.html" }

// Record is what has become of the report.
func (r Report) Record() review.Record {
	return r.Dossier.Record(*r.Report, time.Now())
}

// Revision is what a decision must cite.
func (r Report) Revision() int {
	return r.Dossier.Revision(r.New.Digest)
}

// Vetting is the report as its dossier has it.
func (r Report) Vetting() review.Vetting {
	_, v, _ := r.Dossier.Find(r.ID)
	return v
}

// Finding is a finding, laid out.
type Finding struct {
	report.Finding
	Number   int
	Sentence string
	Answer   review.Status
	Excerpts []excerpt
	// Calls is all of them, and Gravest those that a reviewer should see first.
	Calls, Gravest []callRow
	Command        string
	// Waivers holds those that cover it, or one of its functions. Unwaived holds its other functions.
	Waivers  []review.Decision
	Unwaived []report.Scope
}

// Laid lays the findings out, with those first that need a decision.
func (r Report) Laid() (all []Finding) {
	release, v, _ := r.Dossier.Find(r.ID)
	record := r.Record()
	for _, i := range record.Order() {
		f := r.Findings[i]
		shown := Finding{
			Finding: f, Number: i + 1, Sentence: r.Sentence(f), Answer: record.Answer(i), Excerpts: blame(f),
			Calls: align(f.Old.Calls, f.New.Calls), Command: render.ReproduceCommand(r.ID, i+1, r.StateFlags),
			Waivers: r.Dossier.WaiversOn(release, v, v.Findings[i], time.Now()),
		}
		shown.Gravest = gravest(shown.Calls)
		for _, scope := range v.Scopes[v.Findings[i]] {
			isWaived := slices.ContainsFunc(shown.Waivers, func(w review.Decision) bool { return slices.Contains(w.Scopes, scope) })
			if !isWaived {
				shown.Unwaived = append(shown.Unwaived, scope)
			}
		}
		all = append(all, shown)
	}
	return all
}

// Annotation returns the start of the annotated change, or nil if the report has none, or no longer.
func (r Report) Annotation(alone bool) *Change {
	reader, err := OpenChange(r.Blobs, r.Report)
	if err != nil {
		return nil // The findings must show all the same. The change's own page gives the cause.
	}
	defer reader.Close()
	left := onReport
	if alone {
		left = standalone
	}
	change, err := reader.list(0, left)
	if err != nil {
		return nil
	}
	return &change
}

// ReplayNote is the command that replays a note's input.
func (r Report) ReplayNote(number int) string {
	return render.ReproduceNoteCommand(r.ID, number, r.StateFlags)
}

// Download leads to an input's bytes.
func (r Report) Download(input []byte, standalone bool) template.URL {
	if standalone {
		return template.URL("data:application/octet-stream;base64," + base64.StdEncoding.EncodeToString(input))
	}
	return template.URL(r.File(digest.Of(input)))
}

// File leads to one of the report's inputs or logs.
func (r Report) File(name digest.Digest) string {
	return "/reports/" + r.ID + "/files/" + string(name)
}

// Tail returns the last whole lines of a log, or "" if it is no longer kept.
func (r Report) Tail(name digest.Digest) string {
	return r.Blobs.Tail(name, maxTail)
}
