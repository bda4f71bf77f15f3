// Package usrmerge owns the knowledge of which directories are links into /usr.
package usrmerge

import (
	"regexp"
	"strings"
)

var aliased = regexp.MustCompile(`^/(s?bin|lib(32|64|x32|o32)?)(/|$)`)

// Path returns where a file is once /bin and its like are such links.
func Path(name string) string {
	if !strings.HasPrefix(name, "/usr/") && aliased.MatchString(name) {
		return "/usr" + name
	}
	return name
}
