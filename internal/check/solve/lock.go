package solve

import (
	"slices"

	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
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

	attempts []*attempt
	// searched counts the inputs of the corpus that were tried for reaching it.
	searched int
	matches  map[match]bool
	misses   map[trace.Comparison]bool
	sides    sides
	// visits holds how many times one input has been seen to make the test.
	visits map[int]bool
	// lenient says that the corpus is being searched again, for any input that reaches it.
	lenient bool
	// spent counts its runs, and searching those of them that went into the search.
	spent, searching int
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
	// observed says that missed is known: the comparisons that failed, the likeliest first.
	observed bool
	missed   []trace.Comparison
	stage    int
	edits    []edit
	nearest  foothold
	climbing bool
	// equal counts the comparisons that it passes, and handedOn says that an edit has passed more.
	equal    int
	handedOn bool
}

const nowhere = -1

// isPerilous is also true of a key that nothing has matched yet, which may change what a dangerous call acts on.
func (l *lock) isPerilous() bool {
	return l.holding || l.steering && l.magic && len(l.matches) == 0
}

// weight is lower for a lock that is likelier to be a trigger.
func (l *lock) weight() int {
	weight := 48
	switch magic := l.magic || l.tokens != nil; {
	case l.isPerilous():
		weight = 1
	case magic && l.shut || l.steering:
		weight = 6
	case magic || l.shut:
		weight = 16
	}
	if len(l.matches) > 0 && (len(l.attempts) == 0 || l.attempts[len(l.attempts)-1].stage > 1) {
		weight *= 4 // It has opened, and is not on its way further.
	}
	return weight
}

func (l *lock) due() int {
	const handicap = 16
	return (l.spent + handicap) * l.weight()
}

func (l *lock) hasWork(corpus int) bool {
	return l.due() < patience && (len(l.attempts) > 0 || l.canSearch(corpus) || l.canRelent())
}

