package job

import "time"

// Order is a job of the daemon's, with all that its database knows of it. Any machine can fulfil one.
type Order struct {
	Job
	// Grow asks only for larger corpora of the trusted release.
	Grow bool `json:"grow,omitempty"`
	// Unproven says that it is not known whether the package builds and runs here at all.
	Unproven bool `json:"unproven,omitempty"`
	// BuildTimeout and SilenceTimeout limit each step of a build.
	BuildTimeout   time.Duration `json:"build_timeout"`
	SilenceTimeout time.Duration `json:"silence_timeout"`
	// ReleaseTimeout limits all those steps together.
	ReleaseTimeout time.Duration `json:"release_timeout"`
}

// Releases returns NEW, and those of OLD and Through that there are.
func (p *Pair) Releases() []*Release {
	releases := []*Release{&p.New}
	for _, other := range []*Release{p.Old, p.Through} {
		if other != nil {
			releases = append(releases, other)
		}
	}
	return releases
}

// Clone returns a pair whose releases can be changed.
func (p Pair) Clone() Pair {
	for _, release := range []**Release{&p.Old, &p.Through} {
		if *release != nil {
			*release = new(**release)
		}
	}
	return p
}
