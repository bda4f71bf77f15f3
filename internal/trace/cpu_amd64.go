package trace

import (
	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/sys/unix"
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
