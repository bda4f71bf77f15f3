package solve

import (
	"slices"

	"lilygate/internal/model/trace"
)

const (
	// maxHandedOn is how many of an input's edits that pass a test are followed up.
	maxHandedOn = 4
	// maxHanded is how many inputs a lock takes that pass one of its neighbours, and as many again for two, and so on.
	maxHanded = 24
)

// handOn follows up an edit that passes more comparisons than its input did. The first such may be a dead end for the next
// test, which searches the corpus. And that test may come whether or not this one is passed, with no branch between them.
func (a *Aim) handOn(l *lock, at *attempt, e edit, input []byte) (hits []Hit) {
	if at.handedOn++; at.handedOn == 1 && at.climbing {
		at.edits = nil
	}
	if at.handedOn > maxHandedOn {
		return nil
	}
	if !e.repeats && !at.climbing {
		at.edits = append(at.repeats(e, input), at.edits...)
	}
	if !l.guardsDanger() && !l.steering {
		return nil
	}
	a.corpus = append(a.corpus, input)
	passed := append(slices.Clone(at.passed), l)
	for _, other := range a.locks {
		if other.isBeside(l) && other.guardsDanger() && !slices.Contains(passed, other) && other.handed[len(passed)] < maxHanded {
			if other.handed == nil {
				other.handed = map[int]int{}
			}
			other.handed[len(passed)]++
			other.attempts = append(other.attempts, &attempt{input: input, cursor: e.cursor(), rank: other.handed[len(passed)] - 1, passed: passed})
		}
	}
	if len(at.passed) > 0 && at.handedOn == 1 {
		// Together they may pick an argument, which runs no new code.
		hits = []Hit{{Input: input, Line: l.line}}
	}
	return hits
}

func (l *lock) isBeside(other *lock) bool {
	return l.spot != trace.Unwatched && l.line.File == other.line.File && max(l.line.Number-other.line.Number, other.line.Number-l.line.Number) <= span
}

// repeats follow an edited record with what it was before. That makes room for a value which must come after this one, and
// keeps a record that the input cannot do without.
func (at *attempt) repeats(e edit, edited []byte) (edits []edit) {
	growth := len(edited) - len(at.input)
	for _, record := range at.layout.Around(max(0, e.cursor()-growth-1)) {
		if end := record.To + growth; record.From <= end {
			both := at.layout.Replace(record, slices.Concat(edited[record.From:end], at.input[record.From:record.To]))
			edits = at.addRewrite(edits, both, e.cursor())
		}
	}
	for i := range edits {
		edits[i].repeats = true
	}
	return slices.DeleteFunc(edits, func(e edit) bool { return e.overflows(at.input) })
}
