package solve

import (
	"cmp"
	"slices"

	"lilygate/internal/model/recipe"
	"lilygate/internal/model/trace"
)

// pick does a lock's next piece of work, on the input that has had least for its rank. Of equal ones it takes the latest.
func (a *Aim) pick(l *lock, probe Prober) ([]Hit, error) {
	if l.grafts {
		_, hits, err := a.fire(l, probe, volley{inputs: a.grafter.next(a.batch), bare: true})
		return hits, err
	}
	slices.SortStableFunc(l.attempts, func(x, y *attempt) int { return cmp.Or(y.due()-x.due(), x.streak-y.streak) })
	if len(l.attempts) == 0 && !l.canSearch(len(a.corpus)) {
		l.lenient, l.searched = true, 0
	}
	if len(l.attempts) == 0 || l.attempts[len(l.attempts)-1].stage > cheapStages && 2*l.searching <= l.spent && l.canSearch(len(a.corpus)) {
		return a.search(l, probe)
	}
	at := l.attempts[len(l.attempts)-1]
	switch {
	case !at.observed && l.spot != trace.Unwatched:
		return a.look(l, at, probe)
	case at.layout == nil:
		return a.layOut(l, at, probe)
	}
	if a.refill(l, at); len(at.edits) == 0 {
		l.attempts = slices.DeleteFunc(l.attempts, func(other *attempt) bool { return other == at })
		return nil, nil
	}
	defer func(before int) { at.spent += l.spent - before }(l.spent)
	return a.try(l, at, probe)
}

// look runs an attempt's input as it is.
func (a *Aim) look(l *lock, at *attempt, probe Prober) ([]Hit, error) {
	paths, hits, err := a.fire(l, probe, volley{inputs: [][]byte{at.input}, visits: at.visits})
	if at.observed = true; len(paths) > 0 {
		l.advances(paths[0].Comparisons)
		a.observe(l, at, paths[0])
	}
	return hits, err
}

// refill gives an attempt its next edits, if it has none.
func (a *Aim) refill(l *lock, at *attempt) {
	for ; len(at.edits) == 0 && at.stage < len(stages); at.stage++ {
		if at.stage == cheapStages {
			l.deepen(at)
		}
		if at.edits = stages[at.stage].distinct(l, at); at.isDeep() {
			at.edits = at.affordable()
		}
	}
	if len(at.edits) == 0 && at.handedOn == 0 && l.guardsDanger() && !at.isDeep() {
		at.edits = at.climb()
		at.layout = a.read(at.input).Layout
	}
}

// try runs an attempt's next edits, and follows up those that come nearer.
func (a *Aim) try(l *lock, at *attempt, probe Prober) ([]Hit, error) {
	v := volley{visits: at.visitsFor(l), from: at}
	edits := at.edits[:min(len(at.edits), a.batch, max(1, deepVisits/max(1, v.visits)/4))]
	if at.streak > 0 && at.spent == 0 {
		edits = edits[:min(len(edits), onwardEdits)]
	}
	for _, e := range edits {
		v.inputs, v.cursors = append(v.inputs, e.apply(at.layout)), append(v.cursors, e.cursor())
	}
	at.edits = at.edits[len(edits):]
	paths, hits, err := a.fire(l, probe, v)
	for i, path := range paths {
		if !path.Ending.Finished() {
			continue
		}
		if l.guardsDanger() {
			at.approach(edits[i], v.inputs[i], path.Comparisons)
			at.sense(edits[i], path.Comparisons)
		}
		if err == nil && at.isUpsetting(l, edits[i], path) {
			var more []Hit
			more, err = a.mend(l, at, edits[i], probe)
			hits = append(hits, more...)
		}
		if countEqual(path.Comparisons) > at.equal && (l.guardsDanger() || l.magic) {
			hits = append(hits, a.handOn(l, at, edits[i], v.inputs[i])...)
		}
	}
	return hits, err
}

// volley is inputs that are run together.
type volley struct {
	inputs [][]byte
	// visits is how often the test is read, if not as usual.
	visits int
	// bare says that no primers go before them.
	bare bool
	// Edited ones come from an attempt, and have cursors.
	from    *attempt
	cursors []int
}

