package behavior

import (
	"bytes"
	"regexp"
	"slices"
	"time"

	"lilygate/internal/check/locate"
	"lilygate/internal/model/report"
)

// maxKeywords is how many words a shrunk input may have for the documentation to be asked about them.
const maxKeywords = 4

var (
	keyword = regexp.MustCompile(`--?\w[\w-]*|\w[\w-]{3,}`)
	letter  = regexp.MustCompile(`\w`)
)

// isDocumented excuses an option or a keyword that only NEW's documentation has, if that is all that the
// input needs. Screening still holds a capability that is new to the file.
func isDocumented(j *judge, s *suspect) (string, bool, error) {
	if !j.task.Plan.Refines || j.rules.Bypasses(s.newer, s.older) {
		return "", false, nil
	}
	j.shrink(s)
	words := keyword.FindAllIndex(s.input, maxKeywords+1)
	for _, at := range words[:min(len(words), maxKeywords)] {
		word := s.input[at[0]:at[1]]
		t := &trial{on: j.on, suspect: *s, until: time.Now().Add(shrinkTime)}
		blur := func(text []byte) []byte { return letter.ReplaceAll(text, []byte("q")) }
		alone := t.try(slices.Concat(blur(s.input[:at[0]]), word, blur(s.input[at[1]:])))
		if alone != locate.Wholly || t.try(bytes.ReplaceAll(s.input, word, blur(word))) != locate.Harmless {
			continue
		}
		quote, err := j.lookUp(string(word))
		if quote == "" || err != nil {
			return "", false, err
		}
		if !j.callsBlindly() { // Reading scripts has asked the documentation already.
			j.features = append(j.features, slices.Concat(oddStacks(s.newer.Trace, s.difference)...)...)
		}
		j.documented = append(j.documented, j.causeOf(*s))
		return "The new option " + report.Printable(string(word)) + " makes a difference in " + kinds(s.difference) +
			". The release's own documentation says, in " + report.Printable(quote), true, nil
	}
	return "", false, nil
}
