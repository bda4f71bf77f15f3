package review

import (
	"fmt"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// Event is what a notice is about.
type Event string

const (
	// Found is a finding that needs a decision.
	Found Event = "finding"
	// Regressed is a release that could not be vetted, though its package could before.
	Regressed Event = "regression"
	// Failed is any other release whose own doing kept it from a verdict.
	Failed Event = "failed"
	// Outage is a release that a lasting fault of a mirror or of this machine keeps from a verdict.
	Outage Event = "outage"
	// Escaped is a release that has reached the shipped suite while it was held.
	Escaped Event = "escaped"
	// Overdue is a release that has waited so long that the gate let it go.
	Overdue Event = "overdue"
)

// Notice is something that the team must hear of, once.
type Notice struct {
	// ID stays the same however often the notice is sent.
	ID      digest.Digest `json:"id"`
	Event   Event         `json:"event"`
	At      time.Time     `json:"at"`
	Source  string        `json:"source"`
	Version string        `json:"version"`
	Report  string        `json:"report,omitempty"`
	// Finding is the fingerprint, for Found.
	Finding digest.Digest `json:"finding,omitempty"`
	// Text is one sentence for a person.
	Text string `json:"text"`
	// Certainty says how the finding is known, and Extent how much of the change was examined.
	Certainty string `json:"certainty,omitempty"`
	Extent    string `json:"extent,omitempty"`
}

// Untold returns the subjects of the notices that an open report still calls
// for: a finding's fingerprint, or the job if there is none to answer.
func (d *Dossier) Untold(r Release, v Vetting, now time.Time) []digest.Digest {
	subjects := d.Unanswered(r, v, now)
	if len(subjects) == 0 && !slices.ContainsFunc(v.Findings, func(f digest.Digest) bool { return slices.Contains(r.Told, f) }) {
		subjects = []digest.Digest{v.subject()}
	}
	slices.Sort(subjects)
	return slices.DeleteFunc(slices.Compact(subjects), func(subject digest.Digest) bool { return slices.Contains(r.Told, subject) })
}

// subject keeps the notice of an outage from standing for that of a later failure.
func (v Vetting) subject() digest.Digest {
	if v.Outage {
		return digest.Key(string(v.Job), string(Outage))
	}
	return v.Job
}

// Tell returns the notice of one of a report's subjects.
func Tell(r report.Report, v Vetting, subject digest.Digest, now time.Time) Notice {
	n := Notice{
		ID: digest.Key(string(r.New.Digest), string(subject)), Event: Regressed, At: now.UTC(),
		Source: r.Source, Version: r.New.Version, Report: r.ID, Text: r.Reason, Extent: r.Extent(),
	}
	switch i := slices.Index(v.Findings, subject); {
	case i >= 0:
		n.Event, n.Finding, n.Text = Found, subject, r.Sentence(r.Findings[i])
		n.Certainty = r.Findings[i].Certainty().String()
	case len(r.Findings) > 0:
		n.Text = "Its findings are waived, but the campaign was cut short, so the rest of the release was not vetted."
	case v.Outage:
		n.Event = Outage
	case v.Failed:
		n.Event = Failed
	}
	return n
}

// TellEscaped returns the notice that a candidate has shipped, which was held because of why.
func TellEscaped(c Candidate, reportID, why string, now time.Time) Notice {
	return Notice{
		ID: digest.Key(string(c.Release), c.Route(), string(Escaped)), Event: Escaped, At: now.UTC(),
		Source: c.Source, Version: c.Version, Report: reportID,
		Text: fmt.Sprintf("It is in %s, though the gate does not let it through: %s.", c.Shipped, why),
	}
}

// TellOverdue returns the notice that a candidate's wait is over.
func TellOverdue(c Candidate, now time.Time) Notice {
	return Notice{
		ID: digest.Key(string(c.Job), c.Since.Format(time.RFC3339Nano)), Event: Overdue, At: now.UTC(), Source: c.Source, Version: c.Version,
		Text: fmt.Sprintf("It has waited in %s since %s for its campaign, so the gate lets it through on its screen alone.", c.Incoming, c.Since.UTC().Format(Minute)),
	}
}

// Letter is a notice in the outbox.
type Letter struct {
	Notice
	// Sent names the channels that have taken it.
	Sent []string `json:"sent,omitempty"`
	// Failures counts, by channel, the tries that did not work.
	Failures map[string]int `json:"failures,omitempty"`
}
