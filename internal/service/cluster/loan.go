package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"lilygate/internal/check"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/state/journal"
)

// Lender is the daemon's part in one loan.
type Lender interface {
	check.Watcher
	// Order is called for each worker that takes the job.
	Order() (job.Order, error)
	// Taken records that a worker has the job. If it fails, the worker does not get it.
	Taken(worker, key string) error
	// Lost records that the worker has it no more. An error ends the loan.
	Lost(cause *LostError) error
}

// LostError is an interruption: a worker took a job, and brought no result that can be used.
type LostError struct {
	Worker, Why string
}

func (e *LostError) Error() string {
	return fmt.Sprintf("the worker %s %s", e.Worker, e.Why)
}

// Terms describe a loan.
type Terms struct {
	// Token is from [NewToken].
	Token string
	// Worker and Key are set if one took the job from an earlier daemon.
	Worker, Key string
	Priority    queue.Priority
	Job         job.Job
	Grow        bool
}

// NewToken returns a name for a loan.
func NewToken() string {
	return rand.Text()
}

// Loan is one job in the pool. At most one worker holds it at a time, and only that one's result counts.
type Loan struct {
	terms  Terms
	pool   *Pool
	lender Lender
	// over gets the holder's result, or why there will be none.
	over chan ending

	mu sync.Mutex
	// holding is nil while no worker has the job.
	holding *holding
	// closed is set once over has been sent to, or the loan has ended.
	closed bool
	result jetstream.Msg
}

type ending struct {
	receipt receipt
	from    *holding
	err     error
}

// holding is one worker's turn with a job.
type holding struct {
	shelf
	name, key string
	// since is where the bucket stood when the turn began.
	since mark
	// ctx ends with the turn.
	ctx context.Context
	end context.CancelFunc

	// These are guarded by the loan's lock.
	silence  int
	steps    map[int]func()
	progress check.Progress
	errands  map[string]*running
	sent     int64
}

// Lend offers a job to the workers. The caller must end the loan, unless it leaves it for the next daemon.
func (p *Pool) Lend(ctx context.Context, terms Terms, lender Lender) *Loan {
	l := p.Resume(terms, lender)
	_ = p.offer(ctx, l) // If this fails, a later round does it.
	return l
}

// Resume takes up a loan that an earlier daemon made.
func (p *Pool) Resume(terms Terms, lender Lender) *Loan {
	l := &Loan{terms: terms, pool: p, lender: lender, over: make(chan ending, 1)}
	if terms.Worker != "" {
		l.holding = l.newHolding(terms.Worker, terms.Key)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.loans[terms.Token] = l
	return l
}

func (l *Loan) newHolding(worker, key string) *holding {
	h := &holding{shelf: shelf{l.pool.link, handleOf(worker), l.terms.Token}, name: worker, key: key, steps: map[int]func(){}, errands: map[string]*running{}}
	h.ctx, h.end = context.WithCancel(context.Background())
	return h
}

// End closes the loan, once its result is stored or no longer wanted. A worker that still has the job is told to stop.
func (l *Loan) End() {
	l.pool.mu.Lock()
	delete(l.pool.loans, l.terms.Token)
	l.pool.mu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.release(); l.result != nil {
		_ = l.result.Ack() // If it comes again, it has no loan.
	}
}

func (l *Loan) release() {
	if l.holding != nil {
		l.holding.end()
		l.holding.endStepsBut(nil)
		l.holding = nil
	}
}

func (p *Pool) loan(token string) *Loan {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.loans[token]
}

func (p *Pool) openLoans() []*Loan {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.loans))
}

// heldBy returns the turn of a worker that has the job and has yet to return it, or nil. The caller holds l.mu.
func (l *Loan) heldBy(worker handle) *holding {
	if l.closed || l.holding == nil || l.holding.worker != worker {
		return nil
	}
	return l.holding
}

// grant gives the job to a worker, unless one has it: the broker may deliver a ticket twice.
func (l *Loan) grant(ctx context.Context, worker string) (key string) {
	since, err := l.pool.openBucket(ctx, handleOf(worker))
	if err != nil {
		l.pool.setFault(err)
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if key = NewToken(); l.closed || l.holding != nil || l.lender.Taken(worker, key) != nil {
		return ""
	}
	l.holding = l.newHolding(worker, key)
	l.holding.since = since
	journal.Pooled.In(l.pool.logOf(worker)).Str(journal.Source, l.terms.Job.New.Package.Name).Msgf("%s: taken by %s", l.terms.Job.New.Package, worker)
	return key
}

// hear passes a worker's news on, and reports whether the job is still its own.
func (l *Loan) hear(from handle, n news) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.heldBy(from)
	if h == nil {
		return false
	}
	h.silence = 0
	steps := n.Steps[:min(len(n.Steps), maxSteps)]
	h.endStepsBut(steps)
	for _, s := range steps {
		if h.steps[s.Number] == nil {
			h.steps[s.Number] = l.lender.Begin(check.Stage(words(string(s.Stage))), words(s.What))
		}
	}
	if n.Progress != h.progress {
		h.progress = n.Progress
		l.lender.Progress(n.Progress)
	}
	return true
}

func (h *holding) endStepsBut(open []step) {
	for number, end := range h.steps {
		if !slices.ContainsFunc(open, func(s step) bool { return s.Number == number }) {
			end()
			delete(h.steps, number)
		}
	}
}

// age takes the job from a silent worker. Its ticket comes up again by itself.
func (l *Loan) age() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || l.holding == nil {
		return
	}
	if l.holding.silence++; l.holding.silence <= beatsPerLease {
		return
	}
	lost := &LostError{Worker: l.holding.name, Why: "fell silent"}
	l.release()
	if err := l.lender.Lost(lost); err != nil {
		l.closed = true
		l.over <- ending{err: err}
	}
}
