package tomlfile

import (
	"path"
	"regexp"
	"strings"
)

var packageGlob = regexp.MustCompile(`^[a-z0-9+.*?\[\]^-]{1,128}$`)

// PackageGlobs rewrites a list of package names and globs for path.Match, and
// returns a problem for each that could never match: a watch that silently
// matches nothing vets nothing.
func PackageGlobs(at Place, globs []string) []error {
	var problems []error
	for i, given := range globs {
		// Package names are in lower case, and Go spells a shell's [!a] as [^a].
		glob := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(given)), "[!", "[^")
		if _, err := path.Match(glob, ""); err != nil || !packageGlob.MatchString(glob) {
			problems = append(problems, at.Item(i).Errorf(
				`%.80q is not a package name or glob; write each apart, as in ["cjson", "libpng*", "lua5.[34]"]`, given))
		}
		globs[i] = glob
	}
	return problems
}
