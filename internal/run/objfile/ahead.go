package objfile

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

// maxAhead is how many instructions after a branch are looked at.
const maxAhead = 8

// store is what a stretch of code does to a static variable.
type store int

const (
	untouched store = iota
	// stepped is by adding a constant, and setBack by storing one.
	stepped
	setBack
)

// storesAfter says what each way of a branch does to a static variable, before it calls or jumps.
func (f *Follower) storesAfter(pc, static uint64) []store {
	branch := f.file.instructionAt(pc-f.bias, pc)
	if _, isJump := branch.Args[0].(x86asm.Rel); !isJump {
		return nil
	}
	return []store{f.storeFrom(branch.end(), static), f.storeFrom(branch.refersTo(), static)}
}

func (f *Follower) storeFrom(pc, static uint64) store {
	registers := f.registers
	of := func(arg x86asm.Arg) *origin {
		if register, isRegister := arg.(x86asm.Reg); isRegister && slot(register) >= 0 {
			return &registers[slot(register)]
		}
		return &origin{}
	}
	for range maxAhead {
		i := f.file.instructionAt(pc-f.bias, pc)
		pc = i.end()
		_, isJump := i.Args[0].(x86asm.Rel)
		_, isStore := i.Args[0].(x86asm.Mem)
		isStore = isStore && i.refersTo() == static
		_, isImmediate := i.Args[1].(x86asm.Imm)
		address, _ := i.Args[1].(x86asm.Mem)
		switch isStep := slices.Contains(adding, i.Op) && (isImmediate || i.Args[1] == nil); {
		case isJump || i.Op == x86asm.RET:
			return untouched
		case isStore && (isStep || of(i.Args[1]).static == static && of(i.Args[1]).isStep):
			return stepped
		case isStore && isImmediate && i.Op == x86asm.MOV:
			return setBack
		case isStep:
			of(i.Args[0]).isStep = true
		case i.Op == x86asm.LEA && address.Index == 0:
			*of(i.Args[0]) = origin{static: of(address.Base).static, isStep: true}
		case i.Op == x86asm.MOV:
			*of(i.Args[0]) = *of(i.Args[1])
		}
	}
	return untouched
}
