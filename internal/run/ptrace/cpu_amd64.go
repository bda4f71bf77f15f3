package ptrace

import (
	"math"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/sys/unix"
)

// DWARF register numbers.
const (
	stackRegister  = 7
	returnRegister = 16
)

// leafRules unwinds a function that has pushed nothing.
var leafRules = &frame.FrameContext{
	CFA:        frame.DWRule{Rule: frame.RuleCFA, Reg: stackRegister, Offset: 8},
	Regs:       map[uint64]frame.DWRule{returnRegister: {Rule: frame.RuleOffset, Offset: -8}},
	RetAddrReg: returnRegister,
}

// byNumber lists the registers as DWARF numbers them.
func byNumber(r *unix.PtraceRegs) []*uint64 {
	return []*uint64{
		&r.Rax, &r.Rdx, &r.Rcx, &r.Rbx, &r.Rsi, &r.Rdi, &r.Rbp, &r.Rsp,
		&r.R8, &r.R9, &r.R10, &r.R11, &r.R12, &r.R13, &r.R14, &r.R15,
	}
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
func (t stopped) succeed() {
	var r unix.PtraceRegs
	if unix.PtraceGetRegs(t.PID, &r) == nil {
		r.Rax = 0
		_ = unix.PtraceSetRegs(t.PID, &r)
	}
}
