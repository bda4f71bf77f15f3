package probe

import (
	"golang.org/x/sys/unix"

	"lilygate/internal/run/objfile"
	"lilygate/internal/run/tracee"
)

// trapLength is how far a breakpoint leaves the program counter past itself.
const trapLength = 0

// breakpoint is brk #0.
var breakpoint = []byte{0x00, 0x00, 0x20, 0xd4}

// cpu and setCPU are never called, since only x86-64 code is searched for tests.
func cpu(tracee.Thread, *unix.PtraceRegs) objfile.CPU { return objfile.CPU{} }

func setCPU(tracee.Thread, *unix.PtraceRegs, objfile.CPU) {}
