package layout

import (
	"bytes"
	"slices"
)

const (
	// maxGap is how far a checksum may lie from what it covers.
	maxGap = 8
	// maxHeader is how far into an input or a record a checksum or a length of all of it is looked for.
	maxHeader = 24
	// effort bounds the bytes that are summed in search of each wide algorithm, for short ranges and again for long ones.
	effort = 1 << 18
	// maxSums is how many checksums of an input are kept, and maxDoubts how many narrow ones are proposed.
	maxSums, maxDoubts = 256, 24
)

// Sum is a field that holds a checksum.
type Sum struct {
	field
	// Of is what it covers.
	Of        Span
	algorithm *algorithm
}

func (s Sum) write(input []byte) {
	copy(input[s.From:s.To], s.spell(s.algorithm.of(input[s.Of.From:s.Of.To])))
}

// isSpoiltBy reports whether a patch writes to the field, or moves an end of what it covers to nobody knows where.
func (s Sum) isSpoiltBy(p patch) bool {
	return p.overlaps(s.Span) || p.growth() != 0 && p.overlaps(s.Of) && !s.Of.holds(p.Span)
}

func (s Sum) moved(patches []patch) Sum {
	moved := s
	for _, p := range patches {
		growth := p.growth()
		if p.To <= s.From {
			moved.From, moved.To = moved.From+growth, moved.To+growth
		}
		if s.Of.holds(p.Span) {
			moved.Of.To += growth
		} else if p.To <= s.Of.From {
			moved.Of = Span{moved.Of.From + growth, moved.Of.To + growth}
		}
	}
	return moved
}

// innerFirst is the order in which they are written, since one may cover another.
func innerFirst(a, b Sum) int { return a.Of.size() - b.Of.size() }

// wideSums sums from each offset, and looks for the result nearby. In a long input it goes far only from
// where a record is likely to start: near the beginning, and after another checksum.
func wideSums(input []byte) (sums []Sum) {
	// present tells at a glance that most values are nowhere in the input.
	var present [1 << 16]bool
	for i := 1; i < len(input); i++ {
		present[uint16(input[i])<<8|uint16(input[i-1])], present[uint16(input[i-1])<<8|uint16(input[i])] = true, true
	}
	for _, a := range wide {
		likely, left := []Span{{0, maxHeader}}, 4*effort
		for from := 0; from < len(input) && len(sums) < maxSums; from++ {
			end := min(len(input), from+effort/len(input)*2)
			if left > 0 && slices.ContainsFunc(likely, Span{from, from + 1}.overlaps) {
				end, left = len(input), left-(len(input)-from)
			}
			if s, found := a.from(input, Span{from, end}, &present); found {
				sums, likely = append(sums, s), append(likely, Span{s.To, s.To + maxGap + 1})
			}
		}
	}
	slices.SortStableFunc(sums, innerFirst)
	return sums
}

// from finds a checksum of some beginning of a span.
func (a *algorithm) from(input []byte, s Span, present *[1 << 16]bool) (Sum, bool) {
	state := a.start
	for to := s.From + 1; to <= s.To; to++ {
		state = a.add(state, input[to-1])
		value := a.result(state)
		if !present[uint16(value)] || !present[uint16(value>>16)] || !present[uint16(value>>8)] || to-s.From < 2 {
			continue
		}
		for gap := range maxGap + 1 {
			for _, at := range []int{to + gap, s.From - gap - a.size} {
				// A small number is in any header.
				if f, found := holding(input, Span{at, at + a.size}, value); found && bytes.Count(input[f.From:f.To], []byte{0}) < a.size/2 {
					return Sum{f, Span{s.From, to}, a}, true
				}
			}
		}
	}
	return Sum{}, false
}

// holding returns a span as a field, if it holds a value in either order.
func holding(input []byte, s Span, value uint64) (field, bool) {
	for _, o := range []order{big, little} {
		if f := (field{s, o}); s.From >= 0 && s.To <= len(input) && f.read(input) == value {
			return f, true
		}
	}
	return field{}, false
}

// repeatedSums returns the narrow checksums that end each record, if one rule gives them all.
func (l *Layout) repeatedSums() []Sum {
	const enough = 3
	records := l.Records()
	for _, a := range narrow {
		for skipped := 0; skipped < maxHeader/2 && a.size*len(records) >= enough; skipped++ {
			var sums []Sum
			for _, r := range records {
				of := Span{r.From + skipped, r.To - a.size}
				if of.size() <= 0 {
					break
				}
				f, found := holding(l.input, Span{of.To, r.To}, a.of(l.input[of.From:of.To]))
				if !found || l.isKnown(f.Span) {
					break
				}
				sums = append(sums, Sum{f, of, a})
			}
			if len(sums) == len(records) {
				return sums
			}
		}
	}
	return nil
}

// Doubts returns fields that match a narrow checksum of the rest of the input, or of their record. That may be chance.
func (l *Layout) Doubts() (doubts []Sum) {
	if len(l.input) > maxSize {
		return nil
	}
	left := 16 * effort
	try := func(a *algorithm, at int, of Span) {
		if of.size() < 2 || left < 0 || len(doubts) == maxDoubts {
			return
		}
		left -= of.size()
		f, found := holding(l.input, Span{at, at + a.size}, a.of(l.input[of.From:of.To]))
		if found && !l.isKnown(f.Span) {
			doubts = append(doubts, Sum{f, of, a})
		}
	}
	for _, a := range narrow {
		for _, whole := range append([]Span{{0, len(l.input)}}, l.Records()...) {
			for skipped := range maxHeader / 2 {
				try(a, whole.To-a.size, Span{whole.From + skipped, whole.To - a.size})
				try(a, whole.From+skipped, Span{whole.From + skipped + a.size, whole.To})
			}
		}
	}
	return doubts
}

func (l *Layout) isKnown(s Span) bool {
	return slices.ContainsFunc(l.sums, func(known Sum) bool { return known.overlaps(s) })
}

// With returns the layout in which one of its doubts is a checksum.
func (l *Layout) With(s Sum) *Layout {
	if l.isKnown(s.Span) {
		return l
	}
	with := &Layout{input: l.input, sums: append(slices.Clone(l.sums), s)}
	slices.SortStableFunc(with.sums, innerFirst)
	with.chain = bestChain(l.input, with.sums)
	with.lengths = with.sureLengths()
	return with
}
