package probe

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/objfile"
	"lilygate/internal/run/tracee"
)

// trapLength is how far a breakpoint leaves the program counter past itself.
const trapLength = 1

// breakpoint is int3.
var breakpoint = []byte{0xcc}

func cpu(t tracee.Thread, r *unix.PtraceRegs) objfile.CPU {
	return objfile.CPU{
		PC: r.Rip, Memory: t.Read, Vector: func(number int) uint64 { return vector(t, number) },
		Registers: [16]uint64{
			r.Rax, r.Rcx, r.Rdx, r.Rbx, r.Rsp, r.Rbp, r.Rsi, r.Rdi,
			r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15,
		},
	}
}

func vector(t tracee.Thread, number int) uint64 {
	// This is struct user_fpregs_struct.
	var state struct {
		_   [20]uint64
		xmm [16][2]uint64
		_   [12]uint64
	}
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETFPREGS, uintptr(t.PID), 0, uintptr(unsafe.Pointer(&state)), 0, 0)
	return state.xmm[number][0]
}
