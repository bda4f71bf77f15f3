package gate

import (
	"slices"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// Ground is why a release is held or let through. It is not for the public.
type Ground string

// The grounds for holding a release.
const (
	Rejected   Ground = "rejected"
	Suspicious Ground = "suspicious"
	Regression Ground = "regression"
	Failed     Ground = "failed"
	Outage     Ground = "outage"
	Waiting    Ground = "waiting"
	Unseen     Ground = "unseen"
	// Shared and Next are for a release that would pass, if it did not share its gate files with another.
	Shared Ground = "shared"
	Next   Ground = "next"
)

// The grounds for letting one through.
const (
	Accepted  Ground = "accepted"
	Expedited Ground = "expedited"
	Waived    Ground = "waived"
	Passed    Ground = "passed"
	Unvetted  Ground = "unvetted"
	Overdue   Ground = "overdue"
	Backlog   Ground = "backlog"
	Exempt    Ground = "exempt"
	Unwatched Ground = "unwatched"
)

// LacksVerdict reports whether a release is held only because it has no verdict, so that expediting lets it through.
func (g Ground) LacksVerdict() bool {
	return slices.Contains([]Ground{Regression, Failed, Outage, Waiting}, g)
}

func (g Ground) holds() bool {
	return g.LacksVerdict() || slices.Contains([]Ground{Rejected, Suspicious, Unseen}, g)
}

var awaited = map[review.Prerequisite]string{
	"":                 "it waits for its verdict",
	review.WholePoll:   "it has no verdict, and no poll has queued it yet",
	review.Excuses:     "it is not vetted until britney's excuses list it",
	review.Binaries:    "it is screened once the archive has built it",
	review.Predecessor: "the index's entry for the shipped version is malformed, so it cannot be vetted",
}

// groundOf is for a report with no finding left to answer.
func groundOf(v review.Vetting) (Ground, string) {
	through := ""
	if v.Through != "" {
		through = " through " + v.Through
	}
	switch {
	case v.Verdict == report.Suspicious && v.Gaps:
		return Unvetted, "its findings are waived, but a part of it could not be examined"
	case v.Verdict == report.Suspicious:
		return Waived, "its findings are waived"
	case v.Imported:
		return Passed, "another installation has signed that it found nothing"
	case v.Screen && (v.Verdict == report.Clean || v.Verdict == report.Unchanged):
		return Passed, "its screen found nothing"
	case v.Verdict == report.Clean || v.Verdict == report.Unchanged:
		return Passed, "nothing was found"
	case v.Outage:
		return Outage, "an error of the mirror or of this machine keeps it from being vetted, and it is retried automatically"
	case v.Regression && v.Verdict == report.Unsupported:
		return Regression, "it has code in a form that cannot be examined, and the shipped version has none"
	case v.Regression && through != "":
		return Regression, "it could not be vetted" + through + ", which worked before"
	case v.Regression:
		return Regression, "it could not be vetted, though the package could before"
	case v.Failed && v.Screen:
		return Failed, "its binary packages could not be screened"
	case v.Failed:
		return Failed, "it could not be vetted" + through
	case through != "":
		return Unvetted, "it is unvetted, since not all of its change could be examined" + through
	case v.Verdict == report.Baseline:
		return Unvetted, "it is unvetted, with no trusted version to compare with"
	case v.Verdict == report.Unsupported:
		return Unvetted, "it is unvetted, since not all of its change could be examined"
	default:
		return Unvetted, "it is unvetted, and no earlier version could be vetted either"
	}
}
