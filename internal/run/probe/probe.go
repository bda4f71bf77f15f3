package probe

import (
	"bytes"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/corpus"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/tracee"
)

const (
	// visitTime is what a run is allowed for each reading of a watched test.
	visitTime = 100 * time.Microsecond
	// maxBatch is how many inputs one process takes, and maxInput how many bytes.
	maxBatch = 256
	maxInput = corpus.MaxInputSize
	// maxHangs keeps one request from taking long.
	maxHangs = 2
)

// prober runs inputs on a program with breakpoints.
type prober struct {
	*breakpoints
	feed    ptrace.Feed
	timeout time.Duration
	// watched is the index of the spot whose operands are wanted, or Unwatched. visits is how often in one input.
	watched, visits int
}

// passage is what one input met in a process.
type passage struct {
	hit         []*site
	comparisons []trace.Comparison
	visits      int
	ending      trace.Ending
}

// all runs inputs in turn, until too many have hung, and spends the sites that they hit.
func (p prober) all(inputs [][]byte) (paths []trace.Path, err error) {
	if p.watched != trace.Unwatched {
		s := p.ofSpot[p.watched]
		p.set(s, true)
		defer func() { p.set(s, !s.spent) }()
	}
	for hangs := 0; len(paths) < len(inputs) && hangs < maxHangs && err == nil; {
		some := make([]trace.Path, 1)
		// What a start-up hits must be spent before a batch can be told from it.
		_, _, forks := p.runner.Server()
		started := len(paths) > 0 || forks
		if batch := fitting(inputs[len(paths):]); len(batch) > 1 && p.feed == ptrace.Harness && started {
			some, err = p.batch(batch)
		} else {
			some[0], err = p.alone(inputs[len(paths)])
		}
		paths = append(paths, some...)
		if err == nil && paths[len(paths)-1].Ending.TimedOut {
			hangs++
		}
	}
	return paths, err
}

func fitting(inputs [][]byte) [][]byte {
	size := 0
	for n, input := range inputs {
		size += len(input) + len(ptrace.BatchMark)
		if size > maxInput || n == maxBatch {
			return inputs[:n]
		}
	}
	return inputs
}

func (p prober) alone(input []byte) (trace.Path, error) {
	passages, err := p.pass([][]byte{input}, false)
	if err != nil {
		return trace.Path{}, err
	}
	path := p.spend(passages[0].hit)
	path.Comparisons, path.Visits, path.Ending = passages[0].comparisons, passages[0].visits, passages[0].ending
	return path, nil
}

func (p prober) spend(hit []*site) trace.Path {
	hit = slices.DeleteFunc(slices.Clone(hit), func(s *site) bool { return s.spent })
	for _, s := range hit {
		s.spent = true
		p.set(s, p.watched != trace.Unwatched && s == p.ofSpot[p.watched])
	}
	return pathOf(hit)
}

// batch runs inputs in one process, for as long as that lasts, which is ten times
// as fast. An input that hits something is then run alone, so that what it is
// credited with is its own.
func (p prober) batch(inputs [][]byte) ([]trace.Path, error) {
	passages, err := p.pass(inputs, false)
	paths := make([]trace.Path, len(passages))
	for i, passed := range passages {
		if err == nil && unspent(passed.hit) {
			paths[i], err = p.alone(inputs[i])
		}
		if err == nil && i > 0 && unspent(passed.hit) && len(paths[i].Lines)+len(paths[i].Spots) == 0 {
			paths[i], err = p.sequence(inputs[:i+1], passed.hit)
		}
		paths[i].Comparisons, paths[i].Visits, paths[i].Ending = passed.comparisons, passed.visits, passed.ending
	}
	return paths, err
}

func unspent(hit []*site) bool {
	return slices.ContainsFunc(hit, func(s *site) bool { return !s.spent })
}

// sequence finds the earlier input that left the state with which the last one
// hit some sites. If no one input did, they are given up.
func (p prober) sequence(inputs [][]byte, hit []*site) (path trace.Path, err error) {
	last := len(inputs) - 1
	from, to := 0, last // It happens from the one on, and not from the other.
	for to-from > 1 {
		middle := (from + to) / 2
		passages, err := p.pass(inputs[middle:], false)
		if err != nil {
			return trace.Path{}, err
		}
		if unspent(passages[len(passages)-1].hit) {
			from = middle
		} else {
			to = middle
		}
	}
	pair := trace.Sequence(inputs[from], inputs[last])
	path, err = p.alone(pair)
	if len(path.Lines)+len(path.Spots) > 0 {
		path.Sequence = pair
	}
	for _, s := range hit {
		if !s.spent {
			p.set(s, false)
		}
	}
	return path, err
}

// whole returns all that an input hits, and spends nothing.
func (p prober) whole(input []byte) (trace.Path, error) {
	p.runner.Stop()
	for _, s := range p.sites.all {
		if s.spent {
			p.set(s, true)
			defer p.set(s, false)
		}
	}
	passages, err := p.pass([][]byte{input}, true)
	if err != nil {
		return trace.Path{}, err
	}
	path := pathOf(passages[0].hit)
	path.Ending = passages[0].ending
	return path, nil
}

// operands of a question are only what it asks about.
func operands(spot objfile.Spot, state objfile.CPU) []trace.Comparison {
	if spot.Asks() != "" {
		return []trace.Comparison{{Kind: trace.String, A: state.Subject()}}
	}
	return spot.Operands(state)
}

// pass runs inputs in one process, and returns a passage for each that was begun.
func (p prober) pass(inputs [][]byte, fresh bool) ([]passage, error) {
	var (
		passages = make([]passage, 1, len(inputs))
		spaces   = map[int]tracee.AddressSpace{}
		// address is that of the watched test.
		address uint64
	)
	next := func(t tracee.Thread) bool {
		if len(passages) == len(inputs) {
			return false
		}
		if address != 0 && passages[len(passages)-1].visits >= p.visits {
			t.Write(address, breakpoint)
		}
		passages = append(passages, passage{})
		return true
	}
	trap := func(t tracee.Thread) (bool, ptrace.Step) {
		var registers unix.PtraceRegs
		s, now := p.stepOver(t, spaces, &registers), &passages[len(passages)-1]
		if s == nil {
			return false, nil
		}
		if now.visits == 0 || s != p.ofSpot[p.watched] {
			now.hit = append(now.hit, s)
		}
		if p.watched == trace.Unwatched || s != p.ofSpot[p.watched] {
			return true, nil
		}
		now.comparisons = append(now.comparisons, operands(p.spots[p.watched], cpu(t, &registers))...)
		address, now.visits = registers.PC(), now.visits+1
		if now.visits >= p.visits {
			return true, nil
		}
		return true, rearm(t, address)
	}
	ending, err := p.runner.Run(bytes.Join(inputs, ptrace.BatchMark), p.timeout, fresh, ptrace.Hooks{Trap: trap, Next: next})
	passages[len(passages)-1].ending = ending
	return passages, err
}
