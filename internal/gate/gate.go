// Package gate owns the rules by which a release is held back, and the files
// that say so to an archive's tools. It is pure.
package gate

import (
	"slices"
	"time"

	"lilygate/internal/report"
	"lilygate/internal/review"
	"lilygate/internal/source"
)

// Ground is why a release is held or let through. It is not for the public.
type Ground string

// The grounds for holding a release.
const (
	Rejected   Ground = "rejected"
	Suspicious Ground = "suspicious"
	Regression Ground = "regression"
	Waiting    Ground = "waiting"
	Unseen     Ground = "unseen"
)

// The grounds for letting one through.
const (
	Accepted  Ground = "accepted"
	Expedited Ground = "expedited"
	Waived    Ground = "waived"
	Passed    Ground = "passed"
	Unvetted  Ground = "unvetted"
	Overdue   Ground = "overdue"
	Exempt    Ground = "exempt"
	Unwatched Ground = "unwatched"
)

var explanations = map[Ground]string{
	Rejected:   "a reviewer rejected it",
	Suspicious: "it has a finding that nobody has answered",
	Regression: "it could not be vetted, though the package could before",
	Waiting:    "it waits for its verdict",
	Unseen:     "no poll has seen this version",
	Accepted:   "a reviewer accepted it",
	Expedited:  "a reviewer let it through as urgent",
	Waived:     "its findings are waived",
	Passed:     "nothing was found",
	Unvetted:   "it is unvetted, with nothing to run or to compare with",
	Overdue:    "it is unvetted, having waited too long",
	Exempt:     "its watch does not vet new revisions",
	Unwatched:  "no watch covers it",
}

// Ruling is what the gate does with one release.
type Ruling struct {
	review.Candidate
	Held   bool   `json:"held"`
	Ground Ground `json:"ground,omitempty"`
	// Advisory says that the ground would hold it, if its watch were not advisory.
	Advisory bool `json:"advisory,omitempty"`
	// Report is the one that the ruling rests on, if any.
	Report string `json:"report,omitempty"`
	// Until is when the ruling changes by itself: a wait ends, or a waiver does.
	Until time.Time `json:"until,omitzero"`
}

// Receipt is a decision, and how the gate then stands: on its release, and on any
// other of its source that is held, since a file that two routes share holds both.
type Receipt struct {
	Decision review.Decision `json:"decision"`
	Gate     []Ruling        `json:"gate"`
}

// Policy is the admin's say on one candidate.
type Policy struct {
	Unwatched, Advisory bool
	// MaxWait is how long a release is held for want of a verdict.
	MaxWait time.Duration
}

// Judge rules on a candidate.
func Judge(d *review.Dossier, c review.Candidate, policy Policy, now time.Time) Ruling {
	r := Ruling{Candidate: c, Ground: Unwatched}
	if !policy.Unwatched {
		r.weigh(d, c.Since.Add(policy.MaxWait), now)
	}
	return r.under(policy)
}

func (r Ruling) under(policy Policy) Ruling {
	holds := slices.Contains([]Ground{Rejected, Suspicious, Regression, Waiting, Unseen}, r.Ground)
	r.Held, r.Advisory = holds && !policy.Advisory, holds && policy.Advisory
	return r
}

func (r *Ruling) weigh(d *review.Dossier, deadline, now time.Time) {
	release, standing := d.Release(r.Release), d.Last(r.Release, review.Accept, review.Reject)
	suspicion, suspected := d.Suspicion(release, now)
	v, vetted := r.weakest(release)
	r.Report, r.Until = v.Report, nextExpiry(d, release, now)
	switch {
	case standing.Action == review.Reject:
		r.Ground, r.Report = Rejected, standing.Report
	case suspected:
		r.Ground, r.Report = Suspicious, suspicion.Report
	case standing.Action == review.Accept:
		r.Ground, r.Report = Accepted, standing.Report
	// An OLD that has fallen under suspicion would excuse its own backdoor. The
	// next poll pairs the release anew.
	case d.Distrusts(d.Release(r.Old), now):
		r.Ground = Waiting
	case vetted:
		r.Ground = groundOf(v)
	case r.Exempt:
		r.Ground = Exempt
	case now.Before(deadline):
		r.Ground, r.Until = Waiting, Earlier(r.Until, deadline)
	default:
		r.Ground = Overdue
	}
	if slices.Contains([]Ground{Waiting, Regression, Overdue}, r.Ground) && d.Last(r.Release, review.Expedite).Action != "" {
		r.Ground = Expedited
	}
}

