package layout

import (
	"bytes"
	"slices"
)

const (
	// maxOverhead is the most bytes of a record that its length does not count, and maxTag the most before its length.
	maxOverhead, maxTag = 16, 4
	// maxPreamble is how far into an input its first record is looked for.
	maxPreamble = 32
	maxRecords  = 512
)

// chain is records that follow one another to the end of the input, each with a length in the same place.
type chain struct {
	records []Span
	// length is that field, in a record that starts at 0. overhead counts the bytes of a record that it does not.
	length   field
	overhead int
	// evidence grows with how unlikely it is to be chance.
	evidence int
}

func (c chain) isSure() bool {
	const enough = 6
	return c.evidence >= enough
}

// bestChain tries each framing. The last record may be followed by a checksum of them all.
func bestChain(input []byte, sums []Sum) (best chain) {
	ends := []int{len(input)}
	if len(sums) > 0 && sums[len(sums)-1].To == len(input) {
		ends = append(ends, sums[len(sums)-1].From)
	}
	for _, end := range ends {
		for tag := range maxTag + 1 {
			for _, f := range fieldsAt(input, tag) {
				for start := 0; start <= maxPreamble && start+f.To <= end; start++ {
					for overhead := 0; overhead <= maxOverhead && f.read(input[start:]) < uint64(end); overhead++ {
						if c := (chain{length: f, overhead: overhead}).walk(input[:end], start, sums); c.evidence > best.evidence {
							best = c
						}
					}
				}
			}
		}
	}
	return best
}

// walk has no evidence unless the records end with the input.
func (c chain) walk(input []byte, at int, sums []Sum) chain {
	start, count, last, evidence := at, 0, -1, 0
	for ; at+c.length.To <= len(input) && count < maxRecords; count++ {
		value := int(c.length.read(input[at:]))
		if value+c.overhead < c.length.To || value == 0 && last <= 0 {
			break
		}
		if value != last {
			evidence += c.length.size()
		}
		at, last = at+value+c.overhead, value
	}
	if at != len(input) || count < 2 {
		return chain{}
	}
	records := make([]Span, count)
	for i := range records {
		records[i] = Span{start, start + int(c.length.read(input[start:])) + c.overhead}
		start = records[i].To
	}
	if c.length.size() == 1 {
		evidence = 1 // A walk by bytes ends somewhere, and a longer one is no likelier to be right.
		if records[0].From <= maxGap && c.overhead <= maxTag {
			evidence = min(len(records), 5)
		}
	}
	for _, s := range sums {
		if slices.ContainsFunc(records, func(r Span) bool { return r.To == s.To && r.holds(s.Of) }) {
			evidence += 2 * s.size()
		}
	}
	c.records, c.evidence = records, evidence
	return c
}

// lengthOf returns a record's length, which counts up to its checksum if it has one.
func (l *Layout) lengthOf(r Span) length {
	f := l.chain.length
	f.From, f.To = f.From+r.From, f.To+r.From
	n := length{f, Span{f.To, r.To}}
	for _, s := range l.sums {
		if s.To == r.To && s.From >= f.To && s.Of.From <= f.To+maxGap && r.holds(s.Of) {
			n.of.To = s.From
		}
	}
	return n
}

// Records returns those that the input seems to consist of.
func (l *Layout) Records() []Span {
	return l.chain.records
}

// Tag returns where a record says of what kind it is: before its length, or else after it.
func (l *Layout) Tag(r Span) Span {
	if l.chain.length.From > 0 {
		return Span{r.From, r.From + l.chain.length.From}
	}
	n := l.lengthOf(r)
	return Span{n.To, min(r.To, n.To+min(maxTag, max(1, n.of.size()-int(n.read(l.input)))))}
}

// Retagged returns a copy of a record as one of another kind. The tag must be as long as its own.
func (l *Layout) Retagged(r Span, tag []byte) []byte {
	return l.Replace(l.Tag(r), tag)[r.From:r.To]
}

// Around returns what may be the record that holds an offset: by its length, by the marks that end one in text, or all of the input.
func (l *Layout) Around(at int) (spans []Span) {
	here := Span{at, at + 1}
	add := func(s Span) {
		if s.From >= 0 && s.To <= len(l.input) && s.holds(here) && !slices.Contains(spans, s) {
			spans = append(spans, s)
		}
	}
	if at >= len(l.input) || len(l.input) > maxSize {
		return nil
	}
	for _, r := range l.chain.records {
		add(r)
	}
	for _, marks := range []string{"\n\n", "<>", ",,", ";;", "  ", "{}", "&&", "\x00\x00"} {
		from, to := bytes.LastIndexByte(l.input[:at], marks[0]), bytes.IndexByte(l.input[at:], marks[1])
		if marks[0] == marks[1] {
			from++
		}
		if to >= 0 {
			add(Span{from, at + to + 1})
		}
	}
	add(Span{0, len(l.input)})
	guessed := l.guesses(here)
	for _, n := range guessed[:min(len(guessed), maxNesting)] {
		for _, tag := range []int{0, 1, 2, 4} {
			for _, more := range []int{0, 1, 2, 4, 8} {
				add(Span{n.From - tag, n.To + int(n.read(l.input)) + more})
			}
		}
	}
	return spans
}
