package ptrace

import (
	"math"
	"unsafe"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/sys/unix"

	"lilygate/internal/run/objfile"
)

// DWARF register numbers.
const (
	stackRegister  = 7
	returnRegister = 16
)

// trapLength is how far a breakpoint leaves the program counter past itself.
const trapLength = 1

// breakpoint is int3.
var breakpoint = []byte{0xcc}

// leafRules unwinds a function that has pushed nothing.
var leafRules = &frame.FrameContext{
	CFA:        frame.DWRule{Rule: frame.RuleCFA, Reg: stackRegister, Offset: 8},
	Regs:       map[uint64]frame.DWRule{returnRegister: {Rule: frame.RuleOffset, Offset: -8}},
	RetAddrReg: returnRegister,
}

func (t tracee) frameState() (frameState, error) {
	var r unix.PtraceRegs
	err := unix.PtraceGetRegs(t.pid, &r)
	state := frameState{pc: r.Rip, registers: map[uint64]uint64{}}
	for number, value := range []uint64{
		r.Rax, r.Rdx, r.Rcx, r.Rbx, r.Rsi, r.Rdi, r.Rbp, r.Rsp,
		r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15,
	} {
		state.registers[uint64(number)] = value
	}
	return state, err
}

// canFork says that there is a fork server for this processor.
const canFork = true

func withoutCall(r unix.PtraceRegs) unix.PtraceRegs {
	r.Orig_rax = math.MaxUint64
	return r
}

// beforeCall turns the registers at a call's entry into those that make it again.
func beforeCall(r unix.PtraceRegs) unix.PtraceRegs {
	const syscallLength = 2
	r.Rip, r.Rax = r.Rip-syscallLength, r.Orig_rax
	return withoutCall(r)
}

func beforeClone(r unix.PtraceRegs, flags, tidAddress uint64) unix.PtraceRegs {
	r.Orig_rax, r.Rdi, r.Rsi, r.R10 = unix.SYS_CLONE, flags, 0, tidAddress
	return beforeCall(r)
}

// succeed makes the call that has just ended return zero.
func (t tracee) succeed() {
	var r unix.PtraceRegs
	if unix.PtraceGetRegs(t.pid, &r) == nil {
		r.Rax = 0
		_ = unix.PtraceSetRegs(t.pid, &r)
	}
}

func (t tracee) cpu(r *unix.PtraceRegs) objfile.CPU {
	return objfile.CPU{
		PC: r.Rip, Memory: t.read, Vector: t.vector,
		Registers: [16]uint64{r.Rax, r.Rcx, r.Rdx, r.Rbx, r.Rsp, r.Rbp, r.Rsi, r.Rdi, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15},
	}
}

func (t tracee) vector(number int) uint64 {
	// This is struct user_fpregs_struct.
	var state struct {
		_   [20]uint64
		xmm [16][2]uint64
		_   [12]uint64
	}
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETFPREGS, uintptr(t.pid), 0, uintptr(unsafe.Pointer(&state)), 0, 0)
	return state.xmm[number][0]
}
