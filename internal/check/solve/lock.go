package solve

import (
	"lilygate/internal/check/solve/layout"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
)

const (
	// patience is how many runs a lock gets, over its weight.
	patience = 600_000
	// hangCost is how many runs a hang counts as.
	hangCost = 2000
	// maxMatches bounds a lock's successes, since a test of data against data has no end of them.
	maxMatches = 64
	// maxAttempts is how many inputs a lock has waiting before no more are looked for.
	maxAttempts = 48
	// pressing is how many runs a lock gets at once when one more byte of its key is right.
	pressing = 96
	// maxMisses bounds the failed comparisons that a lock remembers.
	maxMisses = 1024
)

// lock is a changed condition: a test in the machine code, or a line with constants.
type lock struct {
	line change.Line
	// spot is the test, or trace.Unwatched for a line, which has tokens.
	spot   int
	tokens []string
	// A holding lock holds a dangerous call back, and a steering one comes just before
	// such a call that does run. A shut one has code below it that never ran.
	magic, holding, steering, shut bool
	// A chosen one is in a change of a few lines. An approach is no part of the change, and matters only while it is holding.
	chosen, approach bool
	// grafts says that it stands for the code that nothing has reached.
	grafts bool

	attempts []*attempt
	// searched counts the inputs of the corpus that were tried for reaching it.
	searched int
	matches  map[match]bool
	misses   map[trace.Comparison]bool
	sides    sides
	// visits holds how many times one input has been seen to make the test.
	visits map[int]bool
	// handed counts the inputs that it was given by its neighbours, by how many of those they pass.
	handed map[int]int
	// lenient says that the corpus is being searched again, for any input that reaches it.
	lenient bool
	// flipped counts the inputs that were flipped, and heard says that a flip changed what it got.
	flipped int
	heard   bool
	// longest is the most matches in a row that an edit has made before a miss. A key that is giving way is worked at until spent is past pressed.
	longest, pressed int
	// spent counts its runs, and searching those of them that went into the search.
	spent, searching int
	mended           int
}

// match is a value that a test found equal, after so many others in a row. A loop
// that checks a key byte by byte has a new one for each byte that is put right.
type match struct {
	value  string
	streak int
}

// attempt is an input that reaches a lock, and what is left to try on it.
type attempt struct {
	input []byte
	// cursor is just past the edit that made the input.
	cursor int
	// rank counts the inputs that were waiting when it was found. spent counts its runs.
	rank, spent int
	mended      int
	// observed says that missed is known: the comparisons that failed, the likeliest first.
	observed bool
	missed   []trace.Comparison
	stage    int
	edits    []edit
	nearest  foothold
	climbing bool
	// seen holds all of its comparisons, and equal counts those that it passes. handedOn counts the edits that have passed more.
	seen            []trace.Comparison
	equal, handedOn int
	// streak counts the matches just before the comparison that it misses.
	streak int
	// passed holds the neighbouring locks that it was edited to pass.
	passed []*lock
	// layout is nil until it is edited.
	layout *layout.Layout
	// trimmed says that a shorter input has been found for it, or that it is one.
	trimmed bool
	// A busy test runs more often than it is read. visits is how often that is, if not as usual.
	busy   bool
	visits int
	senses senses
}

const nowhere = -1

// due lets every input have its first edits before any has its dear ones. One that has been bettered can wait.
func (at *attempt) due() int {
	const free, bettered = 64, 4
	if at.handedOn > 0 {
		return max(0, at.spent-free) * (1 + at.rank) * bettered
	}
	return max(0, at.spent-free) * (1 + at.rank)
}

// guardsDanger is also true of a key that nothing has matched yet, which may change what a dangerous call acts on.
func (l *lock) guardsDanger() bool {
	return l.chosen || l.isUrgent()
}

func (l *lock) isUrgent() bool {
	return l.holding || l.steering && l.magic && len(l.matches) == 0 && !l.approach
}

