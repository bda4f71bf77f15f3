package solve

import (
	"slices"
	"sort"

	"lilygate/internal/model/trace"
)

// isBatched reports whether one process takes input after input, and so can carry a state over.
func (a *Aim) isBatched() bool {
	return a.batch > primers
}

// primers returns the successes that are nearest to a dangerous lock in the source, the latest last.
func (a *Aim) primers(l *lock) (inputs [][]byte) {
	const far = 1 << 20
	if !l.guardsDanger() || !a.isBatched() {
		return nil
	}
	distance := func(h Hit) int {
		if h.Line.File != l.line.File {
			return far
		}
		return max(h.Line.Number-l.line.Number, l.line.Number-h.Line.Number)
	}
	// Only the last success on a line got all the way.
	var nearest []Hit
	for _, h := range slices.Backward(a.recentOpeners()) {
		if !slices.ContainsFunc(nearest, func(other Hit) bool { return other.Line == h.Line }) {
			nearest = append(nearest, h)
		}
	}
	slices.SortStableFunc(nearest, func(x, y Hit) int { return distance(x) - distance(y) })
	for _, h := range slices.Backward(nearest[:min(len(nearest), primers)]) {
		inputs = append(inputs, h.Input)
	}
	return inputs
}

// withPrerequisite joins a batch's last input to the latest one without which it passes
// fewer comparisons. It returns nothing if no other left a state for it.
func withPrerequisite(probe Prober, watch trace.Watch, l *lock, batch [][]byte, equal int) (hits []Hit, err error) {
	last := len(batch) - 1
	earlier := sort.Search(last, func(dropped int) bool {
		rest := batch[dropped+1:]
		paths, failure := probe(rest, watch)
		if failure != nil {
			err = failure
		}
		return len(paths) < len(rest) || countEqual(paths[len(rest)-1].Comparisons) < equal
	})
	if earlier < last {
		hits = []Hit{{Input: trace.Sequence(batch[earlier], batch[last]), Line: l.line}}
	}
	return hits, err
}
