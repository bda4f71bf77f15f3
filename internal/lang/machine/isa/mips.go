package isa

const mipsRA Reg = 31

func mipsReg(w uint32, low int) Reg {
	if r := Reg(bits(w, low+4, low)); r != 0 {
		return r
	}
	return Zero
}

// mips takes a branch together with its delay slot, which runs first.
func mips(d *Decoder, code []byte, pc uint64) int {
	w := little.Uint32(code)
	leave, branches := mipsBranch(d, w, pc)
	if !branches {
		mipsPlain(d, w)
		return 4
	}
	if len(code) >= 8 {
		first := len(d.Ops)
		mipsPlain(d, little.Uint32(code[4:]))
		if len(d.Ops) == first { // With no step of its own, the slot's relocation would go to the branch.
			d.forget(Temp)
		}
		if isLikely := w>>28 == 5; isLikely {
			d.maybe(first)
		}
		d.within(first, 4)
	}
	d.Ops = append(d.Ops, leave)
	return 8
}

func mipsBranch(d *Decoder, w uint32, pc uint64) (leave Op, branches bool) {
	opcode, source := w>>26, mipsReg(w, 21)
	leave = Op{Kind: Jump, Dst: Zero, A: Zero, B: Zero, Placed: true, Imm: int64(pc) + 4 + signed(bits(w, 15, 0), 16)*4}
	switch {
	case opcode == 0 && w&0x3e == 8:
		d.set(Target, plus(source, 0))
		leave.A, leave.Imm, leave.Placed = Target, 0, false
		if mipsReg(w, 11) != Zero {
			leave.Kind = Call
		} else if source == mipsRA {
			leave.Kind = Stop
		}
	case opcode == 2 || opcode == 3:
		leave.Kind, leave.Imm = [2]Kind{Jump, Call}[opcode&1], int64(pc&^0x0fffffff)|bits(w, 25, 0)<<2
	case w == 0x04110001: // A call of the next instruction only fetches its address.
		d.page(mipsRA, from(pc, 8))
		return leave, false
	case opcode == 1 && bits(w, 20, 18) == 0b100:
		leave.Kind = Call
	case w>>16 == 0x1000:
	case opcode == 1 && bits(w, 20, 18) == 0, opcode&^0x13 == 4, opcode == 17 && source == 8:
		leave.Maybe = true
	default:
		return leave, false
	}
	return leave, true
}

var (
	mipsLoads  = map[uint32]int{32: 1, 33: 2, 35: 4, 36: 1, 37: 2, 39: 4, 55: 8}
	mipsStores = map[uint32]int{40: 1, 41: 2, 43: 4, 63: 8}
)

func mipsPlain(d *Decoder, w uint32) {
	opcode, source, dst := w>>26, mipsReg(w, 21), mipsReg(w, 16)
	operand := plus(source, signed(bits(w, 15, 0), 16))
	switch opcode {
	case 0:
		mipsSpecial(d, w)
	case 9, 25:
		d.set(dst, operand)
	case 13:
		d.insert(dst, source, 0, 0, bits(w, 15, 0))
	case 15:
		d.page(dst, number(operand.imm<<16))
	case 32, 33, 35, 36, 37, 39, 55:
		d.load(dst, operand, mipsLoads[opcode])
	case 40, 41, 43, 63:
		d.store(dst, operand, mipsStores[opcode])
	case 42, 44, 45, 46, 57, 61:
		d.spoil(operand, 1)
	case 17:
		if bits(w, 25, 23) == 0 { // A move from a floating-point register.
			d.forget(dst)
		}
	case 1, 19, 49, 51, 53:
	case 28:
		d.forget(mipsReg(w, 11))
	case 31:
		d.forget(dst, mipsReg(w, 11))
	default:
		d.forget(dst)
	}
}

func mipsSpecial(d *Decoder, w uint32) {
	dst, a, b := mipsReg(w, 11), mipsReg(w, 21), mipsReg(w, 16)
	switch function := w & 0x3f; {
	case function == 12:
		d.syscall(plus(2, 0), 0)
		d.forget(2, 3, 7)
	case function == 33, function == 45, function == 37 && b == Zero, function == 0 && bits(w, 10, 6) == 0:
		d.set(dst, both(a, b, 0))
	case function == 10, function == 11:
		d.choose(dst, plus(dst, 0), plus(a, 0))
	case function == 13, function&0x38 == 48: // Traps have a code where others name a register.
	default:
		d.forget(dst)
	}
}