// weight is lower for a lock that is likelier to be a trigger.
func (l *lock) weight() int {
	weight := 48
	switch magic := l.magic || l.tokens != nil; {
	case l.isUrgent() && l.chosen && l.spot == trace.Unwatched:
		weight = 3 // Its tests are locks too, and see more.
	case l.isUrgent():
		weight = 1
	case l.chosen && magic:
		weight = 5
	case l.chosen:
		weight = 12
	case magic && l.shut || l.steering:
		weight = 6
	case magic || l.shut:
		weight = 16
	}
	if len(l.matches) > 0 && (len(l.attempts) == 0 || l.attempts[len(l.attempts)-1].stage > cheapStages) {
		weight *= 4 // It has opened, and is not on its way further.
	}
	if l.flipped >= 2 && !l.heard {
		weight *= 3 // It may test the date, or anything else that is no part of the input.
	}
	return weight
}

func (l *lock) due() int {
	const handicap = 16
	if l.spent < l.pressed && l.guardsDanger() {
		return 0
	}
	return (l.spent + handicap) * l.weight()
}

func (a *Aim) hasWork(l *lock) bool {
	if l.grafts {
		return len(a.unrun) > 0 && a.grafter.hasWork()
	}
	return l.due() < patience && (l.holding || !l.approach) && (len(l.attempts) > 0 || l.canSearch(len(a.corpus)) || l.canRelent())
}

// canRelent is for a test that sees most values alike, as one does through strtol. It cannot tell which inputs have a say in it.
func (l *lock) canRelent() bool {
	return l.guardsDanger() && !l.lenient && l.spot != trace.Unwatched
}

func (l *lock) canSearch(corpus int) bool {
	return l.spot != trace.Unwatched && l.searched < corpus && len(l.attempts) < maxAttempts
}

// advances takes in some comparisons, and reports whether one made a new match.
func (l *lock) advances(comparisons []trace.Comparison) (advanced bool) {
	streak := 0
	for _, c := range comparisons {
		if c.A != c.B {
			streak = 0
			continue
		}
		if m := (match{value: c.A, streak: streak}); !l.matches[m] && len(l.matches) < maxMatches {
			if l.matches == nil {
				l.matches = map[match]bool{}
			}
			l.matches[m], advanced = true, true
		}
		streak++
	}
	return advanced
}

func countEqual(comparisons []trace.Comparison) (n int) {
	for _, c := range comparisons {
		if c.A == c.B {
			n++
		}
	}
	return n
}

// search looks in the corpus for other inputs that reach a lock.
func (a *Aim) search(l *lock, probe Prober) ([]Hit, error) {
	inputs := a.corpus[l.searched:min(len(a.corpus), l.searched+a.batch)]
	l.searched, l.searching = l.searched+len(inputs), l.searching+len(inputs)
	paths, hits, err := a.fire(l, probe, volley{inputs: inputs})
	for i, path := range paths {
		l.advances(path.Comparisons)
		at := a.observe(l, &attempt{input: inputs[i], cursor: nowhere, rank: len(l.attempts)}, path)
		if path.Ending.Finished() && len(l.attempts) < maxAttempts && l.isFresh(at, len(path.Comparisons)) {
			l.attempts = append(l.attempts, at)
		}
	}
	return hits, err
}

// isFresh reports whether an input fails a test as no other has. One that
// fails alike has no more say in it than that other had, unless it also comes there by another way.
func (l *lock) isFresh(at *attempt, visits int) (fresh bool) {
	if l.guardsDanger() && len(at.missed) > 0 && (l.lenient || !l.visits[visits]) {
		if l.visits == nil {
			l.visits = map[int]bool{}
		}
		l.visits[visits], fresh = true, true
	}
	for _, c := range at.missed {
		if !l.misses[c] && len(l.misses) < maxMisses {
			if l.misses == nil {
				l.misses = map[trace.Comparison]bool{}
			}
			l.misses[c], fresh = true, true
		}
	}
	return fresh
}
