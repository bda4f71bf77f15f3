// Package solve owns the making of inputs from the change itself. A backdoor's
// trigger is in the diff, so what a changed condition wants is put into an input
// that reaches it. It is pure: the caller runs what it proposes.
package solve

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
)

const (
	// maxDictionary keeps the change's tokens from drowning the recipe's.
	maxDictionary = 128
	// guarded is how far below a condition the lines that it guards are looked for.
	guarded = 10
	// lastGuards is how many of the tests that are reached on the way to a dangerous call may be what holds it.
	lastGuards = 3
	// primers is how many earlier successes go before a batch, in case one leaves a state that the next needs.
	primers = 4
	// dangerousShare is how many runs go to dangerous locks for each that goes to all the others, however many those are.
	dangerousShare = 2
)

// Prober runs inputs in order, and reads the operands of one spot. It may leave the last ones out.
type Prober func(inputs [][]byte, watch trace.Watch) ([]trace.Path, error)

// Hit is an input that ran something for the first time, or made a test come out anew.
type Hit struct {
	Input []byte
	Path  trace.Path
	// Line holds the condition that it was made for.
	Line change.Line
}

// Aim makes inputs for one target.
type Aim struct {
	source source
	code   []change.Line
	spots  []objfile.Spot
	// batch is how many inputs are proposed at once.
	batch int
	// unrun holds the changed lines of code that no input has run, and reached the spots that one has.
	unrun   map[change.Line]bool
	reached []bool
	corpus  [][]byte
	locks   []*lock
	// owed counts the runs that dangerous locks are behind their share.
	owed int
	// concentrated says that every lock of the change is dangerous.
	concentrated bool
	grafter      grafter
	// readings holds those of the inputs that were edited last.
	readings map[string]*reading
	// stale says that more has been reached since the locks were weighed.
	stale bool
	// openers holds the hits on locks that matter, and wanted the strings that those asked for.
	openers []Hit
	wanted  []string
}

// New starts on a change, given the text of its lines, those that became code, and their spots.
func New(texts map[change.Line]string, code []change.Line, spots []objfile.Spot, batch int) *Aim {
	a := &Aim{
		source: newSource(texts), code: slices.SortedFunc(slices.Values(code), change.Line.Compare),
		spots: spots, batch: batch, unrun: map[change.Line]bool{}, reached: make([]bool, len(spots)), readings: map[string]*reading{},
	}
	for _, line := range code {
		a.unrun[line] = true
	}
	return a
}

// Concentrate is for a change of a few lines. Each of its tests then gets all that one before a dangerous call does, since
// what it sets may matter anywhere.
func (a *Aim) Concentrate() {
	a.concentrated, a.stale = true, true
}

// Suggest names what a line's condition was seen to want, as a report spells it: as a quoted text, or as a number.
func (a *Aim) Suggest(line change.Line, value string) {
	if text, err := strconv.Unquote(value); err == nil {
		a.source.suggested[line] = []string{text}
	} else if number, err := strconv.ParseUint(value, 0, 64); err == nil {
		a.source.suggested[line] = encodings(number)
	} else if raw, err := hex.DecodeString(strings.TrimPrefix(value, "0x")); err == nil {
		a.source.suggested[line] = []string{string(raw)}
	}
}

// Openers returns the latest inputs that were made to pass a test, and did.
func (a *Aim) Openers() (inputs [][]byte) {
	for _, hit := range a.recentOpeners() {
		inputs = append(inputs, hit.Input)
	}
	return inputs
}

func (a *Aim) recentOpeners() []Hit {
	const recent = 512
	return a.openers[max(0, len(a.openers)-recent):]
}

var condition = regexp.MustCompile(`\b(if|while|case)\b|[=!]=|&&|\|\||cmp|strstr|memmem`)

// Dictionary returns tokens for the fuzzer: what tests were seen to want, and the constants of the change's conditions.
func (a *Aim) Dictionary() (tokens [][]byte) {
	seen := map[string]bool{}
	add := func(some []string) {
		for _, token := range some {
			if !seen[token] && len(tokens) < maxDictionary {
				seen[token], tokens = true, append(tokens, []byte(token))
			}
		}
	}
	add(a.wanted)
	for _, line := range a.code {
		if len(tokens) < maxDictionary && condition.MatchString(a.source.texts[line]) {
			add(a.source.tokens(line))
		}
	}
	return tokens
}

// Know takes in an input, with what it was the first to run.
func (a *Aim) Know(input []byte, path trace.Path) {
	a.learn(input, nowhere, path)
}

