package campaign

import (
	"archive/tar"
	"regexp"
	"slices"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

var (
	// runByRoot matches what the system starts as root, or loads into programs that are.
	runByRoot  = regexp.MustCompile(`^(/usr)?/lib/(systemd/system/[^/]+\.service$|([\w-]+/)?(security/[^/]+\.so$|libnss_))|^/etc/(init\.d|cron\.\w+)/.`)
	socketUnit = regexp.MustCompile(`^(/usr)?/lib/systemd/system/[^/]+\.socket$`)
)

// exposureOf says what makes a package worth an attacker's while, from its files and from what they can do.
func exposureOf(files manifest.Manifest, capabilities []report.CapabilityRow) (privileged, listens bool) {
	const setuidOrSetgid = 0o6000
	listens = slices.ContainsFunc(capabilities, func(c report.CapabilityRow) bool { return c.Capability == capability.Listen && c.New > 0 })
	for _, f := range files {
		if f.Type != tar.TypeDir {
			privileged = privileged || f.Mode&setuidOrSetgid != 0 || runByRoot.MatchString(f.Path)
			listens = listens || socketUnit.MatchString(f.Path)
		}
	}
	return privileged, listens
}
