package locate

import (
	"slices"

	"lilygate/internal/change"
)

// leastApart is how many lines in a row must be missing. Optimizers differ on one or two.
const leastApart = 3

// Apart returns the stretches of one build's lines of code among which another build has none, the longest first.
func Apart(own, other []change.Line) (stretches [][]change.Line) {
	others := map[change.Line]bool{}
	for _, line := range other {
		others[line] = true
	}
	var stretch []change.Line
	// The line of no file ends the last stretch.
	for _, line := range append(slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(own, other)), change.Line.Compare)), change.Line{}) {
		if last := len(stretch) - 1; others[line] || last >= 0 && (line.File != stretch[last].File || line.Number > stretch[last].Number+reach) {
			if len(stretch) >= leastApart {
				stretches = append(stretches, stretch)
			}
			stretch = nil
		}
		if !others[line] {
			stretch = append(stretch, line)
		}
	}
	slices.SortStableFunc(stretches, func(a, b []change.Line) int { return len(b) - len(a) })
	return stretches
}
