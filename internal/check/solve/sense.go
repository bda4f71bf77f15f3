package solve

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"lilygate/internal/model/trace"
)

// What a test got may be nowhere in the input as it is: it may be shifted, masked, summed or gathered from several places, or be a
// zero among many. Flipping each byte shows which have a say in it, and flipping each of their bits shows what say. The bits that
// cancel the difference of the operands then follow by elimination.

const (
	// maxFlipped is how many bytes of an input are flipped, and maxSaying how many of those have all their bits flipped.
	maxFlipped, maxSaying = 8 << 10, 24
	// maxGoals is how many of a run's comparisons are solved for.
	maxGoals = 3
	// maxRounds bounds the corrections of a solution. A carry puts it out, and each round mends one more bit at least.
	maxRounds = 64
)

// effect is what flipping some bits of the input does to the difference of two operands.
type effect struct {
	// flipped counts bits from the input's start.
	flipped []int
	delta   []byte
}

// senses holds what flips have shown of an attempt's comparisons, which are known by their place in the run.
type senses struct {
	effects map[int][]effect
	// pending holds the solutions that are being run.
	pending map[edit]solving
}

type solving struct {
	goal, round int
}

func (at *attempt) flip(offset, bit int) edit {
	return overwrite(offset, string([]byte{at.input[offset] ^ 1<<bit}))
}

func flips(_ *lock, at *attempt) (edits []edit) {
	if len(at.missed) == 0 {
		return nil
	}
	at.senses = senses{effects: map[int][]effect{}, pending: map[edit]solving{}}
	for offset := range min(len(at.input), maxFlipped) {
		edits = append(edits, at.flip(offset, 0))
	}
	return edits
}

// goals returns the comparisons in which most of the input has a say.
func (s senses) goals() []int {
	goals := slices.SortedFunc(maps.Keys(s.effects), func(x, y int) int { return cmp.Or(len(s.effects[y])-len(s.effects[x]), x-y) })
	return goals[:min(len(goals), maxGoals)]
}

// otherBits also gives a lone byte every value, since a table may stand between it and the test.
func otherBits(l *lock, at *attempt) (edits []edit) {
	if l.heard = l.heard || len(at.senses.effects) > 0; at.senses.effects != nil {
		l.flipped++
	}
	for _, goal := range at.senses.goals() {
		effects := at.senses.effects[goal]
		for _, e := range effects[max(0, len(effects)-maxSaying):] {
			// The lowest bit of the byte beside it may be masked out.
			for bit := max(0, e.flipped[0]-8); bit < min(8*len(at.input), e.flipped[0]+16); bit++ {
				if bit%8 > 0 {
					edits = append(edits, at.flip(bit/8, bit%8))
				}
			}
			for value := 0; value < 1<<8 && len(effects) <= 2; value++ {
				edits = append(edits, overwrite(e.flipped[0]/8, string([]byte{byte(value)})))
			}
		}
	}
	return edits
}

// everyBit is for a flag, whose test compares nothing.
func everyBit(l *lock, at *attempt) (edits []edit) {
	for bit := 0; bit < 8*min(len(at.input), maxOffsets) && (l.spot == trace.Unwatched || len(at.missed) > 0); bit++ {
		edits = append(edits, at.flip(bit/8, bit%8))
	}
	return edits
}

func difference(c trace.Comparison) []byte {
	delta := make([]byte, max(len(c.A), len(c.B)))
	copy(delta, c.A)
	return xor(delta, []byte(c.B))
}

func xor(a, b []byte) []byte {
	sum := make([]byte, max(len(a), len(b)))
	copy(sum, a)
	for i := range b {
		sum[i] ^= b[i]
	}
	return sum
}

// sense takes in what an edit did, if that was a flip or a solution.
func (at *attempt) sense(e edit, comparisons []trace.Comparison) {
	if s, isSolution := at.senses.pending[e]; isSolution {
		if s.goal < len(comparisons) && s.round < maxRounds {
			at.edits = append(at.solve(solving{s.goal, s.round + 1}, e, comparisons[s.goal]), at.edits...)
		}
		return
	}
	if len(at.senses.pending) > 0 || at.senses.effects == nil || stages[at.stage-1].blind || e.whole || len(e.with) != 1 || e.to != e.from+1 {
		return
	}
	flipped := e.with[0] ^ at.input[e.from]
	for i, c := range comparisons[:min(len(comparisons), len(at.seen))] {
		if was := at.seen[i]; c != was && !arePointers(was) {
			if bits.OnesCount8(flipped) == 1 && was.A != was.B {
				bit := 8*e.from + bits.TrailingZeros8(flipped)
				at.senses.effects[i] = append(at.senses.effects[i], effect{[]int{bit}, xor(difference(was), difference(c))})
			}
			return // The later ones may only follow from this.
		}
	}
}

func solutions(_ *lock, at *attempt) (edits []edit) {
	for _, goal := range at.senses.goals() {
		edits = append(edits, at.solve(solving{goal: goal}, edit{}, at.seen[goal])...)
	}
	return edits
}

// solve returns an edit that corrects an earlier one, which left a comparison as it is. It returns none if that was tried.
func (at *attempt) solve(s solving, earlier edit, c trace.Comparison) []edit {
	flipped := cancel(at.senses.effects[s.goal], difference(c))
	if len(flipped) == 0 {
		return nil
	}
	input, from, to := slices.Clone(at.input), slices.Min(flipped)/8, slices.Max(flipped)/8+1
	if copy(input[earlier.from:], earlier.with); earlier.with != "" {
		from, to = min(from, earlier.from), max(to, earlier.to)
	}
	for _, bit := range flipped {
		input[bit/8] ^= 1 << (bit % 8)
	}
	e := overwrite(from, string(input[from:to]))
	if _, tried := at.senses.pending[e]; tried {
		return nil
	}
	at.senses.pending[e] = s
	return []edit{e}
}

// cancel returns bits whose effects together are as much of a difference as can be, from its lowest bit up.
func cancel(effects []effect, delta []byte) []int {
	// The surest effects change fewest bits.
	effects = slices.SortedStableFunc(slices.Values(effects), func(x, y effect) int { return ones(x.delta) - ones(y.delta) })
	basis := map[int]effect{}
	reduce := func(e effect) (_ effect, lowest int) {
		lowest = nowhere
		for bit := range 8 * len(e.delta) {
			if e.delta[bit/8]>>(bit%8)&1 == 0 {
				continue
			}
			if known, found := basis[bit]; found {
				e = effect{oddOnes(e.flipped, known.flipped), xor(e.delta, known.delta)}
			} else if lowest == nowhere {
				lowest = bit
			}
		}
		return e, lowest
	}
	for _, e := range effects {
		if reduced, lowest := reduce(e); lowest != nowhere {
			basis[lowest] = reduced
		}
	}
	solution, _ := reduce(effect{delta: delta})
	return solution.flipped
}

func ones(data []byte) (n int) {
	for _, b := range data {
		n += bits.OnesCount8(b)
	}
	return n
}

// oddOnes returns the numbers that only one of two sets has.
func oddOnes(a, b []int) []int {
	return slices.DeleteFunc(slices.Concat(a, b), func(n int) bool { return slices.Contains(a, n) && slices.Contains(b, n) })
}
