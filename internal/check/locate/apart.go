package locate

import (
	"regexp"
	"slices"

	"lilygate/internal/model/change"
)

// leastApart is how many lines in a row must be missing, and farthest how far from them a directive is looked for.
const (
	leastApart = 2
	farthest   = 200
)

// Stretch is lines of one build's code, among which another build has none.
type Stretch struct {
	First, Last change.Line
	// Above and Below hold the lines that have enough of it after and before them, as far as the other build has none.
	Above, Below []change.Line
	// WholeFile says that the other build has nothing of its file.
	WholeFile bool
}

// Apart returns the stretches that one build has and another has not.
func Apart(own, other []change.Line) (stretches []Stretch) {
	others, files := map[change.Line]bool{}, map[string]bool{}
	for _, line := range other {
		others[line], files[line.File] = true, true
	}
	all := slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(own, other)), change.Line.Compare))
	around := func(line change.Line, step int) (lines []change.Line) {
		for line.Number += step; len(lines) < farthest && !others[line]; line.Number += step {
			lines = append(lines, line)
		}
		return lines
	}
	for len(all) > 0 {
		first := all[0]
		length := slices.IndexFunc(all, func(l change.Line) bool { return others[l] || l.File != first.File })
		if length < 0 {
			length = len(all)
		}
		if length >= leastApart {
			stretches = append(stretches, Stretch{
				First: first, Last: all[length-1], WholeFile: !files[first.File],
				Above: around(all[length-leastApart], -1), Below: around(all[leastApart-1], 1),
			})
		}
		all = all[max(length, 1):]
	}
	return stretches
}

var (
	opens  = regexp.MustCompile(`^\s*#\s*(if|el)`)
	closes = regexp.MustCompile(`^\s*#\s*(endif|el)`)
)

// IsConditional reports whether the preprocessor can have left the stretch out.
// Any other is the doing of two optimizers, which differ on many lines.
func (s Stretch) IsConditional(texts map[change.Line]string) bool {
	return slices.ContainsFunc(s.Above, func(l change.Line) bool { return opens.MatchString(texts[l]) }) &&
		slices.ContainsFunc(s.Below, func(l change.Line) bool { return closes.MatchString(texts[l]) })
}
