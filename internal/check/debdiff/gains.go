package debdiff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

// Gain is a file that can do more than it could.
type Gain struct {
	Path string
	// Words each complete "the file ...".
	Words []string
}

func (g Gain) String() string {
	return report.Printable(g.Path + " " + english.OxfordWordSeries(g.Words, "and"))
}

var numbers = regexp.MustCompile(`[-.]?\d[\d.]*`)

// unversioned leaves out of a name what changes with a release, or with the merging of /usr.
func unversioned(name string) string {
	return numbers.ReplaceAllString(usrmerge.Path(name), "")
}

// Gains returns what each file of a build can do and no forerunner in other builds could, the gravest first.
func Gains(newer manifest.Manifest, others ...manifest.Manifest) (gains []Gain) {
	forerunners := map[string][]manifest.Entry{}
	for _, e := range slices.Concat(others...) {
		forerunners[unversioned(e.Path)] = append(forerunners[unversioned(e.Path)], e)
	}
	// A new program is measured against all the old ones, less their ifuncs and constructors.
	var stranger manifest.Traits
	for _, e := range slices.Concat(others...) {
		stranger = join(stranger, manifest.Traits{Imports: e.Imports, Needs: e.Needs, Constructors: 1})
	}
	var lesser []Gain
	// Two packages may ship one file, as a library's and its udeb do.
	said := map[string]bool{}
	for _, e := range newer {
		before := forerunners[unversioned(e.Path)]
		had := stranger
		if slices.ContainsFunc(before, func(old manifest.Entry) bool { return old.ELF }) {
			had = manifest.Traits{}
			for _, old := range before {
				had = join(had, old.Traits)
			}
		}
		grave, rest := startsBeyond(e.Traits, had), usesBeyond(e.Traits, had)
		gain := Gain{Path: e.Path, Words: append(grave, rest...)}
		if len(gain.Words) == 0 || said[gain.String()] {
			continue
		}
		if said[gain.String()] = true; len(grave) > 0 {
			gains = append(gains, gain)
		} else {
			lesser = append(lesser, gain)
		}
	}
	return append(gains, lesser...)
}

func join(t, other manifest.Traits) manifest.Traits {
	return manifest.Traits{
		Imports: list(strings.Fields(t.Imports + " " + other.Imports)), Needs: list(strings.Fields(t.Needs + " " + other.Needs)),
		Ifuncs: max(t.Ifuncs, other.Ifuncs), Constructors: max(t.Constructors, other.Constructors),
	}
}

func startsBeyond(t, had manifest.Traits) (words []string) {
	if more := t.Ifuncs - had.Ifuncs; more > 0 {
		words = append(words, "has "+report.Counted(more, "new ifunc"))
	}
	if more := t.Constructors - had.Constructors; more > 0 {
		words = append(words, "has "+report.Counted(more, "new constructor"))
	}
	return words
}

func usesBeyond(t, had manifest.Traits) (words []string) {
	if added := beyond(t.Imports, had.Imports, strings.Clone); len(added) > 0 {
		words = append(words, "newly imports "+report.Named(added))
	}
	if added := beyond(t.Needs, had.Needs, unversioned); len(added) > 0 {
		words = append(words, "newly needs "+report.Named(added))
	}
	return words
}

func beyond(list, had string, key func(string) string) []string {
	known := map[string]bool{}
	for word := range strings.FieldsSeq(had) {
		known[key(word)] = true
	}
	return slices.DeleteFunc(strings.Fields(list), func(word string) bool { return known[key(word)] })
}

func list(words []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), " ")
}
