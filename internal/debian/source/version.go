package source

import (
	"cmp"
	"strings"

	"pault.ag/go/debian/version"
)

// Compare orders two versions as dpkg does, and returns -1, 0 or 1. A string
// that is no version comes before all that are.
func Compare(a, b string) int {
	first, errA := version.Parse(a)
	second, errB := version.Parse(b)
	switch {
	case errA != nil && errB != nil:
		return strings.Compare(a, b)
	case errA != nil:
		return -1
	case errB != nil:
		return 1
	}
	return cmp.Compare(version.Compare(first, second), 0)
}

// Upstream returns a version without its Debian revision. The epoch stays.
func Upstream(version string) string {
	if i := strings.LastIndexByte(version, '-'); i >= 0 {
		return version[:i]
	}
	return version
}

// WithoutEpoch returns a version as the names of files have it.
func WithoutEpoch(v string) string {
	return v[strings.IndexByte(v, ':')+1:]
}
