package locate

import "slices"

// Outcome is how much of a finding an input shows.
type Outcome uint8

// The outcomes.
const (
	Harmless Outcome = iota
	Partly
	Wholly
	// Untried ends the search, as when time is up.
	Untried
)

// maxNeighbours is how many harmless inputs a proof is contrasted with.
const maxNeighbours = 4

// Shrink cuts from a proof of concept all that it can, in ever smaller pieces.
// It also returns some harmless inputs that lack only a piece of the last size.
func Shrink(proof []byte, try func([]byte) Outcome) (small []byte, neighbours [][]byte) {
	small = proof
	for size := (len(small) + 1) / 2; size > 0; size /= 2 {
		var harmless [][]byte
		for end := len(small); end > 0; end -= size {
			cut := slices.Concat(small[:max(0, end-size)], small[end:])
			switch try(cut) {
			case Wholly:
				small = cut
			case Harmless:
				harmless = append(harmless, cut)
			case Partly:
			case Untried:
				return small, spread(append(harmless, neighbours...))
			}
		}
		neighbours = spread(harmless)
	}
	return small, neighbours
}

func spread(inputs [][]byte) (some [][]byte) {
	for i := range min(len(inputs), maxNeighbours) {
		some = append(some, inputs[i*len(inputs)/min(len(inputs), maxNeighbours)])
	}
	return some
}
