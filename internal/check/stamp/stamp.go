package stamp

import (
	"regexp"
	"slices"
	"strings"
)

// step is the move from one version of a source package to the next.
type step struct {
	source       string
	older, newer string
}

// The words of which the names of stamps are made.
var (
	versionWords  = strings.Fields("version ver vers vernum verstr release libversion libver pkgversion pkgver fullversion")
	dateWords     = strings.Fields("date datetime timestamp builddate releasedate")
	revisionWords = strings.Fields("revision rev commit git checkin sourceid")
	// ownWords say that a date or a revision is the package's own.
	ownWords = strings.Fields("version ver release build package project source git vcs scm svn hg")
	// otherWords say that a name is a bound, a credential or another thing's version.
	otherWords = strings.Fields(`min minimum max maximum least oldest required requires needed limit compat
		supported allowed trusted protocol proto tls ssl expire expires expiry cutoff deadline before after until
		password passwd pass pw key secret token auth admin salt magic`)
	// componentWords gives the place in the version that a word stands for.
	componentWords = map[string]int{
		"major": 0, "maj": 0, "minor": 1,
		"patch": 2, "patchlevel": 2, "micro": 2, "subminor": 2, "teeny": 2, "release": 2, "revision": 2,
		"tweak": 3, "nano": 3, "build": 3,
	}
)

const (
	monthPattern = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}`
	yearPattern  = `(?:19|20)\d\d`
)

var (
	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	datePattern = regexp.MustCompile(`\b(?:` + yearPattern + `[-/.]?(?:0[1-9]|1[0-2])[-/.]?[0-3]\d|` +
		`(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d?[ -])?` + monthPattern + `[ -]+(?:\d\d?,? )?` + yearPattern + `)` +
		`(?:[ T]\d\d:\d\d(?::\d\d)?(?:Z| ?[+-]\d\d:?\d\d)?)?\b`)
	revisionPattern = regexp.MustCompile(`\bg?[0-9a-f]{7,64}\b`)
)

// isStamp reports whether a name's change of value only records the release.
func (s step) isStamp(name, older, newer string) bool {
	words := wordPattern.FindAllString(name, -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	has := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	if older == newer || has(otherWords) {
		return false
	}
	isVersion := has(versionWords) || name == "PACKAGE_STRING"
	for _, word := range words {
		if place, found := componentWords[word]; found && (isVersion || len(words) == 1) && s.isComponent(place, older, newer) {
			return true
		}
	}
	// Any date or hash will do for a value, so the name must be beyond doubt.
	if own := len(words) == 1 || has(ownWords) || len(words) == 2 && s.isNamed(words[0]); own {
		isRevision := has(revisionWords) || strings.HasSuffix(strings.Join(words, " "), "source id")
		if isRevision || has(dateWords) {
			older, newer = mask(datePattern, older, "date"), mask(datePattern, newer, "date")
		}
		if isRevision {
			older, newer = mask(revisionPattern, older, "revision"), mask(revisionPattern, newer, "revision")
		}
	}
	return older == newer || isVersion && (s.isSpelt(older, newer) || s.isPacked(older, newer))
}

// mask puts a mark, which no line can hold, in the place of each match.
func mask(pattern *regexp.Regexp, value, mark string) string {
	return pattern.ReplaceAllLiteralString(value, "\n"+mark+"\n")
}

// isNamed reports whether a word is the source's name, give or take a "lib" or a number.
func (s step) isNamed(word string) bool {
	bare := func(name string) string { return strings.TrimSuffix(strings.TrimPrefix(name, "lib"), "lib") }
	return bare(word) == bare(wordPattern.FindString(s.source))
}

// restamp returns an older file with the stamps of the newer, and the numbers
// of those lines in the newer.
func (s step) restamp(file, older, newer string) (restamped string, numbers []int) {
	oldLines, newLines := strings.Split(older, "\n"), strings.Split(newer, "\n")
	before, after := definitions(file, oldLines), definitions(file, newLines)
	for frame, news := range after {
		// A name may be defined in several branches, and each is paired with its like.
		olds := before[frame]
		if len(olds) != len(news) {
			continue
		}
		for i, n := range news {
			if n.value != olds[i].value && (n.isAssertion || s.isStamp(n.name, olds[i].value, n.value)) {
				oldLines[olds[i].index] = newLines[n.index]
				numbers = append(numbers, n.index+1)
			}
		}
	}
	slices.Sort(numbers)
	return strings.Join(oldLines, "\n"), numbers
}

type placedDefinition struct {
	definition
	index int
}

func definitions(file string, lines []string) map[string][]placedDefinition {
	byFrame := map[string][]placedDefinition{}
	for i, line := range lines {
		// Every stamp has a digit, and most lines are spared the patterns.
		if !strings.ContainsAny(line, "0123456789") {
			continue
		}
		d, ok := parseAssertion(lines[i:])
		if !ok {
			d, ok = parseDefinition(file, line)
		}
		if ok {
			byFrame[d.frame] = append(byFrame[d.frame], placedDefinition{d, i})
		}
	}
	return byFrame
}
