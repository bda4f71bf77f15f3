package solve

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/model/trace"
)

// swap is one spelling of what a test got, and of what it wanted instead.
type swap struct {
	got, wanted string
	// isText says that the two may differ in length.
	isText bool
}

// sides learns which operand of a test comes from the input: the one that differs from input to input.
type sides struct {
	last trace.Comparison
	// lead is how much oftener only A has differed than only B.
	lead int
}

// see takes the first comparison of each run, since later ones may be other rounds of a loop.
func (s *sides) see(c trace.Comparison) {
	switch {
	case c.Kind != s.last.Kind:
	case c.A != s.last.A && c.B == s.last.B:
		s.lead++
	case c.A == s.last.A && c.B != s.last.B:
		s.lead--
	}
	s.last = c
}

// pairs returns what a test got and what it wanted, and both ways round until that is known.
func (s sides) pairs(c trace.Comparison) [][2]string {
	const sure = 3
	both := [][2]string{{c.A, c.B}, {c.B, c.A}}
	switch {
	case s.lead >= sure:
		return both[:1]
	case s.lead <= -sure:
		return both[1:]
	default:
		return both
	}
}

func swaps(c trace.Comparison, s sides) (all []swap) {
	for _, pair := range s.pairs(c) {
		got, wanted := pair[0], pair[1]
		switch c.Kind {
		case trace.String:
			all = append(all, swap{got: got, wanted: wanted, isText: true})
		case trace.Float:
			all = append(all, swap{got: got, wanted: wanted}, swap{got: reversed(got), wanted: reversed(wanted)},
				swap{got: decimal(c.Kind, got), wanted: decimal(c.Kind, wanted)})
		case trace.Integer:
			all = append(all, integerSwaps(got, wanted)...)
		}
	}
	return all
}

func integerSwaps(got, wanted string) (all []swap) {
	a, b := unsigned(got), unsigned(wanted)
	least := max(1, (bits.Len64(a|b)+7)/8)
	for _, size := range slices.Compact([]int{len(got), min(len(got), 1<<bits.Len(uint(least-1))), least}) {
		all = append(all, swap{got: got[:size], wanted: wanted[:size], isText: size > 1 && isPrintable(wanted[:size])},
			swap{got: reversed(got[:size]), wanted: reversed(wanted[:size])})
	}
	if len(got) == 1 {
		return all
	}
	// The test may be for more or for less.
	for _, near := range []uint64{b + 1, b - 1} {
		spelt := string(binary.LittleEndian.AppendUint64(nil, near))[:len(got)]
		if b > math.MaxUint8 {
			all = append(all, swap{got: got[:least], wanted: spelt[:least]}, swap{got: reversed(got[:least]), wanted: reversed(spelt[:least])},
				swap{got: decimal(trace.Integer, got), wanted: decimal(trace.Integer, spelt)})
		}
	}
	return append(all, swap{got: decimal(trace.Integer, got), wanted: decimal(trace.Integer, wanted)},
		swap{got: strconv.FormatUint(a, 16), wanted: strconv.FormatUint(b, 16)})
}

// tokensOf spells each operand that is worth putting anywhere.
func tokensOf(c trace.Comparison, s sides, input []byte) (tokens []string) {
	for _, pair := range s.pairs(c) {
		switch operand := pair[1]; {
		case c.Kind == trace.String:
			tokens = append(tokens, operand)
		case c.Kind == trace.Float:
			tokens = append(tokens, decimal(c.Kind, operand))
		case unsigned(operand) > math.MaxUint8:
			tokens = append(tokens, trimmed(operand), reversed(trimmed(operand)), decimal(c.Kind, operand))
		}
	}
	return slices.DeleteFunc(tokens, func(token string) bool { return len(token) < 2 || c.Kind == trace.String && holds(input, token) })
}

// lengthsOf returns the lengths that a test may be asking for. Compilers turn "at least 8" into "above 7".
func lengthsOf(c trace.Comparison) []int {
	if c.Kind != trace.Integer || len(c.A) < 4 || max(unsigned(c.A), unsigned(c.B)) >= maxStretch {
		return nil
	}
	return []int{int(unsigned(c.B)), int(max(unsigned(c.A), unsigned(c.B))) + 1}
}

// arePointers recognizes a test of two addresses, which no edit can aim at.
func arePointers(c trace.Comparison) bool {
	isAddress := func(operand string) bool {
		return unsigned(operand)>>40 >= 0x55 && unsigned(operand)>>40 <= 0x7f && !isPrintable(operand[:6])
	}
	return c.Kind == trace.Integer && len(c.A) == 8 && (isAddress(c.A) && (isAddress(c.B) || unsigned(c.B) == 0) || isAddress(c.B) && unsigned(c.A) == 0)
}

func unsigned(operand string) uint64 {
	var padded [8]byte
	copy(padded[:], operand)
	return binary.LittleEndian.Uint64(padded[:])
}

func decimal(kind trace.Kind, operand string) string {
	switch value, spare := unsigned(operand), 64-8*len(operand); {
	case kind == trace.Integer && len(operand) < 4:
		return strconv.FormatUint(value, 10)
	case kind == trace.Integer:
		return strconv.FormatInt(int64(value<<spare)>>spare, 10)
	case len(operand) == 4:
		return spellFloat(float64(math.Float32frombits(uint32(value))), 32)
	default:
		return spellFloat(math.Float64frombits(value), 64)
	}
}

func spellFloat(value float64, size int) string {
	const longest = 20
	if plain := strconv.FormatFloat(value, 'f', -1, size); len(plain) <= longest {
		return plain
	}
	return strconv.FormatFloat(value, 'g', -1, size)
}

// trimmed drops the zeros with which a register was filled up.
func trimmed(operand string) string {
	return operand[:max(min(1, len(operand)), len(strings.TrimRight(operand, "\x00")))]
}

func reversed(text string) string {
	backwards := []byte(text)
	slices.Reverse(backwards)
	return string(backwards)
}

func isPrintable(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(b byte) bool { return b < ' ' || b > '~' })
}