// weakest returns the vetting that speaks for a candidate, and whether all of its jobs have
// one. A library's users can hold it, but what they do not reach is not held against it.
func (r *Ruling) weakest(release review.Release) (chosen review.Vetting, vetted bool) {
	vetted = true
	for i, job := range r.Jobs() {
		v, found := release.Latest(func(v review.Vetting) bool { return v.Job == job })
		if v.Regression {
			return v, true
		}
		if vetted = vetted && found; i == 0 || r.Through != "" && groundOf(chosen) == Unvetted && found {
			chosen = v
		}
	}
	return chosen, vetted
}

// groundOf is for a report with no finding left to answer.
func groundOf(v review.Vetting) Ground {
	switch {
	case v.Verdict == report.Suspicious:
		return Waived
	case v.Verdict == report.Clean || v.Verdict == report.Unchanged:
		return Passed
	case v.Regression:
		return Regression
	default:
		return Unvetted
	}
}

func nextExpiry(d *review.Dossier, release review.Release, now time.Time) (next time.Time) {
	for _, v := range release.Vettings {
		for _, finding := range v.Findings {
			if waiver, covers := d.Waiver(release, v, finding, now); covers && waiver.Expires.After(now) {
				next = Earlier(next, waiver.Expires)
			}
		}
	}
	return next
}

// Earlier returns the earlier of two times, of which zero means never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Ask rules on a version, which need not be at the gate any more. There is one
// ruling for each upload and suite that has that version, and always at least one.
func Ask(d *review.Dossier, version string, policy func(review.Candidate) Policy, now time.Time) (rulings []Ruling) {
	for _, c := range d.Candidates {
		if source.Compare(c.Version, version) == 0 {
			rulings = append(rulings, Judge(d, c, policy(c), now))
		}
	}
	if len(rulings) > 0 {
		return rulings
	}
	asked := review.Candidate{Source: d.Source, Version: version}
	for _, release := range d.Releases {
		v, vetted := release.Latest(func(review.Vetting) bool { return true })
		if source.Compare(release.Version, version) == 0 && (vetted || d.Standing(release.Digest) != "") {
			c := asked
			c.Release, c.Job, c.Old = release.Digest, v.Job, v.Old
			if policy(c).Unwatched {
				c.Through = v.Through
			}
			rulings = append(rulings, Judge(d, c, policy(c), now))
		}
	}
	if len(rulings) > 0 {
		return rulings
	}
	if policy(asked).Unwatched {
		return []Ruling{{Candidate: asked, Ground: Unwatched}}
	}
	return []Ruling{Ruling{Candidate: asked, Ground: Unseen}.under(policy(asked))}
}

// Public leaves out all but whether the release may pass.
func (r Ruling) Public() Ruling {
	public := Ruling{Candidate: review.Candidate{Source: r.Source, Version: r.Version}, Held: r.Held}
	if r.Ground == Unseen {
		public.Ground = Unseen
	}
	return public
}

// Unvetted reports whether a release passes with no verdict that speaks for it.
func (r Ruling) Unvetted() bool {
	return slices.Contains([]Ground{Unvetted, Overdue, Expedited, Exempt}, r.Ground) || r.Advisory && (r.Ground == Waiting || r.Ground == Regression)
}

// Sentence says how the gate stands, and as much of why as the ruling holds.
func (r Ruling) Sentence() string {
	switch {
	case r.Ground == "" && r.Held:
		return "held"
	case r.Ground == "":
		return "passes"
	case r.Held:
		return "held: " + explanations[r.Ground]
	case r.Advisory:
		return "passes: its watch is advisory, though " + explanations[r.Ground]
	default:
		return "passes: " + explanations[r.Ground]
	}
}
