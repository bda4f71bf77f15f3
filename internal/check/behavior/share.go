package behavior

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lilygate/internal/check/scout"
	"lilygate/internal/model/change"
)

const (
	// maxFound is how many targets a package with no recipe gets. It gets
	// fewFound even if the others reach no more of the change, since fuzzing may.
	maxFound = 6
	fewFound = 2
	// maxSpare is how many found targets are passed on without being fuzzed.
	maxSpare = 12
	// evenPart of the time is shared evenly, since seeds show only where a target starts from.
	evenPart = 0.3
	// minShare is the least time in which a fuzzer does anything.
	minShare = time.Second
)

// offer is a candidate, with how it fares on NEW.
type offer struct {
	scout.Candidate
	reach
	// adds counts the lines that no offer chosen so far reaches.
	adds int
}

// covers reports whether there are targets that, between them, run all changed code.
func covers(offers []offer) bool {
	code, reached := 0, map[change.Line]bool{}
	for _, o := range offers {
		code = max(code, o.code)
		maps.Copy(reached, o.lines)
	}
	return code > 0 && len(reached) >= code
}

// choose takes, again and again, the offer that reaches most of what is left of
// the change. Of equal ones it takes the widest, and then the first.
func choose(offers []offer) (chosen []offer) {
	reached := map[change.Line]bool{}
	for offers = slices.Clone(offers); len(offers) > 0 && len(chosen) < maxFound; offers = offers[1:] {
		for i := range offers {
			offers[i].adds = 0
			for line := range offers[i].lines {
				if !reached[line] {
					offers[i].adds++
				}
			}
		}
		slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Or(b.adds-a.adds, b.Lines-a.Lines) })
		if offers[0].adds == 0 && (len(chosen) >= fewFound || covers(chosen)) {
			break
		}
		chosen = append(chosen, offers[0])
		maps.Copy(reached, offers[0].lines)
	}
	return chosen
}

// divide shares out time by the changed lines that each target reaches. A line
// that several reach is split between them.
func divide(total time.Duration, reach []map[change.Line]bool) []time.Duration {
	reachers := map[change.Line]float64{}
	for _, lines := range reach {
		for line := range lines {
			reachers[line]++
		}
	}
	shares := make([]time.Duration, len(reach))
	for i, lines := range reach {
		even, own := 1/float64(len(reach)), 0.0
		for line := range lines {
			own += 1 / reachers[line] / float64(len(reachers))
		}
		if len(reachers) == 0 {
			own = even
		}
		shares[i] = max(minShare, time.Duration(float64(total)*(evenPart*even+(1-evenPart)*own)).Round(time.Millisecond))
	}
	return shares
}
