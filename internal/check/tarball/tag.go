package tarball

import (
	"regexp"
	"strings"
)

var (
	// repacking matches what Debian adds to a version, and what it puts before one to go back.
	repacking = regexp.MustCompile(`^.*really\.?|[+~.](dfsg|ds|repack|orig).*$`)
	part      = regexp.MustCompile(`\d+|[a-z]+`)
)

// tagFor returns the shortest of the tags that spell a version, as v1.2, R_1_2 and name-1.2 do.
func tagFor(tags []string, name, version string) (best string) {
	parts := part.FindAllString(repacking.ReplaceAllString(strings.ToLower(version), ""), -1)
	if parts == nil {
		return ""
	}
	pattern := []string{parts[0]}
	for i, p := range parts[1:] {
		separator := "[-._~]"
		if p[0] > '9' || parts[i][0] > '9' {
			separator += "?"
		}
		pattern = append(pattern, separator, p)
	}
	spells := regexp.MustCompile(`(?i)^(\D*` + regexp.QuoteMeta(name) + `\D)?\D*` + strings.Join(pattern, "") + `(\D?(release|final|stable))?$`)
	for _, tag := range tags {
		if spells.MatchString(tag) && (best == "" || len(tag) < len(best)) {
			best = tag
		}
	}
	return best
}
