package probe

import (
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
)

const (
	// longestRound is how many instructions a loop over a key may take for each byte.
	longestRound = 200
	// longestSpelling is as much of such a key as is read.
	longestSpelling = 32
	// luckiestGuess is how many of its bytes in a row an input may have had right, so that no test showed them.
	luckiestGuess = 2
)

// spelling is the key that a loop tests a byte at a time, as far as it has been forced through.
type spelling struct {
	trace.Guard
	// step is the instruction at which its latest byte was tested.
	step int
}

// byteOf returns the one byte that a guard wants at a known place, or "".
func byteOf(g trace.Guard) string {
	if wanted := strings.TrimRight(g.Wanted, "\x00"); len(wanted) == 1 && g.At != 0 && !g.IsText && !g.IsBound {
		return wanted
	}
	return ""
}

// explain records what a turn's branch waits for. One in a loop is seen again in each round.
func (s *steering) explain(at *stop, turn *turning, condition objfile.Condition) {
	guard := s.follower.Guard(at.CPU, condition)
	if _, known := s.Guards[turn.Block]; !known {
		s.Guards[turn.Block] = guard
		if guard.Wanted = byteOf(guard); guard.Wanted != "" {
			turn.key = &spelling{guard, s.steps}
		}
		return
	}
	key := turn.key
	if key == nil || byteOf(guard) == "" {
		return
	}
	end := key.At + uint64(len(key.Wanted))
	if guard.At < end || guard.At > end+luckiestGuess || len(key.Wanted) >= longestSpelling {
		turn.key = nil
		return
	}
	key.Wanted += string(at.Memory(end, int(guard.At-end))) + byteOf(guard)
	key.Signs, key.step = key.Signs|guard.Signs, s.steps
	// A loop that always wants the same byte only skips blanks or zeros.
	if strings.Trim(key.Wanted, key.Wanted[:1]) != "" {
		s.Guards[turn.Block] = key.Guard
	}
}

// isExplained reports whether the last turn has been made, and cannot be in the middle of a key.
func (s *steering) isExplained() bool {
	last := s.lastTurn
	return last != nil && (last.key == nil || s.steps > last.key.step+longestRound)
}

// endIfExplained stops a run from which nothing more is to be learnt.
func (s *steering) endIfExplained(at *stop) {
	if s.Explain && !s.isOver && s.isExplained() {
		s.isOver = true
		_ = unix.Kill(at.PID, unix.SIGKILL) // It may have ended by itself.
	}
}
