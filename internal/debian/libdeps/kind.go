package libdeps

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/debian/deb822"
)

var (
	// notLinked matches what is called a library, and that no C program links.
	notLinked = regexp.MustCompile(`-(perl|java|ruby|ocaml|cil|doc|bin|utils|tools|progs)$|^lib(ghc|rust)-`)
	cLibrary  = regexp.MustCompile(`^(libc[0-9.]+|musl)$`)
	// onlyPulls matches the descriptions that policy and lintian ask of an empty package.
	onlyPulls = regexp.MustCompile(`(?i)meta[ -]?package|transitional|dummy|dependency package`)
)

// emptySize is as many KiB as a package installs that has only its changelog and copyright.
const emptySize = 20

// MayBeLibrary goes by a binary package's name alone.
func MayBeLibrary(name string) bool {
	return !notLinked.MatchString(name) && (strings.Contains(name, "lib") || isForBuilding(name))
}

// isLibrary is false of a tool such as dpkg-dev, whose name only ends like a library's.
func isLibrary(name, section string) bool {
	section = path.Base(section)
	inSection := slices.Contains([]string{"libs", "oldlibs", "libdevel"}, section)
	return !notLinked.MatchString(name) && (strings.Contains(name, "lib") || inSection)
}

func isForBuilding(name string) bool {
	return strings.HasSuffix(name, "-dev")
}

// hasCode reports whether an entry of a Packages index may be of a package with machine code.
func hasCode(s deb822.Stanza, depends []string) bool {
	if s.Get("Architecture") == "all" {
		return false
	}
	if slices.ContainsFunc(depends, cLibrary.MatchString) {
		return true
	}
	size, err := strconv.Atoi(s.Get("Installed-Size"))
	empty := err == nil && size <= emptySize
	return !empty && path.Base(s.Get("Section")) != "metapackages" && !onlyPulls.MatchString(s.Get("Description"))
}
