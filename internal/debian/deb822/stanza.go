// Package deb822 reads Debian's control-file syntax: Release, Sources,
// Packages, .dsc and apt's .sources files.
//
// It stands in for pault.ag/go/debian/control, which loses the first field to
// a byte-order mark, misses field names in another letter case, merges stanzas
// across a line of blanks, takes quadratic time on long fields, and needs ten
// times as long as a scan to get through an index.
package deb822

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxFields bounds the fields of a stanza. Real ones have under 50.
const MaxFields = 256

const (
	byteOrderMark = "\xef\xbb\xbf"
	blanks        = " \t\r\n"
)

// Stanza is one paragraph of a control file.
type Stanza struct {
	fields []field
}

// field holds a value as it was written, so that only those asked for are copied.
type field struct {
	name, raw string
}

// Parse reads text that holds exactly one stanza.
func Parse(text []byte) (Stanza, error) {
	scanner := NewScanner(bytes.NewReader(text), "")
	if !scanner.Scan() {
		return Stanza{}, errors.New("it has no fields")
	}
	stanza, err := scanner.Stanza()
	if err != nil {
		return Stanza{}, err
	}
	if scanner.Scan() {
		return Stanza{}, fmt.Errorf("line %d: a second stanza starts here; remove the blank line before it", scanner.Line())
	}
	return stanza, nil
}

// parse splits text, which has no blank line and starts at line number first.
func parse(text string, first int) (Stanza, error) {
	const usualFields = 24
	fields := make([]field, 0, usualFields)
	number, end, valueStart := first-1, 0, 0
	for line := range strings.Lines(text) {
		number++
		start := end
		end += len(line)
		if line[0] == '#' {
			continue
		}
		if (line[0] == ' ' || line[0] == '\t') && len(fields) > 0 {
			fields[len(fields)-1].raw = text[valueStart:end]
			continue
		}
		name, raw, found := strings.Cut(line, ":")
		valueStart = start + len(name) + len(":")
		name = strings.TrimRight(name, " \t")
		switch {
		case !found || !isFieldName(name):
			return Stanza{}, fmt.Errorf("line %d: %.80q is not of the form \"Field: value\"", number, strings.TrimRight(line, blanks))
		case len(fields) == MaxFields:
			return Stanza{}, fmt.Errorf("line %d: more than %d fields in one stanza", number, MaxFields)
		case indexOf(fields, name) >= 0:
			return Stanza{}, fmt.Errorf("line %d: the field %.80q appears twice in one stanza", number, name)
		}
		fields = append(fields, field{name, raw})
	}
	return Stanza{fields}, nil
}

func isFieldName(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}

func indexOf(fields []field, name string) int {
	return slices.IndexFunc(fields, func(f field) bool {
		return len(f.name) == len(name) && strings.EqualFold(f.name, name)
	})
}

// Get returns a field's lines joined by newlines, or "" if it is absent.
func (s Stanza) Get(name string) string {
	// A copy, so that a value which is kept does not keep its whole stanza.
	return strings.Clone(strings.Join(s.Lines(name), "\n"))
}

// Lines returns the lines of a field that are not empty, without the blanks
// around them. The name may be in any letter case.
func (s Stanza) Lines(name string) []string {
	i := indexOf(s.fields, name)
	if i < 0 {
		return nil
	}
	var lines []string
	first := true
	for line := range strings.Lines(s.fields[i].raw) {
		comment := !first && line[0] == '#'
		first = false
		if line = strings.Trim(line, blanks); line != "" && !comment {
			lines = append(lines, line)
		}
	}
	return lines
}

// Yes reports whether a field says "yes".
func (s Stanza) Yes(name string) bool {
	return strings.EqualFold(s.Get(name), "yes")
}
