package review

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// Limits of a query.
const (
	DefaultLimit = 50
	MaxLimit     = 500
	MaxSearch    = 200
)

// Listing is a report's line in the queue.
type Listing struct {
	ID         string         `json:"id"`
	Source     string         `json:"source"`
	OldVersion string         `json:"old_version,omitempty"`
	NewVersion string         `json:"new_version"`
	Suite      string         `json:"suite"`
	Verdict    report.Verdict `json:"verdict"`
	Status     Status         `json:"status"`
	// Reason is that of the first finding that still needs a decision, if any does.
	Reason  string        `json:"reason"`
	Release digest.Digest `json:"release,omitempty"`
	Depth   report.Depth  `json:"depth,omitempty"`
	// Extent says in words how much ran, and how much was only screened. Examined has the same as numbers.
	Extent   string         `json:"extent,omitempty"`
	Examined *ledger.Counts `json:"examined,omitempty"`
	Findings int            `json:"findings"`
	// Sentences has one for each finding. Unanswered counts those that nobody has accepted or waived.
	Sentences  []string `json:"sentences,omitempty"`
	Unanswered int      `json:"unanswered,omitempty"`
	// Likeness is the report's. Alike counts the releases that need a decision and have it too, this one included.
	Likeness string    `json:"likeness,omitempty"`
	Alike    int       `json:"alike,omitempty"`
	Finished time.Time `json:"finished"`
}

// List returns a report's listing, with nothing that depends on decisions.
func List(r report.Report) Listing {
	l := Listing{
		ID: r.ID, Source: r.Source, NewVersion: r.New.Version, Suite: r.New.Suite, Release: r.New.Digest, Depth: r.Depth,
		Verdict: r.Verdict, Reason: r.Reason, Extent: r.Extent(), Examined: r.Examined,
		Findings: len(r.Findings), Likeness: r.Likeness(), Finished: r.Finished,
	}
	if r.Old != nil {
		l.OldVersion = r.Old.Version
	}
	for _, f := range r.Findings {
		l.Sentences = append(l.Sentences, r.Sentence(f))
	}
	return l
}

// Follow brings a listing up to date with where its findings stand.
func (l *Listing) Follow(answers []Status) {
	if len(answers) == 0 || len(answers) != len(l.Sentences) {
		return
	}
	if first := order(len(answers), func(i int) Status { return answers[i] })[0]; first > 0 {
		l.Reason = l.Sentences[first]
	}
	l.Unanswered = len(slices.DeleteFunc(slices.Clone(answers), func(s Status) bool { return s != Open }))
}

// Query asks for a page of listings. Open ones come with the suspicious first,
// and the oldest of those first; any others come newest first.
type Query struct {
	Status  Status
	Verdict report.Verdict
	// Search holds words that must all occur in a listing. One may be SOURCE=VERSION, SOURCE/SUITE or like:LIKENESS.
	Search string
	// ByRelease lists only one open report of each release: its latest suspicious one, or else its latest.
	ByRelease bool
	// After is the Next of the page before.
	After string
	Limit int
}

// Page is the answer to a query.
type Page struct {
	Reports []Listing `json:"reports"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// Check puts a query as it was typed into the form that the database takes.
func (q *Query) Check() error {
	tidy := func(word string) string { return strings.ToLower(strings.TrimSpace(word)) }
	q.Status, q.Verdict = Status(tidy(string(q.Status))), report.Verdict(tidy(string(q.Verdict)))
	q.Search, q.Limit = strings.TrimSpace(q.Search), cmp.Or(q.Limit, DefaultLimit)
	switch {
	case q.Status != "" && !slices.Contains(Statuses(), q.Status):
		return Invalid.Refuse("%.40q is no status; choose from %v", q.Status, Statuses())
	case q.Verdict != "" && !slices.Contains(report.Verdicts(), q.Verdict):
		return Invalid.Refuse("%.40q is no verdict; choose from %v", q.Verdict, report.Verdicts())
	case len(q.Search) > MaxSearch:
		return Invalid.Refuse("the search is longer than the limit of %d bytes", MaxSearch)
	case q.Limit < 1 || q.Limit > MaxLimit:
		return Invalid.Refuse("the limit must be from 1 to %d", MaxLimit)
	}
	return nil
}
