package attest

import (
	"cmp"
	"slices"
	"time"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

// Basis names the reports on which a statement rests: the one of its verdict, and the one of its binaries.
type Basis struct {
	Verdict, Binaries string
}

// Choose reports whether a release's verdict may be published. It may once the gate lets it pass, which is public
// anyway, and only if nothing was ever found in it. So no statement comes and goes with a finding.
func Choose(r gate.Ruling, d *review.Dossier, now time.Time) (b Basis, isDue bool) {
	release := d.Release(r.Release)
	isDoubted := slices.ContainsFunc(release.Vettings, func(v review.Vetting) bool { return len(v.Findings) > 0 })
	// To name an OLD that stands in for a later version would disclose the finding in that.
	isDoubted = isDoubted || slices.ContainsFunc(d.Releases, func(other review.Release) bool {
		return d.Distrusts(other, now) && slices.ContainsFunc(other.Vettings, func(v review.Vetting) bool { return v.Old == r.Old })
	})
	if r.Held || r.Advisory && !r.Ground.LacksVerdict() || isDoubted || r.Through != "" {
		return Basis{}, false
	}
	// An installation signs only for its own work.
	passed := func(v review.Vetting, found bool) string {
		if found && v.Verdict.Passed() && !v.Imported {
			return v.Report
		}
		return ""
	}
	if r.Screen != "" {
		b.Binaries = passed(release.OfJob(r.Screen))
	}
	b.Verdict = passed(release.OfJob(r.Job))
	b.Verdict, b.Binaries = cmp.Or(b.Verdict, b.Binaries), cmp.Or(b.Binaries, b.Verdict)
	return b, b.Verdict != ""
}
