package probe

import (
	"slices"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/objfile"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

const (
	// maxTurned is how often one block is forced in a run. That gets through a loop over a key, and no loop lasts for ever.
	maxTurned = 64
	// maxFaults is how many crashes a run survives, and maxSteps how many instructions are followed to explain it.
	maxFaults = 256
	maxSteps  = 200_000
	// Spare memory lies this far down the stack, where it is still zero. Each made-up object has a part of it.
	spareDepth, spareSize = 2 << 20, 128 << 10
	stackPointer          = 4
)

// argumentRegisters are rdi, rsi, rdx, rcx, r8 and r9.
var argumentRegisters = []int{7, 6, 2, 1, 8, 9}

// steering is one attempt, as far as it has come.
type steering struct {
	*course
	Attempt
	Result
	spaces map[int]tracee.AddressSpace
	// ready is where the function is to be called, until it has been.
	ready *site
	turns map[*site]*turning
	// meddled says that the program is no longer on its own way.
	meddled bool
	spare   uint64
	faults  int

	// follower is set while the thread followed is run one instruction at a time. It is let go until
	// resumeAt, if that is set.
	follower *objfile.Follower
	followed int
	resumeAt uint64
	steps    int
}

type turning struct {
	Turn
	times int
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
	place, mapped := s.spaces[at.PID].Find(at.PC)
	if !mapped {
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
	if t.PID == s.followed && at.PC == s.resumeAt {
		s.resumeAt = 0
	}
	return true, s.visit(at)
}

// visit deals with the instruction that is next, whether a breakpoint or a step has led to it.
func (s *steering) visit(at *stop) ptrace.Step {
	place, file, bias := s.place(at)
	here, address, again := s.byPlace[place], at.PC, false
	if here != nil && here == s.ready {
		s.call(at)
		return s.visit(at)
	}
	if here != nil {
		at.Write(address, here.original)
		again = s.pass(at, here, file, bias)
	}
	if at.PC != address { // It was sent to another case of a switch.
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
			here.spent, s.Ran = true, append(s.Ran, n)
		}
		if again = s.Explain && s.awaitsExplanation(n); again && s.follower == nil && s.steps < maxSteps && s.ready == nil {
			s.follower, s.followed = objfile.NewFollower(file, bias), at.PID
		}
	}
	turn := s.turns[here]
	if turn == nil || s.ready != nil {
		return again || turn != nil
	}
	block := s.Blocks[turn.Block]
	if _, known := s.Guards[turn.Block]; !known && s.follower != nil && s.resumeAt == 0 && block.Exit != objfile.Switch {
		s.Guards[turn.Block] = s.follower.Guard(block.Condition)
	}
	if block.Exit == objfile.Switch {
		at.PC = s.Blocks[block.Next[turn.To]].Address + bias
	} else {
		at.Flags = block.Condition.Force(at.Flags, turn.To == 1)
	}
	at.commit()
	s.meddled, turn.times = true, turn.times+1
	if s.Explain && turn.Turn == s.Turns[len(s.Turns)-1] {
		sandbox.KillAll()
	}
	return again || turn.times < maxTurned && block.Exit != objfile.Switch
}

// awaitsExplanation reports whether a block is the entry of a function with a turn that has not been explained.
func (s *steering) awaitsExplanation(entry int) bool {
	return slices.ContainsFunc(s.Turns, func(turn Turn) bool {
		_, known := s.Guards[turn.Block]
		return !known && s.Functions[s.Blocks[turn.Block].Function].Entry == entry
	})
}

// follow shows the next instruction to the follower, and reports whether that wants to see the one after.
// It steps into the changed functions, and over all others.
func (s *steering) follow(at *stop) bool {
	if s.follower == nil || at.PID != s.followed || s.resumeAt != 0 {
		return false
	}
	s.steps++
	name, callee, isCall, isTail := s.follower.Call(at.CPU)
	place, file, bias := s.place(at)
	if file == nil {
		s.follower = nil
		return false
	}
	offset, _ := file.Offset(callee)
	_, isChanged := s.begun[s.byPlace[tracee.Place{Path: place.Path, Offset: offset}]]
	switch {
	case s.steps > maxSteps, isTail && !isChanged && s.follower.IsOutermost():
	case !isCall:
		if !s.follower.Step(at.CPU) {
			return true
		}
	case isChanged:
		s.follower.Step(at.CPU)
		return s.resume(at, callee+bias)
	case isTail:
		s.follower.Skip(at.CPU, name, true)
		return s.resume(at, at.Word(at.Registers[stackPointer]))
	default:
		s.follower.Skip(at.CPU, name, false)
		return s.resume(at, file.After(at.PC-bias)+bias)
	}
	s.follower = nil
	return false
}

// resume lets the thread run until a block begins, or gives up following it if none does there.
func (s *steering) resume(at *stop, address uint64) bool {
	if place, _ := s.spaces[at.PID].Find(address); s.byPlace[place] != nil {
		s.resumeAt = address
		at.Write(address, breakpoint)
	} else {
		s.follower = nil
	}
	return false
}

// call sends the thread to the function, with made-up arguments. It returns to nowhere, which ends the run.
func (s *steering) call(at *stop) {
	f := s.Functions[s.Function]
	entry := s.firsts[f.Entry]
	isMain := entry == s.ready
	s.ready, s.meddled, s.spaces[at.PID] = nil, true, at.AddressSpace()
	if isMain {
		return
	}
	const room, textRoom = 4096, 256
	top := (at.Registers[stackPointer] - room) &^ 15
	at.Write(top-8, make([]byte, room-textRoom))
	at.PC, _ = s.spaces[at.PID].Address(entry.at)
	at.Registers[stackPointer] = top - 8
	for n, register := range argumentRegisters {
		at.Registers[register] = top - spareDepth - uint64(n+1)*spareSize
		switch {
		case n >= len(f.Parameters), f.Parameters[n] == objfile.Object:
		case f.Parameters[n] == objfile.Number:
			at.Registers[register] = uint64(len(MadeUp))
		default:
			at.Registers[register] = top + uint64(n+1)*textRoom
			at.Write(at.Registers[register], []byte(MadeUp))
		}
	}
	at.commit()
}

// fault keeps a run going through the crashes that forcing causes. In a changed function the instruction
// gets other memory. Any other function is made to return.
func (s *steering) fault(t tracee.Thread) (bool, ptrace.Step) {
	at, alive := stopOf(t)
	if s.faults++; !alive || !s.meddled || len(s.Turns) == 0 && !s.Called || s.faults > maxFaults {
		return false, nil
	}
	if s.spare == 0 {
		s.spare = (at.Registers[stackPointer] - spareDepth) &^ 4095
	}
	place, file, bias := s.place(at)
	if file != nil && s.isChanged(place.Path, at.PC-bias) {
		file.Mend(&at.CPU, bias, s.spare)
		at.commit()
		return true, s.visit(at)
	}
	return ptrace.Abandon(t, s.files, func(place tracee.Place) bool { return s.byPlace[place] != nil }), nil
}

func (c *course) isChanged(binary string, address uint64) bool {
	return slices.ContainsFunc(c.Blocks, func(b objfile.Block) bool {
		return b.Address <= address && address <= b.Last && c.Functions[b.Function].Binary == binary
	})
}
