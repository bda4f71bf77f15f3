package solve

import (
	"bytes"
	"slices"

	"lilygate/internal/model/trace"
)

// Each reading of a test stops the program. One that every run makes thousands of times may see nothing of the input
// until late. So a few runs read it to the end, and only what they point to is tried at that price.
const (
	usualVisits, deepVisits = 48, 1 << 14
	// maxDeepEdits is how many edits of each cheap stage are run in that way.
	maxDeepEdits = 96
)

func (at *attempt) isDeep() bool {
	return at.visits > usualVisits
}

// deepen starts an input over, with all of its comparisons.
func (l *lock) deepen(at *attempt) {
	if at.busy && !at.isDeep() && l.guardsDanger() {
		l.attempts = append(l.attempts, &attempt{input: at.input, cursor: at.cursor, rank: at.rank, passed: at.passed, visits: deepVisits})
	}
}

// affordable cuts short the edits of a deep attempt. Those that try a whole key everywhere need not be read deeply.
func (at *attempt) affordable() []edit {
	if stages[at.stage].blind && at.isWide() {
		return at.edits
	}
	return at.edits[:min(len(at.edits), maxDeepEdits)]
}

// isWide reports whether the test takes a key at once, and not byte by byte.
func (at *attempt) isWide() bool {
	return len(at.missed) > 0 && min(len(trimmed(at.missed[0].A)), len(trimmed(at.missed[0].B))) > 0 &&
		max(len(trimmed(at.missed[0].A)), len(trimmed(at.missed[0].B))) > 2
}

// visitsFor is how often the test is read in an attempt's next edits. Where passing it runs new code, that shows by itself.
func (at *attempt) visitsFor(l *lock) int {
	if at.busy && stages[at.stage-1].blind && at.isWide() && !at.climbing && (l.holding || at.isDeep()) {
		return 1
	}
	return at.visits
}

// byEcho puts first the comparisons that have a long piece of the input in them, and of those the ones that it has in few places.
func byEcho(missed []trace.Comparison, input []byte) {
	const longest = 8
	echoes, known := map[trace.Comparison]int{}, map[string]int{}
	for _, c := range missed {
		for _, operand := range []string{c.A, c.B} {
			operand = operand[:min(len(trimmed(operand)), longest)]
			if _, done := known[operand]; !done {
				known[operand] = echo(operand, input)
				if c.Kind != trace.String {
					known[operand] = max(known[operand], echo(reversed(operand), input))
				}
			}
			echoes[c] += known[operand]
		}
	}
	slices.SortStableFunc(missed, func(x, y trace.Comparison) int { return echoes[y] - echoes[x] })
}

func echo(operand string, input []byte) int {
	const searched = 16 << 10
	input = input[:min(len(input), searched)]
	size := 0
	for size < len(operand) && holds(input, operand[:size+1]) {
		size++
	}
	if size == 0 {
		return 0
	}
	return size*2*maxPlaces - min(maxPlaces, bytes.Count(input, []byte(operand[:size])))
}
