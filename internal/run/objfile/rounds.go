package objfile

import "golang.org/x/arch/x86/x86asm"

// longestHashLoop is how many bytes of code one round of a simple hash takes at most.
const longestHashLoop = 128

// mixedBy is the result of a multiplication, a division, a rotation or a shift to the left. To move whole bytes does not scramble them.
func (o origin) mixedBy(i instruction) origin {
	o.Wanted, o.mixes = "", min(o.mixes+1, hashMixes)
	if count, isConstant := i.Args[1].(x86asm.Imm); i.Op == x86asm.IMUL || i.Op == x86asm.MUL || isConstant && count%8 != 0 {
		o.scrambledAt = i.address
	}
	return o
}

// endRound takes in a jump. What a short loop has scrambled is a hash, even if its text was so short that it had one round.
func (f *Follower) endRound(jump instruction) {
	offset, isDirect := jump.Args[0].(x86asm.Rel)
	if !isDirect || offset >= 0 || offset < -longestHashLoop {
		return
	}
	start := jump.end() + uint64(offset)
	for n, o := range f.registers {
		if o.foreign && start <= o.scrambledAt && o.scrambledAt < jump.address {
			f.registers[n].isDigest = true
		}
	}
}
