package probe

import (
	"path/filepath"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/objfile"
	"lilygate/internal/run/ptrace"
)

// A library's functions are called in a program that does nothing else.
const loader, idler = "/lib64/ld-linux-x86-64.so.2", "/bin/true"

// argumentRegisters are rdi, rsi, rdx, rcx, r8 and r9.
var argumentRegisters = []int{7, 6, 2, 1, 8, 9}

// parking is a system call and a breakpoint. It is written this far into a program's entry, which has done its work by then.
var parking = []byte{0x0f, 0x05, 0xcc}

const parkingOffset = 4

// launch is how a binary is loaded for its functions to be called. That is done once, and each call has a fork.
type launch struct {
	args []string
	// ready is where the constructors have run, and parked where each fork begins.
	ready, parked *site
	entry         uint64
	// failures counts the starts that never came to be ready.
	failures int
}

// launchOf returns nil for a binary that cannot be loaded.
func (c *course) launchOf(binary string) *launch {
	const mostFailures = 2
	if l, known := c.launches[binary]; l != nil && l.failures >= mostFailures {
		return nil
	} else if known {
		return l
	}
	path, args := binary, []string{binary}
	ready, entry := c.files.Open(binary).Main()
	if ready == 0 {
		if path, _ = filepath.EvalSymlinks(idler); c.files.Open(path) == nil {
			return nil
		}
		_, entry = c.files.Open(path).Main()
		ready, args = entry, []string{loader, "--preload", binary, path}
	}
	file := c.files.Open(path)
	l := &launch{args: args, entry: entry, ready: c.at(path, file, ready), parked: c.at(path, file, entry+parkingOffset+uint64(len(parking)-1))}
	if l.ready == nil || l.parked == nil {
		l = nil
	}
	c.launches[binary] = l
	return l
}

// await lets the start-up pass. Its blocks do not count as reached, so that a constructor is called and forced like any function.
func (s *steering) await(at *stop, here *site, bias uint64) ptrace.Step {
	switch l := s.waiting; here {
	case l.parked:
		s.call(at)
		return s.visit(at)
	case l.ready:
		for _, address := range append(s.passed, at.PC) {
			at.Write(address, breakpoint)
		}
		at.PC, at.Registers[0] = l.entry+parkingOffset+bias, ptrace.MarkCall
		at.Write(at.PC, parking)
		at.commit()
	default:
		s.passed = append(s.passed, at.PC)
	}
	return nil
}

// call sends the thread to the function, with made-up arguments. It returns to nowhere, which ends the run.
func (s *steering) call(at *stop) {
	defer at.commit()
	f := s.Functions[s.Function]
	entry := s.firsts[f.Entry]
	isMain := entry == s.waiting.ready
	if _, mapped := s.spaces[at.PID].Address(entry.at); !mapped {
		s.spaces[at.PID] = at.AddressSpace()
	}
	at.PC, _ = s.spaces[at.PID].Address(entry.at)
	s.waiting, s.meddled = nil, true
	if isMain {
		return
	}
	const room, textRoom = 4096, 256
	s.top = (at.Registers[stackPointer] - room) &^ 15
	// It starts with the address to return to.
	frame := make([]byte, room-textRoom)
	at.Registers[stackPointer] = s.top - 8
	for n, register := range argumentRegisters {
		at.Registers[register] = s.top - spareDepth - uint64(n+1)*spareSize
		switch {
		case n >= len(f.Parameters), f.Parameters[n] == objfile.Object:
		case f.Parameters[n] == objfile.Number:
			at.Registers[register] = uint64(len(MadeUp))
		default:
			at.Registers[register] = s.top + uint64(n+1)*textRoom
			copy(frame[8+(n+1)*textRoom:], MadeUp)
		}
	}
	local := []unix.Iovec{{Base: &frame[0], Len: uint64(len(frame))}}
	_, _ = unix.ProcessVMWritev(at.PID, local, []unix.RemoteIovec{{Base: uintptr(s.top - 8), Len: len(frame)}}, 0) // It fails only for a process that is gone.
}