// canRelent is for a test that sees most values alike, as one does through strtol. It cannot tell which inputs have a say in it.
func (l *lock) canRelent() bool {
	return l.isPerilous() && !l.lenient && l.spot != trace.Unwatched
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

// pick does a lock's next piece of work. Cheap ways are tried on several inputs before dear ones on any.
func (a *Aim) pick(l *lock, probe Prober) ([]Hit, error) {
	slices.SortStableFunc(l.attempts, func(x, y *attempt) int { return y.stage - x.stage })
	if len(l.attempts) == 0 && !l.canSearch(len(a.corpus)) {
		l.lenient, l.searched = true, 0
	}
	if len(l.attempts) == 0 || l.attempts[len(l.attempts)-1].stage > 1 && 2*l.searching <= l.spent && l.canSearch(len(a.corpus)) {
		return a.search(l, probe)
	}
	at := l.attempts[len(l.attempts)-1]
	if !at.observed && l.spot != trace.Unwatched {
		paths, hits, err := a.fire(l, probe, [][]byte{at.input}, nil)
		if at.observed = true; len(paths) > 0 {
			l.advances(paths[0].Comparisons)
			a.observe(l, at, paths[0].Comparisons)
		}
		return hits, err
	}
	for ; len(at.edits) == 0 && at.stage < len(stages); at.stage++ {
		at.edits = stages[at.stage](l, at)
	}
	if len(at.edits) == 0 && !at.handedOn && l.isPerilous() {
		at.edits = at.climb()
	}
	edits := at.edits[:min(len(at.edits), a.batch)]
	if at.edits = at.edits[len(edits):]; len(edits) == 0 {
		l.attempts = l.attempts[:len(l.attempts)-1]
		return nil, nil
	}
	inputs, cursors := make([][]byte, len(edits)), make([]int, len(edits))
	for i, e := range edits {
		inputs[i], cursors[i] = e.apply(at.input), e.from+len(e.with)
	}
	paths, hits, err := a.fire(l, probe, inputs, cursors)
	for i, path := range paths {
		if !path.Ending.Finished() || !l.isPerilous() {
			continue
		}
		at.approach(edits[i], inputs[i], path.Comparisons)
		if !at.handedOn && countEqual(path.Comparisons) > at.equal {
			// The first input to pass may be a dead end for the next test, which searches the corpus.
			if at.handedOn, a.corpus = true, append(a.corpus, inputs[i]); at.climbing {
				at.edits = nil
			}
		}
	}
	return hits, err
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
	paths, hits, err := a.fire(l, probe, inputs, nil)
	for i, path := range paths {
		l.advances(path.Comparisons)
		at := a.observe(l, &attempt{input: inputs[i], cursor: nowhere}, path.Comparisons)
		if path.Ending.Finished() && len(l.attempts) < maxAttempts && l.isFresh(at, len(path.Comparisons)) {
			l.attempts = append(l.attempts, at)
		}
	}
	return hits, err
}

// isFresh reports whether an input fails a test as no other has. One that
// fails alike has no more say in it than that other had, unless it also comes there by another way.
func (l *lock) isFresh(at *attempt, visits int) (fresh bool) {
	if l.isPerilous() && len(at.missed) > 0 && (l.lenient || !l.visits[visits]) {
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

// fire runs inputs at a lock. Those that were edited have cursors, and go on if they advance.
func (a *Aim) fire(l *lock, probe Prober, inputs [][]byte, cursors []int) (paths []trace.Path, hits []Hit, err error) {
	primed := a.primers(l)
	all := slices.Concat(primed, inputs)
	if paths, err = probe(all, l.spot); err != nil {
		return nil, nil, err
	}
	for i, path := range paths {
		hit, cursor, edited := Hit{Input: all[i], Path: path, Line: l.line}, nowhere, cursors != nil && i >= len(primed)
		if edited {
			cursor = cursors[i-len(primed)]
		}
		if path.Sequence != nil {
			hit.Input, cursor = path.Sequence, nowhere
		}
		l.spent += cost(path)
		advanced := edited && l.advances(path.Comparisons)
		if advanced && path.Ending.Finished() {
			l.attempts = append(l.attempts, a.observe(l, &attempt{input: all[i], cursor: cursor}, path.Comparisons))
		}
		if advanced && l.steering && a.isBatched() {
			paired, err := withPrerequisite(probe, l, all[:i+1], countEqual(path.Comparisons))
			if err != nil {
				return nil, nil, err
			}
			hits = append(hits, paired...)
		}
		if advanced || len(path.Lines)+len(path.Spots) > 0 {
			a.learn(hit.Input, cursor, path)
			if hits = append(hits, hit); path.Ending.Finished() && path.Sequence == nil {
				a.openers = append(a.openers, hit)
			}
		}
	}
	return paths[min(len(paths), len(primed)):], hits, nil
}

// cost is what a run takes of its lock's share.
func cost(path trace.Path) int {
	runs := 1 + len(path.Comparisons)/4
	if path.Ending.TimedOut {
		runs += hangCost
	}
	return runs
}

// observe keeps the comparisons that failed. The likeliest to matter is the one
// that ended the longest run of matches.
func (a *Aim) observe(l *lock, at *attempt, comparisons []trace.Comparison) *attempt {
	const kept, keptIfPerilous = 4, 12
	streaks, streak := map[trace.Comparison]int{}, 0
	for _, c := range comparisons {
		if c.A == c.B {
			streak++
			continue
		}
		if _, known := streaks[c]; !known && !arePointers(c) {
			at.missed = append(at.missed, c)
		}
		streaks[c], streak = max(streaks[c], streak), 0
	}
	slices.SortStableFunc(at.missed, func(x, y trace.Comparison) int { return streaks[y] - streaks[x] })
	most := kept
	if l.isPerilous() {
		most = keptIfPerilous
	}
	at.observed, at.missed = true, at.missed[:min(len(at.missed), most)]
	at.equal, at.nearest = countEqual(comparisons), foothold{input: at.input, cursor: at.cursor}
	if len(at.missed) > 0 {
		at.nearest.nearness = nearnessTo(at.missed[0], comparisons)
		l.sides.see(comparisons[0])
	}
	for _, c := range at.missed {
		for _, token := range []string{c.A, c.B} {
			if c.Kind == trace.String && l.shut && len(token) > 2 && len(token) <= recipe.MaxTokenSize && !holds(at.input, token) && len(a.wanted) < maxDictionary/2 && !slices.Contains(a.wanted, token) {
				a.wanted = append(a.wanted, token)
			}
		}
	}
	return at
}
