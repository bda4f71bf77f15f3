package source

import "lilygate/internal/digest"

// Dependency is a binary package in a side's environment.
type Dependency struct {
	Name         string `json:"name"`
	Version      string `json:"version"`
	Architecture string `json:"architecture"`
	// SHA256 names the .deb; it is empty if the suite does not hold that version.
	SHA256 digest.Digest `json:"sha256,omitempty"`
	// Udeb says that it is a part of the installer, which is read and never installed.
	Udeb bool `json:"-"`
}

// IsVersionOf reports whether two dependencies have the same name and version.
func (d Dependency) IsVersionOf(other Dependency) bool {
	return d.Name == other.Name && d.Version == other.Version
}
