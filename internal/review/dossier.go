package review

import (
	"cmp"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/report"
)

// Dossier is all that is known of one source package.
type Dossier struct {
	Source     string      `json:"source"`
	Candidates []Candidate `json:"candidates"`
	Releases   []Release   `json:"releases"`
	// Decisions is in the order in which they were made.
	Decisions []Decision `json:"decisions"`
}

// Candidate is a release that waits to pass from one suite to another.
type Candidate struct {
	Source   string        `json:"source"`
	Version  string        `json:"version"`
	Release  digest.Digest `json:"release,omitempty"`
	Incoming string        `json:"incoming,omitempty"`
	Shipped  string        `json:"shipped,omitempty"`
	// Job is the one that vets it against Old, and Since is when that was found.
	Job   digest.Digest `json:"job,omitempty"`
	Old   digest.Digest `json:"old,omitempty"`
	Since time.Time     `json:"since,omitzero"`
	// Also holds further jobs that it waits for, each of which vets it through a package that uses it.
	Also []digest.Digest `json:"also,omitempty"`
	// Through names one of those packages, if only their watch brings it before the gate.
	Through string `json:"through,omitempty"`
	// Exempt marks a new revision that its watch does not vet.
	Exempt bool `json:"exempt,omitempty"`
	// Alerted says that the team was told of its long wait.
	Alerted bool `json:"alerted,omitempty"`
}

// Jobs returns all that it waits for.
func (c Candidate) Jobs() []digest.Digest {
	return append([]digest.Digest{c.Job}, c.Also...)
}

// Watched returns the name by which a watch covers it.
func (c Candidate) Watched() string {
	return cmp.Or(c.Through, c.Source)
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
	// Through names the package whose targets ran, if the source was vetted as its library.
	Through string `json:"through,omitempty"`
	// Partial says that the campaign did not do all that it set out to do.
	Partial bool `json:"partial,omitempty"`
	// Regression marks an inconclusive one of a package that could be vetted before, or may have been.
	Regression bool `json:"regression,omitempty"`
	// Manual marks a campaign that someone ran by hand, with settings of their
	// own. It bears on nothing until a person decides it.
	Manual bool `json:"manual,omitempty"`
	// Status is what [Dossier.Status] gave when the dossier last changed.
	Status Status `json:"status"`
}

// Record is a report, with what has become of it.
type Record struct {
	report.Report
	Status Status `json:"status,omitempty"`
	// Fingerprints holds that of each finding.
	Fingerprints []digest.Digest `json:"fingerprints,omitempty"`
	// Decisions holds those on its release, and waivers of its findings.
	Decisions []Decision `json:"decisions,omitempty"`
}

// Summarize returns the vetting that a report stands for.
func Summarize(r report.Report, job digest.Digest) Vetting {
	v := Vetting{Report: r.ID, Filed: r.Finished, Job: job, Verdict: r.Verdict, Partial: !r.Whole()}
	if r.Old != nil {
		v.Old, v.OldVersion = r.Old.Digest, r.Old.Version
	}
	if r.Through != nil {
		v.Through = r.Through.Source
	}
	for _, finding := range r.Findings {
		v.Findings = append(v.Findings, finding.Fingerprint())
	}
	return v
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

// Record adds to a report what has become of it.
func (d *Dossier) Record(r report.Report) Record {
	_, v, _ := d.Find(r.ID)
	return Record{Report: r, Status: v.Status, Fingerprints: v.Findings, Decisions: slices.DeleteFunc(slices.Clone(d.Decisions), func(other Decision) bool {
		return other.Release != r.New.Digest && (other.Action != Waive || !slices.Contains(v.Findings, other.Findings[0]))
	})}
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
			return !v.Manual && v.Through == "" && (v.Verdict.Passed() || v.Verdict == report.Suspicious)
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
