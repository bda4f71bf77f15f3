package isa

import la "golang.org/x/arch/loong64/loong64asm"

func loongReg(arg la.Arg) Reg {
	if r, ok := arg.(la.Reg); ok && r > la.R0 && r <= la.R31 {
		return Reg(r - la.R0)
	}
	return Zero
}

func loongOperand(args ...la.Arg) sum {
	s := number(0)
	for _, arg := range args {
		switch arg := arg.(type) {
		case la.Simm16:
			s.imm = int64(arg.Imm)
		case la.Simm32:
			s.imm = int64(arg.Imm)
		case la.OffsetSimm:
			s.imm = int64(arg.Imm)
		case la.Uimm:
			s.imm = int64(arg.Imm)
		case la.Reg:
			s.a, s.b = loongReg(arg), s.a
		}
	}
	return s
}

var (
	loongLoads = map[la.Op]int{
		la.LD_B: 1, la.LD_BU: 1, la.LD_H: 2, la.LD_HU: 2, la.LD_W: 4, la.LD_WU: 4, la.LD_D: 8, la.LDPTR_W: 4, la.LDPTR_D: 8,
	}
	loongStores = map[la.Op]int{la.ST_B: 1, la.ST_H: 2, la.ST_W: 4, la.ST_D: 8, la.STPTR_W: 4, la.STPTR_D: 8}
	loongShifts = map[la.Op]int{la.PCADDI: 2, la.PCADDU12I: 12, la.PCADDU18I: 18}
)

func loong(d *Decoder, code []byte, pc uint64) int {
	const returnAddress, syscallNumber, result = 1, 11, 4
	in := remembered(d, uint64(little.Uint32(code)), func() la.Inst {
		decoded, _ := la.Decode(code)
		return decoded
	})
	dst, operand := loongReg(in.Args[0]), loongOperand(in.Args[:3]...)
	sources := loongOperand(in.Args[1], in.Args[2])
	switch in.Op {
	case 0:
		d.blur()
	case la.LU12I_W:
		d.page(dst, number(sources.imm<<12))
	case la.PCALAU12I:
		d.page(dst, from(pc&^0xfff, sources.imm<<12))
	case la.PCADDU12I, la.PCADDU18I:
		d.page(dst, from(pc, sources.imm<<loongShifts[in.Op]))
	case la.PCADDI:
		d.set(dst, from(pc, sources.imm<<loongShifts[in.Op]))
	case la.ADDI_D, la.ADDI_W, la.ADD_D:
		d.set(dst, sources)
	case la.ORI:
		d.insert(dst, sources.a, 0, 0, sources.imm)
	case la.OR:
		d.set(dst, sources)
		if sources.a != Zero && sources.b != Zero {
			d.forget(dst)
		}
	case la.BEQ, la.BNE, la.BLT, la.BGE, la.BLTU, la.BGEU, la.BEQZ, la.BNEZ, la.BCEQZ, la.BCNEZ:
		d.branch(from(pc, operand.imm))
	case la.B:
		d.jump(from(pc, operand.imm))
	case la.BL:
		d.call(from(pc, operand.imm))
	case la.JIRL:
		d.leave(dst, returnAddress, sources)
	case la.SYSCALL:
		d.syscall(plus(syscallNumber, 0), 0)
		d.forget(result)
	case la.BREAK:
		d.stop()
	default:
		if size := loongLoads[in.Op]; size > 0 {
			d.load(dst, sources, size)
		} else if size := loongStores[in.Op]; size > 0 {
			d.store(dst, sources, size)
		} else {
			d.forget(dst)
		}
	}
	return 4
}
