package ptrace

import (
	"errors"
	"maps"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/sys/unix"

	"lilygate/internal/model/change"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/tracee"
)

const maxFrames = 64

// frameState is the registers in one frame, by their DWARF numbers.
type frameState struct {
	pc        uint64
	registers map[uint64]uint64
}

func (t stopped) frameState() (frameState, error) {
	var r unix.PtraceRegs
	err := unix.PtraceGetRegs(t.PID, &r)
	state := frameState{pc: r.PC(), registers: map[uint64]uint64{}}
	for number, value := range byNumber(&r) {
		state.registers[uint64(number)] = *value
	}
	return state, err
}

// returnTo puts a thread in a caller's frame, with the result zero.
func (t stopped) returnTo(caller frameState) error {
	var r unix.PtraceRegs
	if err := unix.PtraceGetRegs(t.PID, &r); err != nil {
		return err
	}
	caller.registers[0] = 0
	for number, value := range byNumber(&r) {
		*value = caller.registers[uint64(number)]
	}
	r.SetPC(caller.pc)
	return unix.PtraceSetRegs(t.PID, &r)
}

// backtrace unwinds a stopped thread with the call frame information that C++ exceptions use, which
// even stripped libraries keep. It returns the source's lines, and the file of each frame.
func (t stopped) backtrace(program *objfile.Program) (lines []change.Line, files []string) {
	state, err := t.frameState()
	if err != nil {
		return nil, nil
	}
	space := t.AddressSpace()
	for depth := range maxFrames {
		// The program counter is just past the call, perhaps in another line.
		at, mapped := space.Find(state.pc - 1)
		if !mapped || program.Open(at.Path) == nil {
			break
		}
		obj := program.Open(at.Path)
		address := obj.Address(at.Offset)
		lines, files = append(lines, program.LinesAt(obj, address)...), append(files, at.Path)

		rules := obj.RulesAt(address)
		if rules == nil && depth == 0 {
			// glibc's clone ends its frame description before the call.
			rules = leafRules
		}
		if state, err = t.caller(state, rules); err != nil {
			break
		}
	}
	return lines, files
}

// Abandon makes each innermost function of a thread return zero, until it is at an address that is wanted.
// It reports whether it came to one.
func Abandon(thread tracee.Thread, space tracee.AddressSpace, program *objfile.Program, wanted func(tracee.Place) bool) bool {
	t := stopped{Thread: thread}
	state, err := t.frameState()
	for depth := 0; depth < maxFrames && err == nil; depth++ {
		rules := leafRules // It has jumped to where there is no code.
		at, mapped := space.Find(state.pc - uint64(min(depth, 1)))
		if obj := program.Open(at.Path); mapped && obj != nil {
			rules = obj.RulesAt(obj.Address(at.Offset))
		}
		state, err = t.caller(state, rules)
		if at, _ := space.Find(state.pc); err == nil && wanted(at) {
			return t.returnTo(state) == nil
		}
	}
	return false
}

var errOutermost = errors.New("no caller can be found")

func (t stopped) caller(callee frameState, rules *frame.FrameContext) (frameState, error) {
	if rules == nil || rules.CFA.Rule != frame.RuleCFA {
		return frameState{}, errOutermost
	}
	cfa := callee.registers[rules.CFA.Reg] + uint64(rules.CFA.Offset)
	registers := maps.Clone(callee.registers)
	for register, rule := range rules.Regs {
		switch rule.Rule {
		case frame.RuleOffset:
			registers[register] = t.Word(cfa + uint64(rule.Offset))
		case frame.RuleRegister:
			registers[register] = callee.registers[rule.Reg]
		case frame.RuleSameVal:
		default:
			delete(registers, register)
		}
	}
	registers[stackRegister] = cfa
	if registers[rules.RetAddrReg] == 0 {
		return frameState{}, errOutermost
	}
	return frameState{pc: registers[rules.RetAddrReg], registers: registers}, nil
}
