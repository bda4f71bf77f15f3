// Package aim owns the making of inputs from the change itself. A backdoor's
// trigger is in the diff, so the constants of a changed condition are put into
// an input that reaches it. It is pure: the caller runs what it proposes.
package aim

import (
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/change"
)

const (
	// maxDictionary keeps the change's tokens from drowning the recipe's.
	maxDictionary = 128
	// maxPlaces is how many words of an input are tried.
	maxPlaces = 96
	// guarded is how far below a condition the lines that it guards are looked for.
	guarded = 10
)

// Aim proposes inputs for one target.
type Aim struct {
	source source
	code   []change.Line
	// unrun holds the changed lines of code that no input has run.
	unrun map[change.Line]bool
	// locks waits in turn, so that no one condition takes all the time.
	locks []*lock
}

// lock is a changed condition, with an input that reaches it.
type lock struct {
	line   change.Line
	input  []byte
	tokens []string
	places [][]int
	tried  int
}

// New starts on a change, given the text of its lines and those that became code.
func New(texts map[change.Line]string, code []change.Line) *Aim {
	a := &Aim{source: newSource(texts), code: slices.SortedFunc(slices.Values(code), change.Line.Compare), unrun: map[change.Line]bool{}}
	for _, line := range code {
		a.unrun[line] = true
	}
	return a
}

// Dictionary returns the tokens of the change's conditions, for the fuzzer.
func (a *Aim) Dictionary() (tokens [][]byte) {
	seen := map[string]bool{}
	for _, line := range a.code {
		if !condition.MatchString(a.source.texts[line]) {
			continue
		}
		for _, token := range a.source.tokens(line) {
			if !seen[token] && len(tokens) < maxDictionary {
				seen[token], tokens = true, append(tokens, []byte(token))
			}
		}
	}
	return tokens
}

var (
	condition = regexp.MustCompile(`\b(if|while|case)\b|[=!]=|&&|\|\||cmp|strstr|memmem`)
	word      = regexp.MustCompile(`[\w-]+`)
)

// Reached takes in that an input was the first to run some lines.
func (a *Aim) Reached(input []byte, lines []change.Line) {
	var places [][]int
	for _, line := range lines {
		delete(a.unrun, line)
		tokens := a.source.tokens(line)
		if len(tokens) == 0 {
			continue
		}
		if places == nil {
			places = append([][]int{{0, len(input)}}, word.FindAllIndex(input, maxPlaces)...)
		}
		a.locks = append(a.locks, &lock{line: line, input: input, tokens: tokens, places: places})
	}
}

// Next returns an input to try. It reports false if there is none for now.
func (a *Aim) Next() ([]byte, bool) {
	for len(a.locks) > 0 {
		l := a.locks[0]
		a.locks = a.locks[1:]
		if input, more := l.next(); more && a.isShut(l.line) {
			a.locks = append(a.locks, l)
			return input, true
		}
	}
	return nil, false
}

// isShut reports whether code just below a line has never run, or the line
// holds both a condition and what that guards.
func (a *Aim) isShut(line change.Line) bool {
	if text := a.source.texts[line]; condition.MatchString(text) && strings.Contains(text, ";") {
		return true
	}
	for range guarded {
		if line.Number++; a.unrun[line] {
			return true
		}
	}
	return false
}

// edits are the ways to bring a token to a word of an input.
var edits = []func(word, token []byte) []byte{
	func(_, token []byte) []byte { return token },
	func(word, token []byte) []byte { return slices.Concat(token, word) },
	func(word, token []byte) []byte { return slices.Concat(word, []byte(" "), token) },
}

func (l *lock) next() ([]byte, bool) {
	n := l.tried
	l.tried++
	token, n := l.tokens[n%len(l.tokens)], n/len(l.tokens)
	place, n := l.places[n%len(l.places)], n/len(l.places)
	if n >= len(edits) {
		return nil, false
	}
	return slices.Concat(l.input[:place[0]], edits[n](l.input[place[0]:place[1]], []byte(token)), l.input[place[1]:]), true
}
