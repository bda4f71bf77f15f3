package scriptlog

import (
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/debian/usrmerge"

	"golang.org/x/sys/unix"
)

// dpkg's own records are read, since a script can write them with or without dpkg's tools.
const (
	infoDir    = "/var/lib/dpkg/info"
	diversions = "/var/lib/dpkg/diversions"
	overrides  = "/var/lib/dpkg/statoverride"
)

// IsDatabase reports whether a file is one of those. There is a Write of it only if it could not be read.
func IsDatabase(name string) bool {
	return name == diversions || name == overrides
}

// newDiversions reads entries of three lines: a file, where it goes, and for whose sake.
func newDiversions(before, after string) (acts []Act) {
	entries := func(text string) (all [][2]string) {
		for entry := range slices.Chunk(strings.Split(text, "\n"), 3) {
			if len(entry) == 3 {
				all = append(all, [2]string(entry))
			}
		}
		return all
	}
	known := map[[2]string]bool{}
	for _, entry := range entries(before) {
		known[entry] = true
	}
	for _, entry := range entries(after) {
		if !known[entry] {
			acts = append(acts, Act{Verb: Divert, Subject: entry[0], Detail: entry[1]})
		}
	}
	return acts
}

// newOverrides reads lines of an owner, a group, a mode and a file.
func newOverrides(before, after string) (acts []Act) {
	for _, line := range linesBeyond(after, before) {
		fields := strings.SplitN(line, " ", 4)
		if len(fields) < 4 {
			continue
		}
		if mode, err := strconv.ParseUint(fields[2], 8, 12); err == nil {
			acts = append(acts, Act{Verb: Override, Subject: usrmerge.Path(fields[3]), After: File{Mode: unix.S_IFREG | uint32(mode)}})
		}
	}
	return acts
}
