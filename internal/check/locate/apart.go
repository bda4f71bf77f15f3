package locate

import (
	"regexp"
	"slices"
)

// Stretch is lines of one build's code, from First to Last.
type Stretch struct {
	First, Last int
}

var directive = regexp.MustCompile(`^\s*#\s*(if|el|endif)`)

// Apart returns those of a file's own lines of code that are in a conditional of which another build has no code
// at all. Any other difference is the doing of two optimizers. Both lists are sorted, and text holds the file from line 1.
func Apart(text []string, own, other []int) (stretches []Stretch) {
	var opened []int
	closeAt := func(end int) {
		start := opened[len(opened)-1]
		opened = opened[:len(opened)-1]
		if mine := between(own, start, end); len(mine) > 0 && len(between(other, start, end)) == 0 {
			// It takes the place of those within it.
			stretches = slices.DeleteFunc(stretches, func(s Stretch) bool { return s.First > start })
			stretches = append(stretches, Stretch{First: mine[0], Last: mine[len(mine)-1]})
		}
	}
	for i, line := range text {
		match := directive.FindStringSubmatch(line)
		if match != nil && match[1] != "if" && len(opened) > 0 {
			closeAt(i + 1)
		}
		if match != nil && match[1] != "endif" {
			opened = append(opened, i+1)
		}
	}
	for len(opened) > 0 {
		closeAt(len(text) + 1)
	}
	return stretches
}

func between(lines []int, start, end int) []int {
	from, _ := slices.BinarySearch(lines, start)
	to, _ := slices.BinarySearch(lines, end)
	return lines[from:to]
}