// fire runs inputs at a lock. Those that were edited go on if they advance.
func (a *Aim) fire(l *lock, probe Prober, v volley) (paths []trace.Path, hits []Hit, err error) {
	if len(v.inputs) == 0 {
		l.spent += a.batch // Making none took time too.
		return nil, nil, nil
	}
	watch, primed := a.load(l, v)
	all := slices.Concat(primed, v.inputs)
	if paths, err = probe(all, watch); err != nil {
		return nil, nil, err
	}
	for i, path := range paths {
		hit, cursor, edited := Hit{Input: all[i], Path: path, Line: l.line}, nowhere, v.from != nil && i >= len(primed)
		if edited && path.Sequence == nil {
			cursor = v.cursors[i-len(primed)]
		}
		if path.Sequence != nil {
			hit.Input = path.Sequence
		}
		l.spent += cost(path)
		advanced := edited && l.advances(path.Comparisons)
		if advanced && path.Ending.Finished() {
			a.goOn(l, &attempt{input: all[i], cursor: cursor, passed: v.from.passed, visits: v.from.visits}, path)
		}
		if advanced && l.steering && a.isBatched() {
			paired, err := withPrerequisite(probe, watch, l, all[:i+1], countEqual(path.Comparisons))
			if err != nil {
				return nil, nil, err
			}
			hits = append(hits, paired...)
		}
		if advanced || len(path.Lines)+len(path.Spots) > 0 {
			a.keep(hit, cursor)
			hits = append(hits, hit)
		}
	}
	return paths[min(len(paths), len(primed)):], hits, nil
}

// load returns what to watch in a volley, and the inputs that go before it.
func (a *Aim) load(l *lock, v volley) (watch trace.Watch, primed [][]byte) {
	if l.spot != trace.Unwatched {
		watch = trace.Watch{Spot: l.spot, Visits: cmp.Or(v.visits, usualVisits)}
	}
	if v.visits <= usualVisits && !v.bare {
		primed = a.primers(l)
	}
	return watch, primed
}

// goOn takes up an edit that has advanced.
func (a *Aim) goOn(l *lock, next *attempt, path trace.Path) {
	l.attempts = append(l.attempts, a.observe(l, next, path))
	if next.streak > l.longest {
		l.longest, l.pressed = next.streak, l.spent+pressing
	}
}

func (a *Aim) keep(hit Hit, cursor int) {
	a.learn(hit.Input, cursor, hit.Path)
	if hit.Path.Ending.Finished() && hit.Path.Sequence == nil {
		a.openers = append(a.openers, hit)
	}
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
// that ended the longest run of matches, and then the one that has most of the input in it.
func (a *Aim) observe(l *lock, at *attempt, path trace.Path) *attempt {
	const kept, keptIfDangerous = 4, 12
	comparisons, streaks, streak := path.Comparisons, map[trace.Comparison]int{}, 0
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
	most := kept
	if l.guardsDanger() {
		most = keptIfDangerous
	}
	if len(at.missed) > most && l.guardsDanger() {
		byEcho(at.missed, at.input)
	}
	slices.SortStableFunc(at.missed, func(x, y trace.Comparison) int { return streaks[y] - streaks[x] })
	at.observed, at.seen, at.missed = true, comparisons, at.missed[:min(len(at.missed), most)]
	at.equal, at.nearest = countEqual(comparisons), foothold{input: at.input, cursor: at.cursor}
	at.busy = path.Visits >= usualVisits
	if at.isDeep() {
		at.visits = min(at.visits, path.Visits+usualVisits)
	}
	if len(at.missed) > 0 {
		at.streak = streaks[at.missed[0]]
		at.nearest.nearness = nearnessTo(at.missed[0], comparisons)
		l.sides.see(comparisons[0])
	}
	if l.shut {
		a.want(at)
	}
	return at
}

// want keeps for the dictionary the strings that an input lacks.
func (a *Aim) want(at *attempt) {
	for _, c := range at.missed {
		for _, token := range []string{c.A, c.B} {
			isToken := c.Kind == trace.String && len(token) > 2 && len(token) <= recipe.MaxTokenSize
			if isToken && !holds(at.input, token) && len(a.wanted) < maxDictionary/2 && !slices.Contains(a.wanted, token) {
				a.wanted = append(a.wanted, token)
			}
		}
	}
}
