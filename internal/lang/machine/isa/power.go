package isa

import (
	"slices"
	"strings"

	ppc "golang.org/x/arch/ppc64/ppc64asm"
)

const powerTOC Reg = 2

func powerReg(arg ppc.Arg) Reg {
	if r, ok := arg.(ppc.Reg); ok && r >= ppc.R0 && r <= ppc.R31 {
		return Reg(r - ppc.R0)
	}
	return Zero
}

// powerOperand adds up an offset and a base, for which r0 reads as 0.
func powerOperand(args ...ppc.Arg) sum {
	s := number(0)
	for _, arg := range args {
		switch arg := arg.(type) {
		case ppc.Imm:
			s.imm = int64(arg)
		case ppc.Offset:
			s.imm = int64(arg)
		case ppc.PCRel:
			s.imm = int64(arg)
		case ppc.Reg:
			if arg != ppc.R0 {
				s.a = powerReg(arg)
			}
		}
	}
	return s
}

// PowerTOC returns the table's address if code starts a function by computing it, as its global entry point does.
func PowerTOC(code []byte, pc uint64) (table uint64, found bool) {
	const addis, lis, addi = 0x3c4c, 0x3c40, 0x3842
	if len(code) < 8 || little.Uint16(code[6:]) != addi {
		return 0, false
	}
	offset := uint64(int64(int16(little.Uint16(code)))<<16 + int64(int16(little.Uint16(code[4:]))))
	switch little.Uint16(code[2:]) {
	case addis:
		return pc + offset, true
	case lis:
		return offset, true
	}
	return 0, false
}

// globalEntry gives a function one address, although calls within a file skip its first two instructions.
func (d *Decoder) globalEntry(pc uint64, offset int64) sum {
	start := pc + uint64(offset) - 8
	if _, found := PowerTOC(d.peek(start), start); found {
		offset -= 8
	}
	return from(pc, offset)
}

var (
	powerLoads  = map[ppc.Op]int{ppc.LBZ: 1, ppc.LHZ: 2, ppc.LHA: 2, ppc.LWZ: 4, ppc.LWA: 4, ppc.LD: 8}
	powerStores = map[ppc.Op]int{ppc.STB: 1, ppc.STH: 2, ppc.STW: 4, ppc.STD: 8, ppc.STDU: 8}
)

func power(d *Decoder, code []byte, pc uint64) int {
	const prefix = 1
	encoding, size := uint64(little.Uint32(code)), 4
	if encoding>>26 == prefix && len(code) >= 8 {
		encoding, size = little.Uint64(code), 8
	}
	in := remembered(d, encoding, func() ppc.Inst {
		decoded, _ := ppc.Decode(code, little)
		return decoded
	})
	switch {
	case uint32(encoding)>>26 == 0: // A traceback table, or the offsets of a switch's cases.
		d.stop()
	case powerFlow(d, in, pc):
	case powerReg(in.Args[0]) == powerTOC && (in.Op == ppc.LD || in.Op == ppc.ADDI || in.Op == ppc.ADDIS):
		// These only compute or restore the address that the register is taken to hold all along.
	default:
		powerData(d, in, pc)
	}
	return size
}

func powerFlow(d *Decoder, in *ppc.Inst, pc uint64) bool {
	const always = 0b10100
	first := len(d.Ops)
	switch in.Op {
	case ppc.B:
		d.jump(d.globalEntry(pc, powerOperand(in.Args[0]).imm))
		return true
	case ppc.BL:
		d.call(d.globalEntry(pc, powerOperand(in.Args[0]).imm))
		return true
	case ppc.SC, ppc.SCV:
		d.syscall(plus(0, 0), 0)
		d.forget(0, 3)
		return true
	case ppc.BC:
		d.jump(from(pc, powerOperand(in.Args[2]).imm))
	case ppc.BCL:
		if offset := powerOperand(in.Args[2]).imm; offset != 4 {
			d.call(from(pc, offset))
		}
	case ppc.BCLR:
		d.stop()
	case ppc.BCCTR:
		d.jump(plus(Target, 0))
	case ppc.BCCTRL:
		d.call(plus(Target, 0))
	case ppc.BCLRL:
		d.forget(Temp)
		d.call(plus(Temp, 0))
	default:
		return false
	}
	if powerOperand(in.Args[0]).imm&always != always {
		d.maybe(first)
	}
	return true
}

func powerData(d *Decoder, in *ppc.Inst, pc uint64) {
	const countRegister = ppc.SpReg(9)
	dst, source, operand := powerReg(in.Args[0]), powerReg(in.Args[1]), powerOperand(in.Args[1], in.Args[2])
	if in.Len == 8 && in.Args[3] == ppc.Imm(1) {
		operand = from(pc, operand.imm)
	}
	switch {
	case in.Op == 0:
		d.blur()
	case in.Op == ppc.LI, in.Op == ppc.ADDI, in.Op == ppc.PADDI:
		d.set(dst, operand)
	case in.Op == ppc.LIS, in.Op == ppc.ADDIS:
		d.page(dst, plus(operand.a, operand.imm<<16))
	case in.Op == ppc.ORI:
		if dst != source || operand.imm != 0 {
			d.insert(dst, source, 0, 0, operand.imm)
		}
	case in.Op == ppc.OR && in.Args[1] == in.Args[2], in.Op == ppc.EXTSW:
		d.set(dst, plus(source, 0))
	case in.Op == ppc.ISEL:
		d.choose(dst, powerOperand(in.Args[1]), plus(powerReg(in.Args[2]), 0))
	case in.Op == ppc.MTSPR && in.Args[0] == countRegister:
		d.set(Target, plus(source, 0))
	case in.Op == ppc.PLD:
		d.load(dst, operand, 8)
	case powerLoads[in.Op] > 0:
		d.load(dst, operand, powerLoads[in.Op])
	case powerStores[in.Op] > 0:
		d.store(dst, operand, powerStores[in.Op])
		if in.Op == ppc.STDU {
			d.set(operand.a, operand)
		}
	default:
		powerOther(d, in)
	}
}

func powerOther(d *Decoder, in *ppc.Inst) {
	name := in.Op.String()
	isStore := strings.HasPrefix(name, "st")
	if !isStore {
		d.forget(powerReg(in.Args[0]))
	}
	if !isStore && !strings.HasPrefix(name, "l") {
		return
	}
	if at := slices.IndexFunc([]string{"ux", "u"}, func(end string) bool { return strings.HasSuffix(name, end) }); at >= 0 {
		d.forget(powerReg(in.Args[1+at])) // The form with update moves its base.
	}
}
