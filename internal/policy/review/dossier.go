package review

import (
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// Dossier is all that is known of one source package.
type Dossier struct {
	Source     string      `json:"source"`
	Candidates []Candidate `json:"candidates"`
	Releases   []Release   `json:"releases"`
	// Decisions is in the order in which they were made.
	Decisions []Decision `json:"decisions"`
}

// Release is one upload, with what each campaign made of it, oldest first.
type Release struct {
	Version  string        `json:"version"`
	Digest   digest.Digest `json:"digest"`
	Vettings []Vetting     `json:"vettings"`
	// Left is when it last ceased to be a candidate.
	Left time.Time `json:"left,omitzero"`
	// Told holds the subject of each notice that it has caused.
	Told []digest.Digest `json:"told,omitempty"`
}

// Vetting is as much of a report as decisions rest on. It outlasts the report.
type Vetting struct {
	Report     string          `json:"report"`
	Filed      time.Time       `json:"filed"`
	Job        digest.Digest   `json:"job"`
	Old        digest.Digest   `json:"old,omitempty"`
	OldVersion string          `json:"old_version,omitempty"`
	Verdict    report.Verdict  `json:"verdict"`
	Findings   []digest.Digest `json:"findings,omitempty"`
	// Scopes holds, by fingerprint, the functions of each finding that can be waived one by one.
	Scopes map[digest.Digest][]report.Scope `json:"scopes,omitempty"`
	// Extent says how much ran, and how much was only screened.
	Extent string `json:"extent,omitempty"`
	// Through names the package whose targets ran, if the source was vetted as its library.
	Through string `json:"through,omitempty"`
	// Screen says that nothing was built, and Imported that the verdict is another installation's.
	Screen   bool `json:"screen,omitempty"`
	Imported bool `json:"imported,omitempty"`
	// Exposed says that the release is privileged, or listens.
	Exposed bool `json:"exposed,omitempty"`
	// Seconds is how long it took.
	Seconds float64 `json:"seconds,omitempty"`
	// Partial says that the campaign did not do all that it set out to do.
	Partial bool `json:"partial,omitempty"`
	// Gaps says that a part of the release is unexamined, which no waiver answers.
	Gaps bool `json:"gaps,omitempty"`
	// At most one of these marks a campaign that showed nothing, and holds its release. Regression is of a
	// package that could be vetted before. Failed is otherwise the release's own doing, and Outage is not.
	Regression bool `json:"regression,omitempty"`
	Failed     bool `json:"failed,omitempty"`
	Outage     bool `json:"outage,omitempty"`
	// Manual marks a campaign that someone ran by hand, with settings of their
	// own. It bears on nothing until a person decides it.
	Manual bool `json:"manual,omitempty"`
	// Status is what [Dossier.Status] gave when the dossier last changed.
	Status Status `json:"status"`
}

// Holds reports whether a campaign that found nothing holds its release all the same.
func (v Vetting) Holds() bool {
	return v.Regression || v.Failed || v.Outage
}

// Summarize returns the vetting that a report stands for.
func Summarize(r report.Report, job digest.Digest) Vetting {
	v := Vetting{Report: r.ID, Filed: r.Finished, Job: job, Verdict: r.Verdict, Extent: r.Extent(), Partial: !r.Whole()}
	v.Screen, v.Seconds = r.Depth == report.Screen, r.Finished.Sub(r.Started).Seconds()
	v.Exposed = r.Shipped != nil && (r.Shipped.Privileged || r.Shipped.Listens)
	v.Gaps = r.Ledger != nil && !r.Ledger.IsWhole()
	if r.Old != nil {
		v.Old, v.OldVersion = r.Old.Digest, r.Old.Version
	}
	if r.Through != nil {
		v.Through = r.Through.Source
	}
	for _, finding := range r.Findings {
		v.add(finding)
	}
	return v
}

func (v *Vetting) add(finding report.Finding) {
	fingerprint := finding.Fingerprint()
	// Two findings may read alike and differ in their functions. Then only a waiver of the fingerprint answers both.
	if slices.Contains(v.Findings, fingerprint) {
		delete(v.Scopes, fingerprint)
	} else if scopes := finding.Scopes(); len(scopes) > 0 {
		if v.Scopes == nil {
			v.Scopes = map[digest.Digest][]report.Scope{}
		}
		v.Scopes[fingerprint] = scopes
	}
	v.Findings = append(v.Findings, fingerprint)
}

// Release returns a release, which has no vettings if none was filed.
func (d *Dossier) Release(id digest.Digest) Release {
	if i := slices.IndexFunc(d.Releases, func(r Release) bool { return r.Digest == id }); i >= 0 {
		return d.Releases[i]
	}
	return Release{Digest: id}
}

// Find returns the vetting of a report, and its release.
func (d *Dossier) Find(id string) (Release, Vetting, bool) {
	for _, r := range d.Releases {
		if i := slices.IndexFunc(r.Vettings, func(v Vetting) bool { return v.Report == id }); i >= 0 {
			return r, r.Vettings[i], true
		}
	}
	return Release{}, Vetting{}, false
}

// Revision counts the decisions on a release.
func (d *Dossier) Revision(release digest.Digest) (count int) {
	for _, decision := range d.Decisions {
		if decision.Release == release {
			count++
		}
	}
	return count
}

// Last returns the latest decision on a release that is of one of these kinds.
// It is zero if there is none.
func (d *Dossier) Last(release digest.Digest, kinds ...Action) Decision {
	for _, decision := range slices.Backward(d.Decisions) {
		if decision.Release == release && slices.Contains(kinds, decision.Action) {
			return decision
		}
	}
	return Decision{}
}

// Standing returns Accept or Reject, whichever came last for a release, or "".
func (d *Dossier) Standing(release digest.Digest) Action {
	return d.Last(release, Accept, Reject).Action
}

// Vettable reports whether one of the daemon's campaigns has ever run the package to a verdict.
func (d *Dossier) Vettable() bool {
	return slices.ContainsFunc(d.Releases, func(r Release) bool {
		return slices.ContainsFunc(r.Vettings, func(v Vetting) bool {
			isOwn := !v.Manual && !v.Screen && !v.Imported && v.Through == ""
			return isOwn && (v.Verdict.Passed() || v.Verdict == report.Suspicious)
		})
	})
}

// Latest returns the daemon's last vetting of a release that match accepts.
func (r Release) Latest(match func(Vetting) bool) (Vetting, bool) {
	for _, v := range slices.Backward(r.Vettings) {
		if !v.Manual && match(v) {
			return v, true
		}
	}
	return Vetting{}, false
}

// OfJob returns the vetting that speaks for a job. An outage undoes no earlier one.
func (r Release) OfJob(job digest.Digest) (Vetting, bool) {
	if v, found := r.Latest(func(v Vetting) bool { return v.Job == job && !v.Outage }); found {
		return v, true
	}
	return r.Latest(func(v Vetting) bool { return v.Job == job })
}
