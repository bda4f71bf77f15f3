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
	// On a busy machine, or with a slow input, it may be up to longLimit.
	runLimit, longLimit = 150 * time.Millisecond, time.Second
	// patientLimit is for a run with backtraces, or one that is explained.
	patientLimit = 3 * time.Second
	// A function that is called may spin for briefSpin of processor time, or for longSpin on its way to a dangerous call.
	briefSpin, longSpin = 2 * time.Millisecond, 10 * time.Millisecond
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
	// turned holds the runs that ended in a turn of a changed condition.
	turned []*route
}

// route is a run, with what it did.
type route struct {
	probe.Attempt
	// from is the run that it adds a turn to, or nil.
	from  *route
	trace trace.Trace
	// took is how long it lasted, if it came to an end.
	took time.Duration
	// does holds its capabilities. programs counts the different ones that it starts.
	does     oracle.Profile
	programs int
	// masked holds the dangerous calls that it was the first to make, with nothing to show for it.
	masked []int
}

// step is a run that is yet to be made: a turn more than another, or a call of a function.
type step struct {
	from *route
	probe.Turn
	// distance counts the blocks to a dangerous call. Any other step counts as farther.
	distance int
	// isKnown says that the run before went that way by itself, or that an earlier search has had the condition.
	isKnown bool
}

func newSearch(ctx context.Context, f *forcing, target Target, forcer *probe.Forcer) *search {
	return &search{forcing: f, ctx: ctx, target: target, Forcer: forcer, reached: map[int]bool{}, guards: map[int]trace.Guard{}}
}

func (s *search) newChart() chart {
	return newChart(s.Graph, func(block int) bool { return s.settled[s.placeOf(block)] })
}

func (s *search) placeOf(block int) place {
	return place{s.Functions[s.Blocks[block].Function].Binary, s.Blocks[block].Address}
}

// begin runs the inputs as they are, or proposes to call each function.
func (s *search) begin(until time.Time) error {
	s.chart = s.newChart()
	for i, input := range s.target.Inputs {
		if i > 0 && time.Now().After(until) || len(s.Blocks) == 0 {
			break
		}
		if _, err := s.run(probe.Attempt{Input: input}, nil); err != nil {
			return err
		}
	}
	if s.target.Name == "" {
		for _, entry := range slices.Backward(calleesFirst(s.Graph)) {
			s.propose(step{Turn: probe.Turn{Block: entry}, distance: min(s.chart.distance[entry], harmless)})
		}
	}
	return nil
}

// explore takes the steps that are no farther than some distance.
func (s *search) explore(farthest int, until time.Time) error {
	for len(s.pending) > 0 && time.Now().Before(until) && !s.hasEnough() && s.ctx.Err() == nil {
		next := s.pending[len(s.pending)-1]
		if next.distance > farthest {
			break
		}
		s.pending = s.pending[:len(s.pending)-1]
		if now := s.distanceOf(next); now > next.distance {
			next.distance = now
			s.propose(next)
		} else if err := s.take(next); err != nil {
			return err
		}
	}
	return nil
}

// distanceOf looks at a step again, since other runs may have been where it leads.
func (s *search) distanceOf(next step) int {
	block, goal := s.Blocks[next.Block], next.Block
	if next.from != nil {
		goal = block.Next[min(next.To, len(block.Next)-1)]
	}
	isOwed := next.from == nil || s.isChangedChoice(block)
	if next.distance < harmless && (next.from == nil || isOwed && block.Keyed && !next.isKnown || !s.reached[goal]) {
		return next.distance
	}
	distance := promise(s.Graph, goal, s.reached, s.executed)
	if distance == idle && (!isOwed || next.from != nil && next.isKnown) {
		return far
	}
	return distance
}

// propose keeps the order. Of equal steps the latest is taken first, which is the next link of a chain.
func (s *search) propose(next step) {
	if next.distance == far {
		return
	}
	at, _ := slices.BinarySearchFunc(s.pending, next, func(a, b step) int { return cmp.Or(b.distance-a.distance, -1) })
	s.pending = slices.Insert(s.pending, at, next)
}

