package page

import (
	"io"
	"net/url"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/overview"
)

// Queue is a page of reports, below what the daemon is doing.
type Queue struct {
	Query review.Query
	review.Page
	Status overview.Status
	// Decided counts the reports that were just decided together.
	Decided int
}

func (Queue) file() string { return "queue.html" }

// WriteRunning writes the part of the queue's page that the browser keeps fresh.
func WriteRunning(w io.Writer, status overview.Status) error {
	return execute(w, Queue{}, "running", Queue{Status: status})
}

// Statuses lists those to choose from.
func (Queue) Statuses() []review.Status { return review.Statuses() }

// Verdicts lists those to choose from.
func (Queue) Verdicts() []report.Verdict { return report.Verdicts() }

// Filtered reports whether the query leaves out any report of its status.
func (q Queue) Filtered() bool {
	return q.Query.Search != "" || q.Query.Verdict != ""
}

// Link leads to the same search, with a status and after a place.
func (q Queue) Link(status, after string) string {
	values := url.Values{}
	for name, value := range map[string]string{"status": status, "verdict": string(q.Query.Verdict), "q": q.Query.Search, "after": after} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return "/?" + values.Encode()
}

// Chosen is the query's status, as the form spells it.
func (q Queue) Chosen() string {
	if q.Query.Status == "" {
		return "any"
	}
	return string(q.Query.Status)
}
