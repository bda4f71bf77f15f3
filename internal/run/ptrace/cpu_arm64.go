package ptrace

import (
	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/sys/unix"
)

// DWARF register numbers.
const (
	returnRegister = 30
	stackRegister  = 31
)

// leafRules unwinds a function that has pushed nothing.
var leafRules = &frame.FrameContext{
	CFA:        frame.DWRule{Rule: frame.RuleCFA, Reg: stackRegister},
	RetAddrReg: returnRegister,
}

// byNumber lists the registers as DWARF numbers them.
func byNumber(r *unix.PtraceRegs) (all []*uint64) {
	for n := range r.Regs {
		all = append(all, &r.Regs[n])
	}
	return append(all, &r.Sp)
}

// canFork is false, so each run is an exec, and the registers are never changed to fork.
const canFork = false

func withoutCall(r unix.PtraceRegs) unix.PtraceRegs { return r }

func beforeCall(r unix.PtraceRegs) unix.PtraceRegs { return r }

func beforeClone(r unix.PtraceRegs, _, _ uint64) unix.PtraceRegs { return r }

// succeed makes the call that has just ended return zero.
func (t stopped) succeed() {
	var r unix.PtraceRegs
	if unix.PtraceGetRegs(t.PID, &r) == nil {
		r.Regs[0] = 0
		_ = unix.PtraceSetRegs(t.PID, &r)
	}
}
