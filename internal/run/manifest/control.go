package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/debian/deb822"
)

// inertFields only describe a package. Any other field, known or not, counts.
var inertFields = []string{
	"version", "source", "installed-size", "description", "homepage", "bugs",
	"maintainer", "original-maintainer", "section", "tag", "build-ids",
}

var relationVersion = regexp.MustCompile(`[<=>] *[^\s()<=>]+\)`)

// effectiveControl returns a binary package's name, and the fields of its
// control file that have an effect, without the package's own version.
func effectiveControl(text []byte) (name string, fields []byte, err error) {
	stanza, err := deb822.Parse(text)
	if err != nil {
		return "", nil, err
	}
	if name = stanza.Get("Package"); len(name) > MaxNameLength {
		return "", nil, fmt.Errorf("the package's name has more than %d bytes", MaxNameLength)
	}
	ownVersion := stanza.Get("Version") + ")"
	inert := false
	for line := range bytes.Lines(text) {
		if line[0] != ' ' && line[0] != '\t' {
			field, _, _ := strings.Cut(string(line), ":")
			inert = slices.Contains(inertFields, strings.ToLower(field))
		}
		if inert {
			continue
		}
		fields = append(fields, relationVersion.ReplaceAllFunc(line, func(relation []byte) []byte {
			if string(bytes.TrimLeft(relation[1:], " ")) != ownVersion {
				return relation
			}
			return append([]byte{relation[0]}, " ${binary:Version})"...)
		})...)
	}
	return name, fields, nil
}