func (s *search) take(next step) error {
	attempt := probe.Attempt{Called: true, Function: s.Blocks[next.Block].Function}
	if next.from != nil {
		attempt = next.from.Attempt
		attempt.Turns = append(slices.Clone(attempt.Turns), next.Turn)
	}
	attempt.Patience = briefSpin
	if next.distance < keyed {
		attempt.Patience = longSpin
	}
	p, err := s.run(attempt, next.from)
	if err != nil || next.from == nil {
		return err
	}
	if p.trace.Ending.TimedOut {
		delete(s.settled, s.placeOf(next.Block)) // A direct call may get further.
	}
	if s.isChangedChoice(s.Blocks[next.Block]) {
		s.turned = append(s.turned, &route{Attempt: attempt})
	}
	if err := s.judge(p); err != nil {
		return err
	}
	return s.unmask(p)
}

// isChangedChoice reports whether both ways are worth trying even if they lead to nothing new. To
// set a flag, or to skip a check, takes no code of its own.
func (s *search) isChangedChoice(block objfile.Block) bool {
	return block.Condition != "" && s.code.Has(block.Line.File, block.Line.Number)
}

// run makes an attempt, and proposes the turns that it has brought in reach.
func (s *search) run(attempt probe.Attempt, from *route) (*route, error) {
	// A call has its patience, and an input as it is has no cause to hang.
	attempt.Timeout = longLimit
	if from != nil && !attempt.Called {
		attempt.Timeout = min(max(runLimit, 4*from.took), longLimit)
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
	for i, n := range blocks {
		s.mark(s.Blocks[n].Statements, len(attempt.Turns) > 0 || attempt.Called)
		if len(attempt.Turns) < maxTurns {
			s.proposeTurns(p, n, blocks[min(i+1, len(blocks)-1)])
		}
		if s.isMasked(p, n) {
			p.masked = append(p.masked, n)
		} else if !attempt.Called {
			s.settled[s.placeOf(n)] = true
		}
	}
	return p, nil
}

func (s *search) observe(attempt probe.Attempt) (*route, []int, error) {
	began := time.Now()
	result, err := s.Try(attempt)
	if err != nil {
		return nil, nil, fmt.Errorf("force a branch: %w", err)
	}
	p := &route{Attempt: attempt, trace: result.Trace}
	if !p.trace.Ending.TimedOut {
		p.took = time.Since(began)
	}
	p.does = oracle.Capabilities(p.trace, p.given())
	for _, event := range p.trace.Events {
		if event.Call == "execve" {
			p.programs++
		}
	}
	return p, result.Ran, nil
}

// last is the turn that it adds.
func (p *route) last() probe.Turn {
	return p.Turns[len(p.Turns)-1]
}

// given returns the input, or what stands for it.
func (p *route) given() []byte {
	if p.Called {
		return []byte(probe.MadeUp)
	}
	return p.Input
}

// proposeTurns is for a block that has run for the first time. The next to do so was after.
func (s *search) proposeTurns(from *route, n, after int) {
	block := s.Blocks[n]
	ways := block.Next
	switch block.Exit {
	case objfile.Straight:
		return
	case objfile.Select:
		ways = []int{block.Next[0], block.Next[0]}
	}
	for to, next := range ways {
		turn := step{from: from, Turn: probe.Turn{Block: n, To: to}, distance: far}
		turn.isKnown = s.settled[s.placeOf(n)] || block.Exit == objfile.Branch && next == after && !s.isOtherReached(block, to)
		if next != objfile.Nowhere && !s.reached[next] {
			turn.distance = min(s.chart.distance[next], harmless)
		}
		switch {
		case !s.isChangedChoice(block) || turn.isKnown:
		case s.chart.distance[n] != far:
			turn.distance = min(turn.distance, s.chart.distance[n]+1)
		case block.Keyed:
			turn.distance = min(turn.distance, keyed)
		default:
			turn.distance = min(turn.distance, idle)
		}
		s.propose(turn)
	}
}

// isOtherReached reports whether a branch has gone the other way too, as one in a loop may.
func (s *search) isOtherReached(branch objfile.Block, to int) bool {
	return s.reached[branch.Next[1-to]]
}

// attemptsOf returns a finding's run without its turns, and with them. The second has none if the build is not the same.
func (s *search) attemptsOf(f report.Finding) (natural, turned probe.Attempt) {
	natural = probe.Attempt{Input: f.Input, Called: f.Forcing.Called != "", Patience: longSpin}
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
