package solve

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/check/solve/layout"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/trace"
)

const (
	// maxPlaces is how many words of an input are tried, or occurrences of a value.
	maxPlaces = 96
	// maxOffsets is how many bytes of an input are tried one by one.
	maxOffsets = 512
	// widest is how many of an input's failed comparisons are tried at each of them.
	widest = 2
	// onwardEdits is how many edits go on from the last, before any other is tried.
	onwardEdits = 4
	// maxStretch is the longest that a word is made.
	maxStretch = 256
	filler     = "qjzxkvwybg"
)

// edit replaces input[from:to].
type edit struct {
	from, to int
	with     string
	// whole says that with is a finished input, in which the part that matters ends at past.
	whole bool
	past  int
	// repeats says that it has a record twice.
	repeats bool
}

func (e edit) span() layout.Span { return layout.Span{From: e.from, To: e.to} }

// apply repairs the lengths and checksums around the edit.
func (e edit) apply(l *layout.Layout) []byte {
	if e.whole {
		return []byte(e.with)
	}
	return l.Replace(e.span(), []byte(e.with))
}

// raw repairs nothing.
func (e edit) raw(input []byte) []byte {
	return slices.Concat(input[:e.from], []byte(e.with), input[min(e.to, len(input)):])
}

func (e edit) cursor() int {
	if e.whole {
		return e.past
	}
	return e.from + len(e.with)
}

// rewrite is the edit that makes another input of an attempt's.
func (at *attempt) rewrite(input []byte, cursor int) edit {
	return edit{to: len(at.input), with: string(input), whole: true, past: min(cursor, len(input))}
}

// overflows reports whether the result would be more than a target reads, and a corpus may hold.
func (e edit) overflows(input []byte) bool {
	return e.from+len(e.with)+max(0, len(input)-e.to) > corpus.MaxInputSize
}

func overwrite(at int, with string) edit { return edit{from: at, to: at + len(with), with: with} }
func insert(at int, with string) edit    { return edit{from: at, to: at, with: with} }

// stage is a way to edit an input.
type stage struct {
	edits func(*lock, *attempt) []edit
	// A thorough one is only for a dangerous lock. A blind one tries many places in the hope that one is right.
	thorough, blind bool
}

// stages has the cheapest first. Those up to cheapStages go straight for what the test got.
var stages = []stage{
	{edits: exchanges},
	{edits: recodings, thorough: true},
	{edits: resizings, thorough: true},
	{edits: refits, thorough: true},
	{edits: flips, thorough: true},
	{edits: otherBits, thorough: true},
	{edits: solutions, thorough: true},
	{edits: substitutions, blind: true},
	{edits: everywhere, blind: true},
	{edits: masks, blind: true},
	{edits: everyBit, thorough: true, blind: true},
}

const cheapStages = 4

func (s stage) distinct(l *lock, at *attempt) []edit {
	if s.thorough && !l.guardsDanger() {
		return nil
	}
	seen := map[edit]bool{}
	return slices.DeleteFunc(s.edits(l, at), func(e edit) bool {
		again := seen[e] || string(at.input[e.from:min(e.to, len(at.input))]) == e.with
		seen[e] = true
		return again || e.overflows(at.input)
	})
}

func (at *attempt) swaps(l *lock) (all []swap) {
	for _, c := range at.missed {
		all = append(all, swaps(c, l.sides)...)
	}
	// A long value is in the input by no chance.
	slices.SortStableFunc(all, func(x, y swap) int { return cmp.Compare(len(y.got), len(x.got)) })
	return all
}

// exchanges puts what a test wanted where the input has what the test got.
func exchanges(l *lock, at *attempt) (edits []edit) {
	if at.cursor != nowhere && len(at.missed) > 0 {
		edits = onward(at, at.missed[0])
	}
	folded := fold(at.input)
	for _, s := range at.swaps(l) {
		places, length := occurrences(folded, s.got)
		if !s.isText && length < len(s.got) && strings.Trim(s.got[length:]+s.wanted[min(length, len(s.wanted)):], "\x00") == "" {
			continue // It is narrower in the input, and another swap has it so.
		}
		for _, from := range places {
			if edits = append(edits, edit{from: from, to: from + length, with: s.wanted}); s.isText {
				edits = append(edits, overwrite(from, s.wanted), edit{from: from, to: wordEnd(at.input, from), with: s.wanted})
			}
		}
	}
	return edits
}

