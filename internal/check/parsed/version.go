package parsed

import (
	"bytes"
	"fmt"
	"index/suffixarray"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang"
	"lilygate/internal/lang/reach"
)

// version is what one side's files are, and can do.
type version struct {
	reach.Result
	files map[string]File
	steps map[string][]int
	// split holds the lines of those that have been asked about.
	split map[string][][]byte
	index *suffixarray.Index
}

// aside matches the files that by their names are not part of the product.
var aside = regexp.MustCompile(`(?i)(^|/)(t|tests?|testing|testsuite|testdata|_*tests_*|spec|fuzz|bench\w*|examples?|samples?|demos?|docs?|xtask)/|` +
	`(^|/)(test_[^/]*|conftest\.py|setup\.py|tests?\.\w+|Rakefile|[^/]*([-_.](tests?|spec))\.\w+|[^/]*\.(gemspec|rake))$`)

// IsAside reports a test or an example.
func IsAside(name string) bool {
	return aside.MatchString(name) && !strings.HasSuffix(name, ".pth") // Python runs that whatever it is called.
}

// isAside is false of a test that the product itself uses.
func (v *version) isAside(file string) bool {
	return v.files[file].isAside() && !v.Used[file]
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

// lines counts each line that it has, less the spaces around it.
func (v *version) lines() map[string]int {
	lines := map[string]int{}
	for _, f := range v.files {
		for line := range bytes.Lines(f.Data) {
			lines[string(bytes.TrimSpace(line))]++
		}
	}
	return lines
}

// find returns where some of the files have a word, in a text that has them all.
func (v *version) find(word string, most int) []int {
	if v.index == nil {
		var all []byte
		for _, f := range v.files {
			all = append(append(all, f.Data...), 0)
		}
		v.index = suffixarray.New(all)
	}
	return v.index.Lookup([]byte(word), most)
}

func (v *version) mentions(word string) bool {
	return len(v.find(word, 1)) > 0
}

// isLone reports whether a word is in one place only. That of a feature is also where it is listed, explained or tested.
func (v *version) isLone(word string) bool {
	const mostTimes, mostLines = 8, 15
	found := v.find(word, mostTimes)
	if len(found) == 0 || len(found) == mostTimes {
		return len(found) == 0
	}
	between := v.index.Bytes()[slices.Min(found):slices.Max(found)]
	return bytes.IndexByte(between, 0) < 0 && bytes.Count(between, []byte("\n")) < mostLines
}

// quoteFrom returns a line of a manual that has a word, after the file's name.
func quoteFrom(manual []File, word string) string {
	for _, f := range manual {
		if quote := lang.Quote(f.Path, f.Data, word); quote != "" {
			return quote
		}
	}
	return ""
}
