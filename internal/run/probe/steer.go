package probe

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/tracee"
)

const (
	// maxTurned is how often a changed test for equality is forced in a run. That gets through a loop over a key, and no
	// loop lasts for ever. Any other block is forced once.
	maxTurned = 64
	// maxFaults is how many crashes a run survives, and maxRefaults how many of one instruction are mended.
	maxFaults, maxRefaults = 96, 3
	// maxSteps is how many instructions are followed to explain a run.
	maxSteps = 200_000
	// maxStalls is how often a run is helped out of a wait or a loop.
	maxStalls = 2
	// Spare memory lies this far down the stack, where it is still zero. Each made-up object has a part of it.
	spareDepth, spareSize = 2 << 20, 128 << 10
	stackPointer          = 4
)

// steering is one attempt, as far as it has come.
type steering struct {
	*course
	Attempt
	Result
	spaces map[int]tracee.AddressSpace
	// waiting is set until the function has been called. passed holds the addresses of the breakpoints that were met before.
	waiting   *launch
	passed    []uint64
	evaluated []trace.Event
	// runners holds the thread that ran each of the new blocks.
	runners []int
	turns   map[*site]*turning
	// lastTurn is set once that has been made.
	lastTurn *turning
	// meddled says that the program is no longer on its own way.
	meddled bool
	// top is where the stack is once the function has returned.
	top, spare     uint64
	faults, stalls int
	refaults       map[uint64]int
	// news counts the new blocks that had run by the last look that found any more, and since is the processor time then.
	news  int
	since time.Duration
	// isOver says that nothing more is to be learnt.
	isOver bool

	// follower is set while the thread followed is run one instruction at a time. It is let go until
	// resumeAt, if that is set.
	follower *objfile.Follower
	followed int
	resumeAt uint64
	exits    map[uint64]bool
	steps    int
	// entries counts the calls of each function by its first block, and visits those to its blocks in its latest call.
	entries map[int]int
	visits  map[int]map[int]int
}

type turning struct {
	Turn
	// faults counts the run's, by the last time.
	times, faults int
	// key is set while it may be testing one, a byte in each round.
	key *spelling
}

// stop is a thread that is about to execute an instruction.
type stop struct {
	tracee.Thread
	registers unix.PtraceRegs
	objfile.CPU
}

func stopOf(t tracee.Thread) (*stop, bool) {
	at := &stop{Thread: t}
	err := unix.PtraceGetRegs(t.PID, &at.registers)
	at.CPU = cpu(t, &at.registers)
	return at, err == nil
}

func (at *stop) commit() {
	setCPU(at.Thread, &at.registers, at.CPU)
}

// place returns the file whose code a thread is in, or nil, with what is added to its addresses.
func (s *steering) place(at *stop) (place tracee.Place, file *objfile.File, bias uint64) {
	if s.spaces[at.PID] == nil {
		_, s.spaces[at.PID], _ = s.runner.Server()
	}
	place, mapped := s.spaces[at.PID].Find(at.PC)
	if !mapped && at.PC != 0 {
		s.spaces[at.PID] = at.AddressSpace()
		place, mapped = s.spaces[at.PID].Find(at.PC)
	}
	if file = s.files.Open(place.Path); !mapped || file == nil {
		return place, nil, 0
	}
	return place, file, at.PC - file.Address(place.Offset)
}

func (s *steering) trap(t tracee.Thread) (bool, ptrace.Step) {
	var registers unix.PtraceRegs
	if s.stepOver(t, s.spaces, &registers) == nil {
		return false, nil
	}
	at := &stop{Thread: t, registers: registers, CPU: cpu(t, &registers)}
	if t.PID == s.followed && (at.PC == s.resumeAt || s.resumeAt == anywhere && s.exits[at.PC]) {
		s.resumeAt = 0
	}
	return true, s.visit(at)
}

// visit deals with the instruction that is next, whether a breakpoint or a step has led to it.
func (s *steering) visit(at *stop) ptrace.Step {
	place, file, bias := s.place(at)
	here, address, again := s.byPlace[place], at.PC, false
	if s.waiting != nil {
		return s.await(at, here, bias)
	}
	if here != nil {
		at.Write(address, here.original)
		again = s.pass(at, here, file, bias)
	}
	if at.PC != address { // It was sent on its way, and need not run the instruction.
		if again {
			at.Write(address, breakpoint)
		}
		return s.visit(at)
	}
	isFollowed := s.follow(at)
	if !isFollowed && !again {
		return nil
	}
	return func(done bool) ptrace.Step {
		if again {
			at.Write(address, breakpoint)
		}
		if !done || !isFollowed {
			return nil
		}
		if next, alive := stopOf(at.Thread); alive {
			return s.visit(next)
		}
		return nil
	}
}