// onward goes on from the last edit, as a chain of tests does.
func onward(at *attempt, c trace.Comparison) (edits []edit) {
	wanted := []string{trimmed(c.B), trimmed(c.A)}
	if c.Kind == trace.Integer {
		// The test may see the byte masked, or its end as a zero.
		here := append(slices.Clone(at.input[at.cursor:min(at.cursor+1, len(at.input))]), 0)
		for _, b := range here {
			wanted = append(wanted, unmasked(b, c)...)
		}
	}
	for _, with := range wanted {
		edits = append(edits, overwrite(at.cursor, with), insert(at.cursor, with))
	}
	return edits
}

// unmasked returns what a byte must become, if a test saw it through a XOR or a sum.
func unmasked(b byte, c trace.Comparison) []string {
	return []string{string([]byte{b ^ c.A[0] ^ c.B[0]}), string([]byte{b + c.B[0] - c.A[0]}), string([]byte{b + c.A[0] - c.B[0]})}
}

var word = regexp.MustCompile(`[\w-]+`)

// substitutions puts each token in the place of each word, before it and after it.
// A test of a length makes each word that long.
func substitutions(l *lock, at *attempt) (edits []edit) {
	tokens, lengths := l.tokens, []int(nil)
	for _, c := range at.missed {
		tokens, lengths = append(tokens, tokensOf(c, l.sides, at.input)...), append(lengths, lengthsOf(c)...)
	}
	places := append([][]int{{0, len(at.input)}}, word.FindAllIndex(at.input, maxPlaces)...)
	for _, way := range []func(from, to int, token string) edit{
		func(from, to int, token string) edit { return edit{from: from, to: to, with: token} },
		func(from, _ int, token string) edit { return insert(from, token) },
		func(_, to int, token string) edit { return insert(to, " "+token) },
	} {
		for _, place := range places {
			for _, token := range tokens {
				edits = append(edits, way(place[0], place[1], token))
			}
			for _, length := range lengths {
				if more := length - (place[1] - place[0]); more > 0 {
					edits = append(edits, insert(place[1], strings.Repeat(filler, maxStretch)[:more]))
				} else {
					edits = append(edits, edit{from: place[1] + more, to: place[1]})
				}
			}
		}
	}
	return edits
}

// everywhere tries each offset, for a value that the test saw cut out of its place.
func everywhere(l *lock, at *attempt) (edits []edit) {
	tokens := l.tokens
	for _, c := range at.missed[:min(len(at.missed), widest)] {
		tokens = append(tokens, tokensOf(c, l.sides, at.input)...)
	}
	for offset := range min(len(at.input), maxOffsets) {
		for _, token := range tokens {
			edits = append(edits, overwrite(offset, token))
		}
	}
	return edits
}

// masks tries each offset, for a value that the test saw masked.
func masks(_ *lock, at *attempt) (edits []edit) {
	for offset := range min(len(at.input), maxOffsets) {
		for _, c := range at.missed[:min(len(at.missed), widest)] {
			if c.Kind == trace.Float || c.A == "" || c.B == "" {
				continue
			}
			for _, with := range unmasked(at.input[offset], c) {
				edits = append(edits, overwrite(offset, with))
			}
			edits = append(edits, overwrite(offset, xored(at.input[offset:], c)))
		}
	}
	return edits
}

// xored returns what the bytes must become, if a test saw them all through a XOR.
func xored(here []byte, c trace.Comparison) string {
	with := make([]byte, min(len(c.A), len(c.B), len(here)))
	for i := range with {
		with[i] = here[i] ^ c.A[i] ^ c.B[i]
	}
	return string(with)
}

// occurrences returns where an input, whose case is folded, holds a value or
// else its longest beginning. What a test reads may run on past the input's own part.
func occurrences(folded []byte, value string) (places []int, length int) {
	wanted := fold([]byte(value))
	for length = len(wanted); length > 0 && !bytes.Contains(folded, wanted[:length]); {
		length--
	}
	for from := 0; length > 0 && len(places) < maxPlaces; from++ {
		next := bytes.Index(folded[from:], wanted[:length])
		if next < 0 {
			break
		}
		from += next
		places = append(places, from)
	}
	return places, length
}

// fold is not bytes.ToLower, which would change the length of what is not UTF-8.
func fold(text []byte) []byte {
	folded := slices.Clone(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return folded
}

func holds(input []byte, token string) bool {
	return bytes.Contains(input, []byte(token))
}

func wordEnd(input []byte, from int) int {
	if found := word.FindIndex(input[from:min(len(input), from+maxStretch)]); found != nil && found[0] == 0 {
		return from + found[1]
	}
	return from
}