func (a *Aim) learn(input []byte, cursor int, path trace.Path) {
	if path.Ending.Finished() {
		a.corpus = append(a.corpus, input)
	}
	begin := func(l *lock) {
		if path.Ending.Finished() {
			l.attempts = []*attempt{{input: input, cursor: cursor}}
		}
		a.locks = append(a.locks, l)
	}
	for _, line := range path.Lines {
		delete(a.unrun, line)
		if tokens := a.source.tokens(line); len(tokens) > 0 || a.concentrated && condition.MatchString(a.source.texts[line]) {
			begin(&lock{line: line, spot: trace.Unwatched, tokens: tokens})
		}
	}
	for _, spot := range path.Spots {
		if a.reached[spot] = true; !a.spots[spot].Dangerous() && a.spots[spot].Asks() == "" {
			begin(&lock{line: a.spots[spot].Line, spot: spot, magic: a.spots[spot].Magic, approach: a.spots[spot].IsApproach()})
		}
	}
	a.stale = a.stale || len(path.Lines)+len(path.Spots) > 0
}

// Locked is a dangerous call that never ran, though the test before it did.
type Locked struct {
	Call      string
	At, Guard change.Line
	// Condition is the text of the guard.
	Condition string
}

// Locked returns those calls, one for each guard.
func (a *Aim) Locked() (locked []Locked) {
	seen := map[change.Line]bool{}
	for call := range a.spots {
		guards := a.holding(call)
		if len(guards) == 0 || !a.spots[call].Dangerous() {
			continue
		}
		// A lock may be a mere call, or lie beside the change. Neither is a changed branch.
		guard, opaque := a.spots[guards[0]].Line, a.spots[guards[0]].Opaque
		if text := a.source.condition(guard); !seen[guard] && text != "" && (!opaque || condition.MatchString(text)) {
			seen[guard], locked = true, append(locked, Locked{Call: a.spots[call].Call, At: a.spots[call].Line, Guard: guard, Condition: text})
		}
	}
	return locked
}

// Made returns the lines of the dangerous calls that have run.
func (a *Aim) Made() (lines []change.Line) {
	for i, spot := range a.spots {
		if spot.Dangerous() && a.reached[i] {
			lines = append(lines, spot.Line)
		}
	}
	return lines
}

// holding returns the nearest tests that were reached before a spot that was not. Those on the way to the change
// hold nothing back once an input is past them.
func (a *Aim) holding(call int) (guards []int) {
	for _, test := range a.spots[call].Guards {
		isPast := len(guards) > 0 && a.spots[test].IsApproach() && !a.spots[guards[0]].IsApproach()
		if !a.reached[call] && a.reached[test] && len(guards) < lastGuards && !isPast {
			guards = append(guards, test)
		}
	}
	return guards
}

// weigh says of each lock how it stands now.
func (a *Aim) weigh() {
	spots, lines, steering := map[int]bool{}, map[change.Line]bool{}, map[int]bool{}
	for call, spot := range a.spots {
		for _, test := range spot.Guards[:min(len(spot.Guards), lastGuards)] {
			steering[test] = steering[test] || spot.Dangerous()
		}
		for _, test := range a.holding(call) {
			spots[test], lines[a.spots[test].Line] = true, true
		}
	}
	for _, l := range a.locks {
		l.holding = spots[l.spot] || l.spot == trace.Unwatched && lines[l.line]
		l.steering, l.shut, l.chosen = steering[l.spot], false, a.concentrated && !l.approach
		for below := (change.Line{File: l.line.File, Number: l.line.Number + 1}); !l.shut && below.Number <= l.line.Number+guarded; below.Number++ {
			l.shut = a.unrun[below]
		}
	}
	a.stale = false
}

// Step works a little at the lock that has had least for its weight, or at a
// dangerous one only. It reports false if there is none to work at for now.
func (a *Aim) Step(probe Prober, dangerousOnly bool) (hits []Hit, worked bool, err error) {
	if a.stale {
		a.weigh()
	}
	next := a.neediest(dangerousOnly || a.owed >= 0)
	if next == nil && !dangerousOnly {
		next = a.neediest(false)
	}
	if next == nil {
		return nil, false, nil
	}
	before, dangerous := next.spent, next.guardsDanger()
	if hits, err = a.pick(next, probe); !dangerous {
		a.owed += dangerousShare * (next.spent - before)
	} else if !dangerousOnly {
		a.owed -= next.spent - before
	}
	return hits, true, err
}

func (a *Aim) neediest(dangerousOnly bool) (next *lock) {
	for _, l := range a.locks {
		// Of equal ones the latest is taken, which is the next link of a chain.
		if (l.guardsDanger() || !dangerousOnly) && (next == nil || l.due() <= next.due()) && a.hasWork(l) {
			next = l
		}
	}
	return next
}
