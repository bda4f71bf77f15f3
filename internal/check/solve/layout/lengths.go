package layout

import (
	"bytes"
	"cmp"
	"math/bits"
	"regexp"
	"slices"
)

const (
	// maxReach is how far before an edit its length is looked for.
	maxReach = 1024
	// maxGuesses is how many fields are suspected of being lengths around one place, and maxNesting how many at once.
	maxGuesses, maxNesting = 6, 3
	// maxResized is how many fields are tried as the length that a test saw.
	maxResized = 24
	padding    = "qjzxkvwybg"
)

// length is a field whose value grows with a span.
type length struct {
	field
	of Span
}

// fieldsAt returns the ways to read a number at an offset, the widest first.
func fieldsAt(input []byte, at int) (fields []field) {
	for _, size := range []int{4, 2, 1} {
		if s := (Span{at, at + size}); at >= 0 && s.To <= len(input) {
			fields = append(fields, field{s, big}, field{s, little})
		}
	}
	return fields[:max(0, len(fields)-1)]
}

// sureLengths returns those of the records, of what each checksum covers, and of the whole input.
func (l *Layout) sureLengths() (lengths []length) {
	add := func(n length) {
		isOther := func(other length) bool { return other.overlaps(n.Span) }
		if n.size() > 0 && !l.isKnown(n.Span) && !slices.ContainsFunc(lengths, isOther) {
			lengths = append(lengths, n)
		}
	}
	if l.chain.isSure() {
		for _, r := range l.chain.records {
			add(l.lengthOf(r))
		}
	}
	for _, s := range l.sums {
		if !slices.ContainsFunc(lengths, func(n length) bool { return n.of.To == s.Of.To && n.From <= s.Of.From+maxGap }) {
			add(l.ending(Span{s.Of.From - maxGap, s.Of.From + maxGap/2 + 1}, s.Of.To))
		}
		if f, found := holding(l.input, Span{s.To, s.To + 4}, uint64(s.Of.size())); found && !l.chain.isSure() {
			add(length{f, s.Of})
		}
	}
	header := Span{0, maxHeader}
	if l.chain.isSure() {
		header.To = min(maxHeader, l.chain.records[0].From)
	}
	add(l.ending(header, len(l.input)))
	return lengths
}

// ending returns the widest field that starts in a span and counts the bytes up to an end, give or take a header. It may be empty.
func (l *Layout) ending(among Span, end int) (best length) {
	for at := among.From; at < among.To; at++ {
		for _, f := range fieldsAt(l.input, at) {
			value := int(f.read(l.input))
			spare := end - f.To - value
			if f.size() > 1 && (f.size() > best.size() || l.hasComplement(f)) && value > 0 && f.To <= end && spare <= maxGap && spare >= -(f.To-among.From) {
				best = length{f, Span{f.To, end}}
			}
		}
	}
	return best
}

// hasComplement reports whether a field is followed by its own complement, as some formats guard a length.
func (l *Layout) hasComplement(f field) bool {
	return f.size() > 1 && f.order != digits && bytes.HasPrefix(l.input[f.To:], f.spell(^f.read(l.input)))
}

var number = regexp.MustCompile(`\d{1,5}`)

func isBinary(b byte) bool {
	return (b < ' ' || b > '~') && b != '\n' && b != '\r' && b != '\t'
}

// fieldsIn returns all that may be lengths and start in a span, the likeliest first.
func (l *Layout) fieldsIn(s Span, fits func(f field, value int) bool) (fields []field) {
	var all []field
	for at := s.From; at < s.To; at++ {
		all = append(all, fieldsAt(l.input, at)...)
	}
	for _, at := range number.FindAllIndex(l.input[s.From:s.To], -1) {
		all = append(all, field{Span{s.From + at[0], s.From + at[1]}, digits})
	}
	allText := !slices.ContainsFunc(l.input, isBinary)
	all = slices.DeleteFunc(all, func(f field) bool {
		return allText && f.order != digits || !fits(f, int(f.read(l.input))) || l.isKnown(f.Span)
	})
	isText := func(f field) int {
		if f.order != digits && f.size() == 1 && !isBinary(l.input[f.From]) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b field) int { return cmp.Or(isText(a)-isText(b), b.size()-a.size(), b.From-a.From) })
	for _, f := range all {
		if len(fields) < maxResized && !slices.ContainsFunc(fields, func(wider field) bool { return wider.overlaps(f.Span) }) {
			fields = append(fields, f)
		}
	}
	return fields
}

// guesses returns the fields before a span that may count it, and are not known to.
func (l *Layout) guesses(s Span) (guessed []length) {
	for _, f := range l.fieldsIn(Span{max(0, s.From-maxReach), s.From}, func(f field, value int) bool {
		isKnown := func(n length) bool { return n.overlaps(f.Span) }
		return value > 0 && f.To <= s.From && f.To+value+maxGap > s.From && value <= len(l.input) &&
			f.From+value <= len(l.input)+maxGap && !slices.ContainsFunc(l.lengths, isKnown)
	}) {
		guessed = append(guessed, length{f, Span{f.To, len(l.input)}})
	}
	return guessed[:min(len(guessed), maxGuesses)]
}

// Refits returns the input with other bytes in a span, in each way that its lengths might have to follow, the simplest first.
func (l *Layout) Refits(s Span, with []byte) (inputs [][]byte) {
	if s.To = min(s.To, len(l.input)); len(with) == s.size() || len(l.input) > maxSize {
		return nil
	}
	guessed := l.guesses(s)
	for count := 1; count <= maxNesting; count++ {
		for set := range uint(1) << len(guessed) {
			if bits.OnesCount(set) != count {
				continue
			}
			var some []length
			for i, n := range guessed {
				if set>>i&1 == 1 {
					some = append(some, n)
				}
			}
			inputs = append(inputs, l.replace(patch{s, with}, some))
		}
	}
	return inputs
}

// Resized returns inputs in each of which something has grown or shrunk, with its length. A test saw that length as got.
func (l *Layout) Resized(got, growth int) (inputs [][]byte) {
	if len(l.input) > maxSize {
		return nil
	}
	resize := func(n length, more ...length) {
		edit := patch{Span: Span{n.of.To + min(0, growth), n.of.To}}
		if growth > 0 {
			edit.with = bytes.Repeat([]byte(padding), growth/len(padding)+1)[:growth]
		}
		if edit.From >= n.of.From && edit.To <= len(l.input) {
			inputs = append(inputs, l.replace(edit, append(more, n)))
		}
	}
	sure := slices.Clone(l.lengths)
	distance := func(n length) int { return max(int(n.read(l.input))-got, got-int(n.read(l.input))) }
	slices.SortStableFunc(sure, func(a, b length) int { return distance(a) - distance(b) })
	for _, n := range sure[:min(len(sure), maxResized)] {
		resize(n)
	}
	for _, f := range l.fieldsIn(Span{0, min(len(l.input), 4*maxReach)}, func(_ field, value int) bool { return value == got }) {
		for _, header := range []int{0, 1, 2, 4} {
			n := length{f, Span{f.To, f.To + header + got}}
			resize(n)
			if outer := l.guesses(f.Span); header == 0 {
				for _, o := range outer {
					resize(n, o)
				}
			}
		}
	}
	return inputs
}
