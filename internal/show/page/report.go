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
	Gate  []gate.Ruling
	Blobs *blob.Store
	// StateFlags are the arguments that lead a command to the report.
	StateFlags []string
	Draft      Draft
}

func (Report) file() string { return "report.html" }

// Record is what has become of the report.
func (r Report) Record() review.Record {
	return r.Dossier.Record(*r.Report)
}

// Revision is what a decision must cite.
func (r Report) Revision() int {
	return r.Dossier.Revision(r.New.Digest)
}

// Rulings holds those on the report's release.
func (r Report) Rulings() []gate.Ruling {
	return slices.DeleteFunc(slices.Clone(r.Gate), func(ruling gate.Ruling) bool { return ruling.Release != r.New.Digest })
}

// Vetting is the report as its dossier has it.
func (r Report) Vetting() review.Vetting {
	_, v, _ := r.Dossier.Find(r.ID)
	return v
}

// Others returns the other reports on the same release.
func (r Report) Others() []review.Vetting {
	return slices.DeleteFunc(slices.Clone(r.Dossier.Release(r.New.Digest).Vettings), func(v review.Vetting) bool { return v.Report == r.ID })
}

// Finding is a finding, laid out.
type Finding struct {
	report.Finding
	Number   int
	Sentence string
	Excerpts []excerpt
	// Calls is all of them, and Gravest those that a reviewer should see first.
	Calls, Gravest []callRow
	Command        string
	// Waiver is nil unless one covers it.
	Waiver *review.Decision
}

// Laid lays the findings out, with the waived ones last: they must hide no other.
func (r Report) Laid() []Finding {
	var open, waived []Finding
	release, v, _ := r.Dossier.Find(r.ID)
	for i, f := range r.Findings {
		shown := Finding{
			Finding: f, Number: i + 1, Sentence: r.Sentence(f), Excerpts: blame(f), Calls: align(f.Old.Calls, f.New.Calls),
			Command: render.ReproduceCommand(r.ID, i+1, r.StateFlags),
		}
		shown.Gravest = gravest(shown.Calls)
		if waiver, covers := r.Dossier.Waiver(release, v, v.Findings[i], time.Now()); covers {
			shown.Waiver = &waiver
			waived = append(waived, shown)
		} else {
			open = append(open, shown)
		}
	}
	return append(open, waived...)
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
