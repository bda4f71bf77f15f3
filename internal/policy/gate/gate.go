// Package gate owns the rules by which a release is held back, and the files
// that say so to an archive's tools. It is pure.
package gate

import (
	"cmp"
	"slices"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// Ruling is what the gate does with one release.
type Ruling struct {
	review.Candidate
	Held   bool   `json:"held"`
	Ground Ground `json:"ground,omitempty"`
	// Why puts the ground in words that are true of this release.
	Why string `json:"why,omitempty"`
	// Advisory says that the ground would hold it, if its watch were not advisory.
	Advisory bool `json:"advisory,omitempty"`
	// Report is the one that the ruling rests on, if any.
	Report string `json:"report,omitempty"`
	// Until is the earliest that the ruling changes by itself: a wait ends, or a waiver does.
	Until time.Time `json:"until,omitzero"`
}

// Receipt is a decision, and how the gate then stands: on its release, and on any
// other of its source that is held, since a file that two routes share holds both.
type Receipt struct {
	Decision review.Decision `json:"decision"`
	Gate     []Ruling        `json:"gate"`
}

// Policy is what the configuration says about one candidate.
type Policy struct {
	Unwatched, Advisory bool
	// MaxWait is how long a release that has passed its screen is held while it waits for its campaign.
	MaxWait time.Duration
	// ScreenOnly says that no campaign follows the screen, and MustRun that no release passes without one.
	ScreenOnly, MustRun bool
	// Hints and Filter name its gate files, if it has any.
	Hints, Filter string
}

// Judge rules on those of a source's candidates that are watched.
func Judge(d *review.Dossier, policy func(review.Candidate) Policy, now time.Time) (rulings []Ruling) {
	var policies []Policy
	for _, c := range d.Candidates {
		if p := policy(c); !p.Unwatched {
			rulings, policies = append(rulings, judge(d, c, p, now)), append(policies, p)
		}
	}
	share(rulings, policies)
	return rulings
}

// judge rules on a candidate as if it were alone.
func judge(d *review.Dossier, c review.Candidate, policy Policy, now time.Time) Ruling {
	r := Ruling{Candidate: c, Ground: Unwatched, Why: "no watch covers it"}
	if !policy.Unwatched {
		r.weigh(d, policy, now)
	}
	return r.under(policy)
}

func (r Ruling) under(policy Policy) Ruling {
	r.Held, r.Advisory = r.Ground.holds() && !policy.Advisory, r.Ground.holds() && policy.Advisory
	return r
}

func (r *Ruling) weigh(d *review.Dossier, policy Policy, now time.Time) {
	release, standing := d.Release(r.Release), d.Last(r.Release, review.Accept, review.Reject)
	suspicion, suspected := d.Suspicion(release, now)
	v, settled := r.weakest(release)
	r.Report, r.Until = v.Report, nextExpiry(d, release, now)
	// Neither an acceptance nor a backlog answers for binaries that come after it.
	screen, screened := release.OfJob(r.Screen)
	isOpen := r.Screen != "" && (!screened || screen.Holds() && screen.Filed.After(standing.At))
	isSpared := r.Backlog && (!r.LateBinaries || !isOpen)
	switch {
	case standing.Action == review.Reject:
		r.Ground, r.Why, r.Report = Rejected, "a reviewer rejected it", standing.Report
	case suspected && len(d.Unanswered(release, suspicion, now)) == 0:
		r.Ground, r.Why, r.Report = Suspicious, "its findings are waived, but its campaign was cut short", suspicion.Report
	case suspected:
		r.Ground, r.Why, r.Report = Suspicious, "it has a finding that nobody has answered", suspicion.Report
	case standing.Action == review.Accept && !isOpen:
		r.Ground, r.Why, r.Report = Accepted, "a reviewer accepted it", standing.Report
	// Such an OLD would excuse its own backdoor. The next poll pairs the release anew.
	case d.Distrusts(d.Release(r.Old), now):
		r.Ground, r.Why = Waiting, "the version before it is no longer trusted, so it waits to be compared with an earlier one"
	case settled:
		r.Ground, r.Why = groundOf(v)
		r.spareBacklog(isSpared, v.Verdict == report.Inconclusive)
	default:
		r.wait(release, policy, now)
		r.spareBacklog(isSpared, r.Ground == Overdue)
	}
	if (r.Ground.LacksVerdict() || r.Ground == Overdue) && d.Last(r.Release, review.Expedite).Action != "" {
		r.Ground, r.Why = Expedited, "a reviewer let it through as urgent"
	}
}

// wait rules on a release with a job still to come, and none that has failed.
func (r *Ruling) wait(release review.Release, policy Policy, now time.Time) {
	screen, screened := release.OfJob(r.Screen)
	screened = screened && r.Screen != ""
	r.Ground, r.Why, r.Report = Waiting, awaited[r.Awaits], cmp.Or(r.Report, screen.Report)
	switch {
	case r.Exempt:
		r.Ground, r.Why = Exempt, "its watch does not vet new revisions"
	case r.Screen != "" && !screened:
		r.Why = "it waits for the screen of its binary packages"
	case r.Awaits != "" || !screened:
	case policy.MustRun:
		r.Why = "its screen found nothing, and its watch's min_ran_share requires a campaign"
	case r.Waited() < policy.MaxWait:
		r.Why, r.Until = "its screen found nothing, and it waits for its campaign", Earlier(r.Until, now.Add(policy.MaxWait-r.Waited()))
	default:
		r.Ground, r.Why = Overdue, "its screen found nothing, and it has waited too long for its campaign"
	}
}

// spareBacklog lets through what was waiting before lilygate came, which a new gate must not block by the thousand.
func (r *Ruling) spareBacklog(isSpared, unvetted bool) {
	if isSpared && (unvetted || r.Ground.LacksVerdict()) {
		r.Ground, r.Why = Backlog, "it was already waiting when its watch began, and is held only for a finding"
	}
}

// weakest returns the vetting that decides a candidate's ruling, and whether no other job can change that.
// A library's users can hold it, but what they do not reach is not held against it.
func (r *Ruling) weakest(release review.Release) (chosen review.Vetting, settled bool) {
	settled = true
	for i, job := range r.Jobs() {
		v, found := release.OfJob(job)
		if v.Holds() {
			return v, true
		}
		settled = settled && found
		if ground, _ := groundOf(chosen); i == 0 || r.Through != "" && ground == Unvetted && found {
			chosen = v
		}
	}
	return chosen, settled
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
	rulings = slices.DeleteFunc(Judge(d, policy, now), func(r Ruling) bool { return source.Compare(r.Version, version) != 0 })
	if len(rulings) > 0 {
		return rulings
	}
	asked := review.Candidate{Source: d.Source, Version: version}
	for _, release := range d.Releases {
		v, vetted := release.Latest(func(v review.Vetting) bool { return !v.Outage && !v.Screen })
		screen, screened := release.Latest(func(v review.Vetting) bool { return !v.Outage && v.Screen })
		if source.Compare(release.Version, version) == 0 && (vetted || screened || d.Standing(release.Digest) != "") {
			isRebuild := screen.OldVersion == release.Version
			if !vetted && (isRebuild || policy(asked).ScreenOnly) {
				v = screen
			}
			c := asked
			c.Release, c.Job, c.Screen, c.Old = release.Digest, v.Job, screen.Job, cmp.Or(v.Old, screen.Old)
			if policy(c).Unwatched {
				c.Through = v.Through
			}
			rulings = append(rulings, judge(d, c, policy(c), now))
		}
	}
	if len(rulings) > 0 {
		return rulings
	}
	if policy(asked).Unwatched {
		return []Ruling{judge(d, asked, policy(asked), now)}
	}
	unseen := Ruling{Candidate: asked, Ground: Unseen, Why: "it has no verdict, and the last poll did not find it waiting"}
	return []Ruling{unseen.under(policy(asked))}
}

// HeldForItself is false of a release that is only held with another.
func (r Ruling) HeldForItself() bool {
	return r.Held && r.Ground.holds()
}

// Public leaves out all but whether the release may pass.
func (r Ruling) Public() Ruling {
	public := Ruling{Candidate: review.Candidate{Source: r.Source, Version: r.Version}, Held: r.Held}
	if r.Ground == Unseen {
		public.Ground, public.Why = r.Ground, r.Why
	}
	return public
}

// Unvetted reports whether a release passes without a passing verdict.
func (r Ruling) Unvetted() bool {
	return slices.Contains([]Ground{Unvetted, Overdue, Expedited, Exempt, Backlog}, r.Ground) || r.Advisory && r.Ground.LacksVerdict()
}

// Sentence says how the gate stands, and as much of why as the ruling holds.
func (r Ruling) Sentence() string {
	switch {
	case r.Ground == "" && r.Held:
		return "held"
	case r.Ground == "":
		return "passes"
	case r.Held && r.Escaped:
		return "is in " + r.Shipped + ", though it is held: " + r.Why
	case r.Held:
		return "held: " + r.Why
	case r.Advisory:
		return "passes: its watch is advisory, though " + r.Why
	default:
		return "passes: " + r.Why
	}
}
