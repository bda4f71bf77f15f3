package parsed

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"lilygate/internal/lang/reach"
)

// version is what one side's files are, and can do.
type version struct {
	reach.Result
	files map[string]File
	// split holds the lines of those that have been asked about.
	split map[string][][]byte
}

// aside matches the files that by their names are not part of the product.
var aside = regexp.MustCompile(`(?i)(^|/)(t|tests?|testing|testsuite|testdata|_*tests_*|spec|fuzz|bench\w*|examples?|samples?|demos?|docs?|xtask)/|` +
	`(^|/)(test_[^/]*|conftest\.py|setup\.py|tests?\.\w+|Rakefile|[^/]*([-_.](tests?|spec))\.\w+|[^/]*\.(gemspec|rake))$`)

// IsAside reports a test or an example.
func IsAside(name string) bool {
	return aside.MatchString(name)
}

// isAside is false of a test that the product itself uses.
func (v *version) isAside(file string) bool {
	return IsAside(file) && !v.Used[file]
}

// maxLine is as much of a line as a report shows.
const maxLine = 400

func (v *version) linesOf(file string) [][]byte {
	if v.split[file] == nil {
		v.split[file] = bytes.Split(v.files[file].Data, []byte("\n"))
	}
	return v.split[file]
}

func (v *version) line(file string, number int) string {
	lines := v.linesOf(file)
	if number < 1 || number > len(lines) {
		return ""
	}
	return fmt.Sprintf("%.*s", maxLine, bytes.TrimRight(lines[number-1], "\r"))
}

// lines returns each line that it has, less the spaces around it.
func (v *version) lines() map[string]bool {
	lines := map[string]bool{}
	for _, f := range v.files {
		for line := range bytes.Lines(f.Data) {
			lines[string(bytes.TrimSpace(line))] = true
		}
	}
	return lines
}

func (v *version) mentions(word string) bool {
	for _, f := range v.files {
		if bytes.Contains(f.Data, []byte(word)) {
			return true
		}
	}
	return false
}

// isLone reports whether a word is in one place only. That of a feature is also where it is listed, explained or tested.
func (v *version) isLone(word string) bool {
	const span = 15
	places := 0
	for _, f := range v.files {
		if first := bytes.Index(f.Data, []byte(word)); first >= 0 {
			places += 1 + bytes.Count(f.Data[first:bytes.LastIndex(f.Data, []byte(word))], []byte("\n"))/span
		}
	}
	return places <= 1
}

// quoteFrom returns a line of a manual that has a word, after the file's name.
func quoteFrom(manual []File, word string) string {
	for _, f := range manual {
		for line := range strings.Lines(strings.ReplaceAll(string(f.Data), `\-`, "-")) {
			if strings.Contains(line, word) {
				return fmt.Sprintf("%s: %.200q", f.Path, strings.TrimSpace(line))
			}
		}
	}
	return ""
}
