package isa

import rv "golang.org/x/arch/riscv64/riscv64asm"

func riscvReg(arg rv.Arg) Reg {
	if r, ok := arg.(rv.Reg); ok && r > rv.X0 && r <= rv.X31 {
		return Reg(r - rv.X0)
	}
	return Zero
}

func riscvOperand(args ...rv.Arg) sum {
	s := number(0)
	for _, arg := range args {
		switch arg := arg.(type) {
		case rv.RegOffset:
			s = plus(riscvReg(arg.OfsReg), int64(arg.Ofs.Imm))
		case rv.Simm:
			s.imm = int64(arg.Imm)
		case rv.Uimm:
			s.imm = int64(int32(arg.Imm << 12))
		case rv.Reg:
			s.a, s.b = riscvReg(arg), s.a
		}
	}
	return s
}

var riscvSizes = map[rv.Op]int{
	rv.LB: 1, rv.LBU: 1, rv.LH: 2, rv.LHU: 2, rv.LW: 4, rv.LWU: 4, rv.LD: 8, rv.SB: 1, rv.SH: 2, rv.SW: 4, rv.SD: 8,
}

func riscv(d *Decoder, code []byte, pc uint64) int {
	const returnAddress, syscallNumber, result = 1, 17, 10
	encoding, size := uint64(little.Uint16(code)), 2
	if encoding&3 == 3 && len(code) >= 4 {
		encoding, size = uint64(little.Uint32(code)), 4
	}
	in := remembered(d, encoding, func() rv.Inst {
		decoded, _ := rv.Decode(code)
		return decoded
	})
	dst, operand := riscvReg(in.Args[0]), riscvOperand(in.Args[1], in.Args[2])
	switch in.Op {
	case 0:
		d.blur()
	case rv.LUI:
		d.page(dst, operand)
	case rv.AUIPC:
		d.page(dst, from(pc, operand.imm))
	case rv.ADDI, rv.ADDIW, rv.ADD:
		d.set(dst, operand)
	case rv.LB, rv.LBU, rv.LH, rv.LHU, rv.LW, rv.LWU, rv.LD:
		d.load(dst, operand, riscvSizes[in.Op])
	case rv.SB, rv.SH, rv.SW, rv.SD:
		d.store(dst, operand, riscvSizes[in.Op])
	case rv.BEQ, rv.BNE, rv.BLT, rv.BGE, rv.BLTU, rv.BGEU:
		d.branch(from(pc, operand.imm))
	case rv.JAL:
		d.leave(dst, returnAddress, from(pc, operand.imm))
	case rv.JALR:
		d.leave(dst, returnAddress, operand)
	case rv.ECALL:
		d.syscall(plus(syscallNumber, 0), 0)
		d.forget(result)
	case rv.EBREAK:
		d.stop()
	default:
		d.forget(dst)
	}
	return size
}

// leave tells a call from a return and a jump, where one instruction makes all three. A stub of the PLT links to
// another register than a call does, and never comes back.
func (d *Decoder) leave(link, returnAddress Reg, to sum) {
	switch {
	case link == returnAddress, link != Zero && to.a == Zero:
		d.call(to)
	case to == plus(returnAddress, 0):
		d.stop()
	default:
		d.jump(to)
	}
}
