package solve

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"lilygate/internal/model/trace"
)

// An input may be decoded before it is tested, as base64 is, and then what the test
// got is nowhere in it. But an edit in the right place still brings the operands nearer.
// So the nearest edit is kept, and every value is tried in the bytes around it.

// nearness says how close a failed test came to passing.
type nearness struct {
	// streak counts the matches just before it, prefix the bytes that were right, and right grows with the bits of the next.
	// It is zero if the test was not made.
	streak, prefix, right int
}

func (n nearness) exceeds(other nearness) bool {
	return cmp.Or(n.streak-other.streak, n.prefix-other.prefix, n.right-other.right) > 0
}

// foothold is an input, with a place just past a byte that has a say in the test.
type foothold struct {
	input  []byte
	cursor int
	nearness
	// firm says that the place is known to lead nearer, or has been climbed from.
	firm bool
}

// nearnessTo looks at the failed comparisons that have an operand in common with one.
func nearnessTo(goal trace.Comparison, comparisons []trace.Comparison) (best nearness) {
	streak := 0
	for _, c := range comparisons {
		if c.A == c.B {
			streak++
			continue
		}
		n := nearness{streak: streak}
		for n.prefix < min(len(c.A), len(c.B)) && c.A[n.prefix] == c.B[n.prefix] {
			n.prefix++
		}
		if n.right = 1; n.prefix < min(len(c.A), len(c.B)) {
			n.right += 1 + bits.OnesCount8(^(c.A[n.prefix] ^ c.B[n.prefix]))
		}
		if streak = 0; c.Kind == goal.Kind && (c.A == goal.A || c.B == goal.B) && n.exceeds(best) {
			best = n
		}
	}
	return best
}

// approach keeps an edit if it is the nearest yet. Until one is, it keeps the place of any that changed what the test got.
func (at *attempt) approach(e edit, input []byte, comparisons []trace.Comparison) {
	// A longer edit does not tell which of its bytes had the say.
	if len(at.missed) == 0 || len(e.with) != 1 && !at.climbing {
		return
	}
	switch n, best := nearnessTo(at.missed[0], comparisons), &at.nearest; {
	case n.exceeds(best.nearness):
		if at.climbing && (n.streak > best.streak || n.prefix > best.prefix) {
			at.edits = nil // One more byte is right, and the rest can do no better for it.
		}
		*best = foothold{input: input, cursor: e.from + 1, nearness: n, firm: true}
	case !best.firm && n.right > 0 && n.streak == best.streak && n.prefix == best.prefix && !slices.Contains(comparisons, at.missed[0]):
		best.cursor = e.from + 1
	}
}

// climb moves an attempt to its nearest edit, and returns the edits around that. It returns none the second time.
func (at *attempt) climb() (edits []edit) {
	// A decoder may want a whole group of bytes before it gives one more.
	const group = 4
	if at.nearest.cursor == nowhere || len(at.missed) == 0 {
		return nil
	}
	at.input, at.cursor, at.climbing = at.nearest.input, at.nearest.cursor, true
	at.nearest.cursor, at.nearest.firm = nowhere, true
	least, most := 0, math.MaxUint8
	if isPrintable(strings.TrimSpace(string(at.input[max(0, at.cursor-group):min(len(at.input), at.cursor+group)]))) {
		least, most = ' ', '~'
	}
	for _, offset := range []int{at.cursor, at.cursor - 1, at.cursor + 1, at.cursor - 2} {
		for value := least; value <= most && offset >= 0 && offset <= len(at.input); value++ {
			with := string([]byte{byte(value)})
			if edits = append(edits, overwrite(offset, with)); offset >= at.cursor && wordEnd(at.input, offset) == offset {
				edits = append(edits, insert(offset, strings.Repeat(with, group)))
			}
		}
	}
	return slices.DeleteFunc(edits, func(e edit) bool { return e.overflows(at.input) })
}
