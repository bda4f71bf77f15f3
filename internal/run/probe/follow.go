package probe

import (
	"slices"

	"lilygate/internal/run/tracee"
)

const (
	// A block that has been stepped through hotVisits times has shown what its loop does. That is more than a key has bytes.
	hotVisits = 72
	// A function is stepped into maxEntries times, and after deepSteps instructions only from the first.
	maxEntries, deepSteps = 8, 4000
	// anywhere is the address to resume at after a loop, which may have several ways out.
	anywhere = 1
)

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
	s.endIfExplained(at)
	name, callee, isCall, isTail := s.follower.Call(at.CPU)
	place, file, bias := s.place(at)
	if file == nil {
		s.follower = nil
		return false
	}
	if n, begins := s.begun[s.byPlace[place]]; begins && s.coast(at, n, bias) {
		return false
	}
	offset, _ := file.Offset(callee)
	entry, isChanged := s.begun[s.byPlace[tracee.Place{Path: place.Path, Offset: offset}]]
	isChanged = isChanged && isCall && s.isWorthEntering(entry)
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

// isWorthEntering keeps an explanation short where most of a program has changed.
func (s *steering) isWorthEntering(entry int) bool {
	s.entries[entry]++
	return s.awaitsExplanation(entry) || s.entries[entry] <= maxEntries && (s.steps < deepSteps || s.follower.IsOutermost())
}

// coast counts a visit to a block. If that is one too many, it lets the thread run until it leaves the loop, and reports so.
func (s *steering) coast(at *stop, n int, bias uint64) bool {
	function := s.Blocks[n].Function
	if s.visits[function] == nil || s.Functions[function].Entry == n {
		s.visits[function] = map[int]int{}
	}
	visits := s.visits[function]
	visits[n]++
	if visits[n] <= hotVisits {
		return false
	}
	for n > 0 && s.Blocks[n-1].Function == function {
		n--
	}
	for s.resumeAt, s.exits = anywhere, map[uint64]bool{}; n < len(s.Blocks) && s.Blocks[n].Function == function; n++ {
		if address := s.Blocks[n].Address + bias; visits[n] < hotVisits/2 {
			s.exits[address] = true
			at.Write(address, breakpoint)
		}
	}
	return true
}
