package buildflow

import (
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

const (
	maxLines = 6
	// linksMatched is how much of a chain's start is the intruder's. The rest is the package's usual build.
	linksMatched = 6
)

var word = regexp.MustCompile(`[\w+-][\w.+-]*`)

func words(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(word.FindAllString(text, -1))))
}

// Lines returns those of the changed lines that are likeliest to be behind an action.
func Lines(d Action, changed map[change.Line]string) []change.Line {
	lines := linesLike(d.Lineage, changed)
	if call, found := networkCall(d.Authors, changed); found && !slices.Contains(lines, call) {
		lines = append([]change.Line{call}, lines[:min(len(lines), maxLines-1)]...)
	}
	return lines
}

var address = regexp.MustCompile(`://|/dev/(tcp|udp)/|\b\d{1,3}(\.\d{1,3}){3}\b`)

// networkCall looks, nearest file first, for a changed line that has an address or calls on the network. Failing that, it is the first.
func networkCall(files []string, changed map[change.Line]string) (change.Line, bool) {
	all := slices.SortedFunc(maps.Keys(changed), change.Line.Compare)
	var lines []change.Line
	for _, file := range files {
		lines = append(lines, slices.DeleteFunc(slices.Clone(all), func(l change.Line) bool { return l.File != file })...)
	}
	if len(lines) == 0 {
		return change.Line{}, false
	}
	reaches := func(w string) bool { return capability.OfFunction(w) == capability.Network }
	i := slices.IndexFunc(lines, func(l change.Line) bool {
		return address.MatchString(changed[l]) || slices.ContainsFunc(words(changed[l]), reaches)
	})
	return lines[max(0, i)], true
}

// linesLike goes by the words that lines share with an action's commands, and by how rare those are.
func linesLike(l report.Lineage, changed map[change.Line]string) []change.Line {
	weights := map[string]float64{}
	weigh := func(text string, weight float64) {
		for _, w := range words(text) {
			weights[w] = max(weights[w], weight)
		}
	}
	for i, link := range l.Chain[:min(len(l.Chain), linksMatched)] {
		weigh(link.Command, 1/float64(1+i/2))
	}
	weigh(l.Command, 1)
	weigh(path.Base(l.Carrier), 4)

	shared, uses := map[change.Line][]string{}, map[string]float64{}
	for line, text := range changed {
		if line.File == l.Carrier && !strings.Contains(text, path.Base(l.Carrier)) {
			continue
		}
		for _, w := range words(text) {
			if weights[w] > 0 {
				shared[line], uses[w] = append(shared[line], w), uses[w]+1
			}
		}
	}
	scores, best := map[change.Line]float64{}, 0.0
	for line, common := range shared {
		for _, w := range common {
			scores[line] += weights[w] / math.Sqrt(uses[w])
		}
		best = max(best, scores[line])
	}
	maps.DeleteFunc(scores, func(_ change.Line, score float64) bool { return score < max(best/4, 0.5) })
	ranked := slices.SortedFunc(maps.Keys(scores), func(a, b change.Line) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a.Compare(b)) })
	return ranked[:min(len(ranked), maxLines)]
}
