package review

import (
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// Status is where a report stands with the team. Its verdict never changes.
type Status string

const (
	// Open is a report that needs a decision.
	Open Status = "open"
	// Accepted is a report on a release that a person accepted.
	Accepted Status = "accepted"
	// Rejected is a report on a release that a person rejected.
	Rejected Status = "rejected"
	// Waived is a suspicious report whose every finding has a waiver.
	Waived Status = "waived"
	// Passed is a report that found nothing.
	Passed Status = "passed"
	// Unvetted is a report that proves nothing, and holds nothing.
	Unvetted Status = "unvetted"
	// Superseded is an inconclusive report that a later try or upload has made moot.
	Superseded Status = "superseded"
	// Manual is an undecided report of a campaign that someone ran by hand.
	Manual Status = "manual"
)

// Statuses lists them all.
func Statuses() []Status {
	return []Status{Open, Accepted, Rejected, Waived, Passed, Unvetted, Superseded, Manual}
}

// IsTrusted reports whether a campaign passed, or people have answered for it.
func (v Vetting) IsTrusted() bool {
	return v.Verdict.Passed() || v.Status == Accepted || v.Status == Waived
}

// Status works out where one of a release's reports stands.
func (d *Dossier) Status(r Release, v Vetting, now time.Time) Status {
	standing := d.Standing(r.Digest)
	unanswered := len(d.Unanswered(r, v, now)) > 0
	switch {
	case standing == Reject:
		return Rejected
	case standing == Accept && !unanswered:
		return Accepted
	case v.Manual:
		return Manual
	case unanswered:
		return Open
	case v.Verdict == report.Suspicious && len(v.Findings) > 0 && !v.Partial:
		return Waived
	case v.Verdict == report.Clean || v.Verdict == report.Unchanged:
		return Passed
	case v.Verdict == report.Baseline || v.Verdict == report.Unsupported && !v.Holds():
		return Unvetted
	case d.replaced(r, v):
		return Superseded
	// What cut a campaign short may have hidden another finding than the waived ones.
	case v.Verdict == report.Suspicious || v.Holds() && d.waits(r):
		return Open
	case !r.Left.IsZero() && !d.waits(r):
		return Superseded
	default:
		return Unvetted
	}
}

// replaced reports whether a later campaign has taken this one's place. If the
// gate waits for this very job, it must be of that job; and only a whole one
// takes the place of a suspicious one.
func (d *Dossier) replaced(r Release, v Vetting) bool {
	awaited := slices.ContainsFunc(d.Candidates, func(c Candidate) bool { return slices.Contains(c.Jobs(), v.Job) })
	latest, _ := r.Latest(func(other Vetting) bool {
		whole := !other.Partial && (other.Verdict.Passed() || other.Verdict == report.Suspicious)
		sameJob := other.Through == v.Through && (v.Screen || !other.Screen) && (!awaited || other.Job == v.Job)
		return other.Report == v.Report || sameJob && !other.Outage && (whole || v.Verdict != report.Suspicious)
	})
	return latest.Report != v.Report
}

func (d *Dossier) waits(r Release) bool {
	return slices.ContainsFunc(d.Candidates, func(c Candidate) bool { return c.Release == r.Digest })
}

// Unanswered returns the findings of a report that nobody has accepted or waived.
// A later campaign that finds nothing answers none of them.
func (d *Dossier) Unanswered(r Release, v Vetting, now time.Time) []digest.Digest {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(finding digest.Digest) bool {
		_, waived := d.Waiver(r, v, finding, now)
		return waived || d.accepts(r, finding)
	})
}

func (d *Dossier) accepts(r Release, finding digest.Digest) bool {
	for _, decision := range slices.Backward(d.Decisions) {
		switch {
		case decision.Release != r.Digest:
		case decision.Action == Reject:
			return false
		case decision.Action == Accept && slices.Contains(decision.Findings, finding):
			return true
		}
	}
	return false
}

// Suspicion returns the latest report that keeps a release under suspicion.
func (d *Dossier) Suspicion(r Release, now time.Time) (Vetting, bool) {
	return r.Latest(func(v Vetting) bool { return v.Verdict == report.Suspicious && d.Status(r, v, now) == Open })
}

// Distrusts reports whether a release must not serve as OLD.
func (d *Dossier) Distrusts(r Release, now time.Time) bool {
	_, suspected := d.Suspicion(r, now)
	return suspected || d.Standing(r.Digest) == Reject
}

// Stale reports whether time has changed a status since the dossier last changed.
func (d *Dossier) Stale(now time.Time) bool {
	return slices.ContainsFunc(d.Releases, func(r Release) bool {
		return slices.ContainsFunc(r.Vettings, func(v Vetting) bool { return v.Status != d.Status(r, v, now) })
	})
}
