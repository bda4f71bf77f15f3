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

// byEncoding lists the registers as instructions number them.
func byEncoding(r *unix.PtraceRegs) [16]*uint64 {
	return [16]*uint64{
		&r.Rax, &r.Rcx, &r.Rdx, &r.Rbx, &r.Rsp, &r.Rbp, &r.Rsi, &r.Rdi,
		&r.R8, &r.R9, &r.R10, &r.R11, &r.R12, &r.R13, &r.R14, &r.R15,
	}
}

func cpu(t tracee.Thread, r *unix.PtraceRegs) objfile.CPU {
	state := objfile.CPU{PC: r.Rip, Flags: r.Eflags, Memory: t.Read, Vector: func(number int) uint64 { return vector(t, number) }}
	for n, register := range byEncoding(r) {
		state.Registers[n] = *register
	}
	return state
}

// setCPU fails only for a process that is gone.
func setCPU(t tracee.Thread, r *unix.PtraceRegs, state objfile.CPU) {
	r.Rip, r.Eflags = state.PC, state.Flags
	for n, register := range byEncoding(r) {
		*register = state.Registers[n]
	}
	_ = unix.PtraceSetRegs(t.PID, r)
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
