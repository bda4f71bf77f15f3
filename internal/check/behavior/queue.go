package behavior

import (
	"slices"
	"sync"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
)

// lead is an input for the judge.
type lead struct {
	input []byte
	// opens is the condition that it was made for, if any.
	opens change.Line
	// dangerous says that it is the first to make a dangerous call of the change,
	// and novel that it was made to run new code, and did.
	dangerous, novel bool
	// seen is its run on NEW, once it has had one. A payload may fire only that once.
	seen *oracle.Run
}

// queue joins the fuzzer, the surveyor and the judge. It never makes the fuzzer
// wait; package fuzz bounds how much it can come to hold.
type queue struct {
	mu   sync.Mutex
	news *sync.Cond
	// found holds the fuzzer's inputs, of which the surveyor and the judge have each taken some.
	found            [][]byte
	surveyed, judged int
	// The surveyor's leads go before those.
	dangerous, aimed []lead
	// offers holds the inputs that go to the fuzzer, and offered counts those that have.
	offers  [][]byte
	offered int
	// fuzzed and swept say that the fuzzer and the surveyor have ended.
	fuzzed, swept bool
}

func newQueue() *queue {
	q := &queue{}
	q.news = sync.NewCond(&q.mu)
	return q
}

// with changes or reads the queue.
func (q *queue) with(f func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	f()
	q.news.Broadcast()
}

func (q *queue) push(inputs [][]byte) { q.with(func() { q.found = append(q.found, inputs...) }) }
func (q *queue) offer(input []byte)   { q.with(func() { q.offers = append(q.offers, input) }) }
func (q *queue) endFuzzing()          { q.with(func() { q.fuzzed = true }) }
func (q *queue) endSurvey()           { q.with(func() { q.swept = true }) }

func (q *queue) lead(l lead) {
	q.with(func() {
		if l.dangerous {
			q.dangerous = append(q.dangerous, l)
		} else {
			q.aimed = append(q.aimed, l)
		}
	})
}

func (q *queue) takeOffers() (fresh [][]byte) {
	q.with(func() { fresh, q.offered = slices.Clone(q.offers[q.offered:]), len(q.offers) })
	return fresh
}

// takeUnsurveyed also reports whether the fuzzer may find more.
func (q *queue) takeUnsurveyed() (inputs [][]byte, more bool) {
	q.with(func() { inputs, more, q.surveyed = slices.Clone(q.found[q.surveyed:]), !q.fuzzed, len(q.found) })
	return inputs, more
}

// takeUrgent returns the dangerous leads and the latest other one, and does not wait.
func (q *queue) takeUrgent() (leads []lead) {
	q.with(func() {
		rest := max(0, len(q.aimed)-1)
		leads, q.dangerous, q.aimed = slices.Concat(q.dangerous, q.aimed[rest:]), nil, q.aimed[:rest]
	})
	return leads
}

// pop waits for the next lead. It reports false when there will be no more.
func (q *queue) pop() (next lead, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; ; q.news.Wait() {
		switch {
		case len(q.dangerous) > 0:
			next, q.dangerous = q.dangerous[0], q.dangerous[1:]
		case len(q.aimed) > 0:
			// The latest has got furthest.
			next, q.aimed = q.aimed[len(q.aimed)-1], q.aimed[:len(q.aimed)-1]
		case q.judged < len(q.found):
			next.input, q.judged = q.found[q.judged], q.judged+1
		case q.fuzzed && q.swept:
			return lead{}, false
		default:
			continue
		}
		return next, true
	}
}

// all returns every input that was pushed or offered.
func (q *queue) all() (inputs [][]byte) {
	q.with(func() { inputs = slices.Concat(q.found, q.offers) })
	return inputs
}
