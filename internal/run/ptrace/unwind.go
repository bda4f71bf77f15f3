package ptrace

import (
	"errors"
	"maps"

	"github.com/go-delve/delve/pkg/dwarf/frame"

	"lilygate/internal/model/change"
	"lilygate/internal/run/objfile"
)

const maxFrames = 64

// frameState is the registers in one frame, by their DWARF numbers.
type frameState struct {
	pc        uint64
	registers map[uint64]uint64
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
