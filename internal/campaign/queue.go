package campaign

import (
	"slices"
	"sync"
)

// queue carries inputs from the fuzzer to the judge. It never makes the fuzzer
// wait; package fuzz bounds how much it can come to hold.
type queue struct {
	mu     sync.Mutex
	news   *sync.Cond
	inputs [][]byte
	taken  int
	closed bool
	// aimed holds the inputs that go the other way, and offered counts those that have.
	aimed   [][]byte
	offered int
}

func newQueue() *queue {
	q := &queue{}
	q.news = sync.NewCond(&q.mu)
	return q
}

func (q *queue) push(inputs [][]byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inputs = append(q.inputs, inputs...)
	q.news.Signal()
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.news.Signal()
}

// waiting reports whether pop has an input ready.
func (q *queue) waiting() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.taken < len(q.inputs)
}

// idle reports whether the fuzzer runs, and has no input ready.
func (q *queue) idle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return !q.closed && q.taken == len(q.inputs)
}

func (q *queue) offer(input []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.aimed = append(q.aimed, input)
}

func (q *queue) takeOffers() [][]byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	fresh := q.aimed[q.offered:]
	q.offered = len(q.aimed)
	return slices.Clone(fresh)
}

// pop waits for the next input. It reports false when there will be no more.
func (q *queue) pop() ([]byte, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.taken == len(q.inputs) {
		if q.closed {
			return nil, false
		}
		q.news.Wait()
	}
	q.taken++
	return q.inputs[q.taken-1], true
}

// all returns every input that was pushed or offered.
func (q *queue) all() [][]byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Concat(q.inputs, q.aimed)
}
