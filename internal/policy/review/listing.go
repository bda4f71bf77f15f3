package review

import (
	"cmp"
	"slices"
	"strings"
	"time"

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
	Reason     string         `json:"reason"`
	// Extent says how much ran, and how much was only screened.
	Extent   string    `json:"extent,omitempty"`
	Findings int       `json:"findings"`
	Finished time.Time `json:"finished"`
}

// List returns a report's listing, with no status.
func List(r report.Report) Listing {
	l := Listing{
		ID: r.ID, Source: r.Source, NewVersion: r.New.Version, Suite: r.New.Suite,
		Verdict: r.Verdict, Reason: r.Reason, Extent: r.Extent(), Findings: len(r.Findings), Finished: r.Finished,
	}
	if r.Old != nil {
		l.OldVersion = r.Old.Version
	}
	return l
}

// Query asks for a page of listings. Open ones come with the suspicious first,
// and the oldest of those first; any others come newest first.
type Query struct {
	Status  Status
	Verdict report.Verdict
	// Search holds words that must all occur in a listing.
	Search string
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