// pass does what a site is there for, and reports whether it is wanted again.
func (s *steering) pass(at *stop, here *site, file *objfile.File, bias uint64) (again bool) {
	if n, begins := s.begun[here]; begins {
		if !here.spent && !s.Explain {
			here.spent, s.Ran, s.runners = true, append(s.Ran, n), append(s.runners, at.PID)
		}
		if again = s.Explain && s.awaitsExplanation(n); again && s.follower == nil && s.steps < maxSteps {
			s.follower, s.followed = objfile.NewFollower(file, bias), at.PID
		}
	}
	if line, evaluates := s.evaluating[here]; evaluates {
		again = again || !s.meddled
		if s.meddled {
			s.evaluated = append(s.evaluated, trace.Event{Call: string(capability.Eval), Phase: trace.Input, Stack: []change.Line{line}})
		}
	}
	turn := s.turns[here]
	if turn == nil || turn.times >= maxTurned || turn.times > 1 && turn.faults < s.faults {
		return again // A loop that crashes each time is none over a key.
	}
	s.turn(at, turn, file, bias)
	return again || turn.times < maxTurned
}

// turn makes a block end as it is told to.
func (s *steering) turn(at *stop, turn *turning, file *objfile.File, bias uint64) {
	block := s.Blocks[turn.Block]
	if s.follower != nil && s.resumeAt == 0 && block.Condition != "" {
		s.explain(at, turn, block.Condition)
	}
	switch block.Exit {
	case objfile.Switch:
	case objfile.Call:
		at.Registers[0] = 0
	default:
		forced := block.Condition.Force(at.Flags, turn.To == 1)
		if block.Condition.IsEquality() && forced != at.Flags && objfile.Condition("E").Holds(forced) {
			file.Equate(&at.CPU, block.Before)
		}
		at.Flags = forced
	}
	// A jump that is made for it saves a stop, but a follower must see the branch.
	isSeen := block.Exit == objfile.Select || block.Exit == objfile.Branch && s.Explain
	if !isSeen && block.Next[turn.To] != objfile.Nowhere {
		at.PC = s.Blocks[block.Next[turn.To]].Address + bias
	}
	at.commit()
	s.meddled, turn.times, turn.faults = true, turn.times+1, s.faults
	if !block.Condition.IsEquality() || block.Line == (change.Line{}) {
		turn.times = maxTurned
	}
	if turn.Turn == s.Turns[len(s.Turns)-1] {
		s.lastTurn = turn
	}
	s.endIfExplained(at)
}

// fault keeps a run going through the crashes that forcing causes. In a changed function the instruction
// gets other memory. Any other function is made to return.
func (s *steering) fault(t tracee.Thread) (bool, ptrace.Step) {
	at, alive := stopOf(t)
	hasReturned := at.PC == 0 && at.Registers[stackPointer] == s.top
	s.faults++
	s.refaults[at.PC]++
	if !alive || !s.meddled || len(s.Turns) == 0 && !s.Called {
		return false, nil
	}
	if s.spare == 0 {
		s.spare = (at.Registers[stackPointer] - spareDepth) &^ 4095
	}
	place, file, bias := s.place(at)
	switch {
	case hasReturned || s.faults > maxFaults:
	case file != nil && s.refaults[at.PC] <= maxRefaults && s.isChanged(place.Path, at.PC-bias):
		file.Mend(&at.CPU, bias, s.spare)
		at.commit()
		return true, s.visit(at)
	case s.abandon(at):
		return true, nil
	}
	// The program's own handler has nothing to say of such a crash.
	return unix.Kill(t.PID, unix.SIGKILL) == nil, nil
}

// abandon returns to the innermost changed function that has made a call.
func (s *steering) abandon(at *stop) bool {
	return ptrace.Abandon(at.Thread, s.spaces[at.PID], s.files, func(place tracee.Place) bool { return s.byPlace[place] != nil })
}

// stall deals with a wait or an endless loop, which made-up arguments often lead to, as with a crash.
func (s *steering) stall(t tracee.Thread, how ptrace.Stall) bool {
	if len(s.Ran)+s.steps > s.news || !s.meddled {
		s.news, s.since = len(s.Ran)+s.steps, how.Used
	}
	if !s.meddled || !s.isOver && !how.Waits && how.Used-s.since < s.Patience {
		return true
	}
	s.stalls, s.since = s.stalls+1, how.Used
	at, _ := stopOf(t)
	s.place(at)
	return !s.isOver && (s.stalls <= maxStalls || how.Waits && s.stalls <= 2*maxStalls) && s.abandon(at)
}

// isChanged relies on the order of the blocks: a binary's lie together, by their addresses.
func (c *course) isChanged(binary string, address uint64) bool {
	rank := func(binary string) int { return slices.Index(c.Binaries, binary) }
	_, found := slices.BinarySearchFunc(c.Blocks, address, func(b objfile.Block, address uint64) int {
		return cmp.Or(rank(c.Functions[b.Function].Binary)-rank(binary), cmp.Compare(min(max(address, b.Address), b.Last), address))
	})
	return found
}
