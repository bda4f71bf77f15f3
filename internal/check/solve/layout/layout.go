// Package layout owns the reading of an input whose format is not known: which of its fields are lengths and
// checksums, and where its records lie. With that it edits the input so that a parser still takes it. It is pure.
package layout

import (
	"cmp"
	"slices"
	"strconv"
)

// maxSize is the largest input that is read. A larger one is edited as it is.
const maxSize = 64 << 10

// Span is the bytes input[From:To].
type Span struct {
	From, To int
}

func (s Span) size() int                { return s.To - s.From }
func (s Span) holds(other Span) bool    { return s.From <= other.From && other.To <= s.To }
func (s Span) overlaps(other Span) bool { return s.From < other.To && other.From < s.To }

// field is a number in the input.
type field struct {
	Span
	order order
}

type order uint8

const (
	big order = iota
	little
	digits
)

func (f field) read(input []byte) (value uint64) {
	if f.order == digits {
		value, _ = strconv.ParseUint(string(input[f.From:f.To]), 10, 32)
		return value
	}
	for i := range f.size() {
		if f.order == big {
			value = value<<8 | uint64(input[f.From+i])
		} else {
			value |= uint64(input[f.From+i]) << (8 * i)
		}
	}
	return value
}

func (f field) spell(value uint64) []byte {
	if f.order == digits {
		return strconv.AppendUint(nil, value, 10)
	}
	spelt := make([]byte, f.size())
	for i := range spelt {
		spelt[i] = byte(value >> (8 * i))
	}
	if f.order == big {
		slices.Reverse(spelt)
	}
	return spelt
}

// Layout is what an input shows of its format.
type Layout struct {
	input []byte
	// sums and lengths hold those that are too exact to be chance.
	sums    []Sum
	lengths []length
	chain   chain
}

// Of reads an input, which it does not change.
func Of(input []byte) *Layout {
	l := &Layout{input: input}
	if len(input) <= maxSize {
		l.sums = wideSums(input)
		l.chain = bestChain(input, l.sums)
		l.sums = append(l.repeatedSums(), l.sums...)
		slices.SortStableFunc(l.sums, innerFirst)
		l.lengths = l.sureLengths()
	}
	return l
}

// Framed reads only an input's records, which is far quicker. It does not miss many.
func Framed(input []byte) *Layout {
	l := &Layout{input: input}
	if len(input) <= maxSize {
		if l.chain = bestChain(input, nil); !l.chain.isSure() {
			return Of(input)
		}
	}
	return l
}

// patch is new bytes for a span.
type patch struct {
	Span
	with []byte
}

func (p patch) growth() int { return len(p.with) - p.size() }

// Replace returns the input with other bytes in a span, and with the lengths and checksums around those repaired.
func (l *Layout) Replace(s Span, with []byte) []byte {
	return l.replace(patch{s, with}, nil)
}

// replace takes some more fields for lengths. It leaves alone any field that the edit itself writes to.
func (l *Layout) replace(edit patch, guessed []length) []byte {
	edit.To = min(edit.To, len(l.input))
	if edit.growth() == 0 {
		return l.patched([]patch{edit})
	}
	return l.patched(l.refit([]patch{edit}, slices.Concat(guessed, l.lengths)))
}

// Without returns the input less some spans, which must not overlap.
func (l *Layout) Without(spans []Span) []byte {
	cuts := make([]patch, len(spans))
	for i, s := range spans {
		cuts[i].Span = s
	}
	return l.patched(l.refit(cuts, slices.Clone(l.lengths)))
}

func (l *Layout) patched(patches []patch) []byte {
	slices.SortFunc(patches, func(a, b patch) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	result, done := make([]byte, 0, len(l.input)), 0
	for _, p := range patches {
		result, done = append(append(result, l.input[done:p.From]...), p.with...), p.To
	}
	result = append(result, l.input[done:]...)
	for _, s := range l.sums {
		// One may cover another, so all are written, but for those that come before every patch.
		if len(patches) > 0 && max(s.To, s.Of.To) >= patches[0].From && !slices.ContainsFunc(patches, s.isSpoiltBy) {
			s.moved(patches).write(result)
		}
	}
	return result
}

// refit adds to some edits the patches of the lengths around them.
func (l *Layout) refit(patches []patch, lengths []length) []patch {
	// One in digits may grow, so the inner ones come first.
	slices.SortStableFunc(lengths, func(a, b length) int { return a.of.size() - b.of.size() })
	for _, n := range lengths {
		isFree := func(s Span) bool { return !slices.ContainsFunc(patches, func(p patch) bool { return p.overlaps(s) }) }
		growth := growthIn(n.of, patches)
		value := int(n.read(l.input)) + growth
		if growth == 0 || !isFree(n.Span) || value < 0 {
			continue
		}
		patches = append(patches, patch{n.Span, n.spell(uint64(value))})
		if after := (Span{n.To, n.To + n.size()}); l.hasComplement(n.field) && isFree(after) {
			patches = append(patches, patch{after, n.spell(^uint64(value))})
		}
	}
	return patches
}

func growthIn(s Span, patches []patch) (growth int) {
	for _, p := range patches {
		if s.holds(p.Span) {
			growth += p.growth()
		}
	}
	return growth
}
