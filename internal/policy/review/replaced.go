package review

import (
	"slices"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// Replaces reports whether a candidate stands where a release stood, which left the gate without being shipped and trusted.
func (d *Dossier) Replaces(c Candidate, release digest.Digest) bool {
	r := d.Release(release)
	// One that left while its campaign was running has no record of leaving.
	_, hadSameOld := r.Latest(func(v Vetting) bool { return v.Old == c.Old })
	wasOld := c.Old == release || slices.ContainsFunc(d.Releases, func(other Release) bool {
		_, found := other.Latest(func(v Vetting) bool { return v.Old == release })
		return found
	})
	return (hadSameOld || !r.Left.IsZero()) && !d.waits(r) && !wasOld && source.Compare(c.Version, r.Version) >= 0
}

// RejectedBefore returns the rejections of the uploads that a release has followed without being compared with them.
// None of those holds it, though it may have the same code.
func (d *Dossier) RejectedBefore(release digest.Digest, version string) (rejections []Decision) {
	compared, _ := d.Release(release).Latest(func(v Vetting) bool { return v.OldVersion != "" })
	for _, r := range d.Releases {
		isBetween := source.Compare(r.Version, version) <= 0 && (compared.OldVersion == "" || source.Compare(r.Version, compared.OldVersion) > 0)
		if r.Digest != release && isBetween && d.Standing(r.Digest) == Reject {
			rejections = append(rejections, d.Last(r.Digest, Reject))
		}
	}
	slices.SortFunc(rejections, func(a, b Decision) int { return a.At.Compare(b.At) })
	return rejections
}
