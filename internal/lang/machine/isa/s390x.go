package isa

import (
	"encoding/binary"
	"strings"

	z "golang.org/x/arch/s390x/s390xasm"
)

// s390xInst holds an instruction's operands by their kind.
type s390xInst struct {
	op   z.Op
	regs []Reg
	// memory is the first operand in memory, and relative one that counts from the instruction.
	memory              sum
	imm, relative, mask int64
	isRelative, reads   bool
}

func s390xOperands(code []byte) s390xInst {
	decoded, _ := z.Decode(code)
	in := s390xInst{op: decoded.Op, memory: number(0)}
	for i := len(decoded.Args) - 1; i >= 0; i-- {
		in.take(decoded.Args[i])
	}
	in.regs = append(in.regs, Zero, Zero, Zero)
	name := in.op.String()
	isComparison := strings.HasPrefix(name, "c") && !strings.HasPrefix(name, "cs") && !strings.Contains(name, "br")
	in.reads = isComparison || strings.HasPrefix(name, "st") || strings.HasPrefix(name, "tm")
	return in
}

// take is given the operands from the last to the first.
func (in *s390xInst) take(arg z.Arg) {
	switch arg := arg.(type) {
	case z.Reg:
		reg := Zero
		if arg <= z.F15 { // gcc keeps integers in floating-point registers too.
			reg = Reg(arg - z.R0)
		}
		in.regs = append([]Reg{reg}, in.regs...)
	case z.VReg, z.Len:
		in.regs = append([]Reg{Zero}, in.regs...)
	case z.Base:
		in.memory.a = s390xAddress(Reg(arg - z.B0))
	case z.Index:
		in.memory.b = s390xAddress(Reg(arg - z.X0))
	case z.Disp12:
		in.memory.imm = int64(arg)
	case z.Disp20:
		in.memory.imm = signed(int64(arg), 20)
	case z.RegIm16:
		in.relative, in.isRelative = 2*int64(int16(arg)), true
	case z.RegIm32:
		in.relative, in.isRelative = 2*int64(int32(arg)), true
	case z.Mask:
		in.mask = int64(arg)
	case z.Imm:
		in.imm = int64(arg)
	case z.Sign16:
		in.imm = int64(arg)
	case z.Sign32:
		in.imm = int64(arg)
	}
}

// s390xAddress reads a field in which 0 stands for no register.
func s390xAddress(r Reg) Reg {
	if r == 0 {
		return Zero
	}
	return r
}

func s390x(d *Decoder, code []byte, pc uint64) int {
	if code[0] == 0 { // No instruction starts so, but the number in each entry of the PLT does.
		d.stop()
		return 4
	}
	var window [8]byte
	size := [4]int{2, 4, 4, 6}[code[0]>>6]
	copy(window[:size], code)
	in := remembered(d, binary.BigEndian.Uint64(window[:]), func() s390xInst { return s390xOperands(window[:]) })
	if !s390xFlow(d, in, pc) {
		s390xData(d, in, pc)
	}
	return size
}

func s390xFlow(d *Decoder, in *s390xInst, pc uint64) bool {
	const always, returnAddress, syscallNumber, result = 15, 14, 1, 2
	first := len(d.Ops)
	switch in.op {
	case z.SVC:
		if in.imm == 0 {
			d.syscall(plus(syscallNumber, 0), 0)
		} else {
			d.syscall(number(in.imm), 0)
		}
		d.forget(result)
	case z.BRASL, z.BRAS:
		d.call(from(pc, in.relative))
	case z.BASR:
		if in.regs[1] == 0 {
			d.page(in.regs[0], from(pc, 2))
		} else {
			d.call(plus(in.regs[1], 0))
		}
	case z.BRC, z.BRCL, z.BCR, z.BC:
		switch {
		case in.mask == 0, in.op == z.BCR && in.regs[0] == 0:
		case in.isRelative:
			d.jump(from(pc, in.relative))
		case in.op == z.BC:
			d.jump(in.memory)
		default:
			d.leave(Zero, returnAddress, plus(in.regs[0], 0))
		}
		if in.mask != always {
			d.maybe(first)
		}
	case z.BRCT, z.BRCTG, z.BRXH, z.BRXHG, z.BRXLE, z.BRXLG:
		d.forget(in.regs[0])
		d.branch(from(pc, in.relative))
	case z.CRJ, z.CGRJ, z.CIJ, z.CGIJ, z.CLRJ, z.CLGRJ, z.CLIJ, z.CLGIJ:
		d.branch(from(pc, in.relative))
	case z.EXRL: // It runs one instruction from elsewhere, which may be a system call.
		if other := d.peek(pc + uint64(in.relative)); len(other) > 0 && other[0] == 0x0a {
			d.forget(Temp)
			d.syscall(plus(Temp, 0), 0)
		}
	default:
		return false
	}
	return true
}

var s390xSizes = map[z.Op]int{
	z.LG: 8, z.LTG: 8, z.LGRL: 8, z.L: 4, z.LY: 4, z.LGF: 4, z.LLGF: 4, z.LRL: 4, z.LGFRL: 4,
	z.STG: 8, z.ST: 4, z.STY: 4, z.STH: 2, z.STC: 1, z.MVGHI: 8, z.MVHI: 4, z.MVHHI: 2, z.MVI: 1,
}

func s390xData(d *Decoder, in *s390xInst, pc uint64) {
	dst, source, size := in.regs[0], in.regs[1], s390xSizes[in.op]
	switch in.op {
	case 0:
		d.stop()
	case z.LARL:
		d.set(dst, from(pc, in.relative))
	case z.LA, z.LAY:
		d.set(dst, in.memory)
	case z.LGHI, z.LHI, z.LGFI, z.LLILL, z.LLILF, z.IILF:
		d.set(dst, number(in.imm))
	case z.LGR, z.LR, z.LTGR, z.LTR, z.LGFR, z.LLGFR, z.LDGR, z.LGDR:
		d.set(dst, plus(source, 0))
	case z.AGHI, z.AGFI:
		d.set(dst, plus(dst, in.imm))
	case z.AGHIK:
		d.set(dst, plus(source, in.imm))
	case z.LOCGR, z.LOCR:
		d.choose(dst, plus(dst, 0), plus(source, 0))
	case z.LGRL, z.LRL, z.LGFRL:
		d.load(dst, from(pc, in.relative), size)
	case z.LG, z.LTG, z.L, z.LY, z.LGF, z.LLGF:
		d.load(dst, in.memory, size)
	case z.STG, z.ST, z.STY, z.STH, z.STC:
		d.store(dst, in.memory, size)
	case z.MVGHI, z.MVHI, z.MVHHI, z.MVI:
		d.set(Temp, number(in.imm))
		d.store(Temp, in.memory, size)
	case z.MVC, z.XC:
		d.spoil(in.memory, 1)
	case z.STMG, z.LMG:
		s390xMultiple(d, in)
	default:
		if !in.reads {
			d.forget(dst)
		}
	}
}

func s390xMultiple(d *Decoder, in *s390xInst) {
	at := in.memory
	for i := range (in.regs[1]-in.regs[0])&15 + 1 {
		if r := (in.regs[0] + i) & 15; in.op == z.STMG {
			d.store(r, at, 8)
		} else {
			d.load(r, at, 8)
		}
		at.imm += 8
	}
}
