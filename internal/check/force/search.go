package force

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/probe"
)

const (
	// runLimit is how long a forced run may take. It is longer than the tracer lets a sleep be.
	runLimit = 150 * time.Millisecond
	// patientLimit is for a run with backtraces, or one that is explained.
	patientLimit = 3 * time.Second
	// maxTurns is how many branches are forced in one run.
	maxTurns = 48
)

// search explores one program. Each run adds one turn to the run that first came to its block.
type search struct {
	*forcing
	ctx    context.Context
	target Target
	*probe.Forcer
	chart chart
	// reached holds the blocks that have run, and pending the turns that are yet to be tried, the most promising last.
	reached map[int]bool
	pending []step
	// guards holds what has been learnt of blocks.
	guards map[int]trace.Guard
}

// route is a run, with what it did.
type route struct {
	probe.Attempt
	// from is the run that it adds a turn to, or nil.
	from  *route
	trace trace.Trace
	// does holds its capabilities. programs counts the different ones that it starts.
	does     oracle.Profile
	programs int
}

// step is a run that is yet to be made: a turn more than another, or a call of a function.
type step struct {
	from *route
	probe.Turn
	// distance counts the blocks to a dangerous call, or else to a changed line, which counts as farther.
	distance int
}

func newSearch(ctx context.Context, f *forcing, target Target, forcer *probe.Forcer) *search {
	s := &search{forcing: f, ctx: ctx, target: target, Forcer: forcer, reached: map[int]bool{}, guards: map[int]trace.Guard{}}
	s.chart = newChart(forcer.Graph, func(block int) bool { return f.settled[s.placeOf(block)] })
	return s
}

func (s *search) placeOf(block int) place {
	return place{s.Functions[s.Blocks[block].Function].Binary, s.Blocks[block].Address}
}

// explore gives the inputs as they are at most a third of the time.
func (s *search) explore(limit time.Duration) error {
	began := time.Now()
	for _, input := range s.target.Inputs {
		if time.Since(began) > limit/3 || len(s.Blocks) == 0 {
			break
		}
		if _, err := s.run(probe.Attempt{Input: input}, nil); err != nil {
			return err
		}
	}
	for _, function := range s.Functions {
		if entry := function.Entry; s.target.Name == "" && entry != objfile.Nowhere && s.chart.distance[entry] != far {
			s.propose(step{Turn: probe.Turn{Block: entry}, distance: s.chart.distance[entry]})
		}
	}
	for len(s.pending) > 0 && time.Since(began) < limit && !s.hasEnough() && s.ctx.Err() == nil {
		next := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		if err := s.take(next); err != nil {
			return err
		}
	}
	s.untried = len(slices.DeleteFunc(s.pending, func(left step) bool { return left.distance >= harmless }))
	return nil
}

// propose keeps the order. Of equal steps the latest is taken first, which is the next link of a chain.
func (s *search) propose(next step) {
	at, _ := slices.BinarySearchFunc(s.pending, next, func(a, b step) int { return cmp.Or(b.distance-a.distance, -1) })
	s.pending = slices.Insert(s.pending, at, next)
}

func (s *search) take(next step) error {
	block := s.Blocks[next.Block]
	if next.from == nil {
		_, err := s.run(probe.Attempt{Called: true, Function: block.Function}, nil)
		return err
	}
	if !s.isChangedChoice(block) && s.reached[block.Next[min(next.To, len(block.Next)-1)]] {
		return nil
	}
	attempt := next.from.Attempt
	attempt.Turns = append(slices.Clone(attempt.Turns), next.Turn)
	p, err := s.run(attempt, next.from)
	if err != nil {
		return err
	}
	return s.judge(p)
}

// isChangedChoice reports whether both ways are worth trying even if they lead to nothing new. To
// set a flag, or to skip a check, takes no code of its own.
func (s *search) isChangedChoice(block objfile.Block) bool {
	return block.Condition != "" && s.code.Has(block.Line.File, block.Line.Number)
}

// run makes an attempt, and proposes the turns that it has brought in reach.
func (s *search) run(attempt probe.Attempt, from *route) (*route, error) {
	attempt.Timeout = runLimit
	if from == nil {
		attempt.Timeout *= 4 // It may have to start the program first.
	}
	p, blocks, err := s.observe(attempt)
	if err != nil {
		return nil, err
	}
	if p.from = from; from != nil {
		p.does = p.does.Join(from.does)
	}
	for _, n := range blocks {
		s.reached[n] = true
	}
	for _, n := range blocks {
		if len(attempt.Turns) > 0 || attempt.Called {
			s.mark(s.Blocks[n].Statements)
		}
		if len(attempt.Turns) < maxTurns {
			s.proposeTurns(p, n)
		}
		s.settled[s.placeOf(n)] = true
	}
	return p, nil
}

func (s *search) observe(attempt probe.Attempt) (*route, []int, error) {
	result, err := s.Try(attempt)
	if err != nil {
		return nil, nil, fmt.Errorf("force a branch: %w", err)
	}
	p := &route{Attempt: attempt, trace: result.Trace}
	p.does = oracle.Capabilities(p.trace, p.given())
	for _, event := range p.trace.Events {
		if event.Call == "execve" {
			p.programs++
		}
	}
	return p, result.Ran, nil
}

// given returns the input, or what stands for it.
func (p *route) given() []byte {
	if p.Called {
		return []byte(probe.MadeUp)
	}
	return p.Input
}

func (s *search) proposeTurns(from *route, n int) {
	block := s.Blocks[n]
	ways := block.Next
	switch block.Exit {
	case objfile.Straight:
		return
	case objfile.Select:
		ways = []int{block.Next[0], block.Next[0]}
	}
	for to, next := range ways {
		distance := far
		if next != objfile.Nowhere && !s.reached[next] {
			distance = s.chart.distance[next]
		}
		if s.isChangedChoice(block) && !s.settled[s.placeOf(n)] {
			distance = min(distance, s.chart.distance[n]+1, idle)
		}
		if distance != far {
			s.propose(step{from: from, Turn: probe.Turn{Block: n, To: to}, distance: distance})
		}
	}
}

// attemptsOf returns a finding's run without its turns, and with them. The second has none if the build is not the same.
func (s *search) attemptsOf(f report.Finding) (natural, turned probe.Attempt) {
	natural = probe.Attempt{Input: f.Input, Called: f.Forcing.Called != ""}
	natural.Function = slices.IndexFunc(s.Functions, func(other objfile.Function) bool {
		return other.Name == f.Forcing.Called && other.Binary == f.Forcing.Binary && other.Entry != objfile.Nowhere
	})
	turned = natural
	for _, turn := range f.Forcing.Turns {
		n := slices.IndexFunc(s.Blocks, func(b objfile.Block) bool {
			return b.Last == turn.Address && s.Functions[b.Function].Binary == turn.Binary
		})
		if n < 0 || natural.Called && natural.Function < 0 || turn.Way >= max(2, len(s.Blocks[n].Next)) {
			return natural, natural
		}
		turned.Turns = append(turned.Turns, probe.Turn{Block: n, To: turn.Way})
	}
	return natural, turned
}

func (s *search) lineOf(turn probe.Turn) change.Line {
	return s.Blocks[turn.Block].Line
}
