package isa

import mathbits "math/bits"

const (
	armSP Reg = 13
	armLR Reg = 14
	armPC Reg = 15
	// armAlways is the first of the two conditions that always hold.
	armAlways = 14
)

func armOrThumb(d *Decoder, code []byte, pc uint64) int {
	if pc&1 == 1 {
		return thumb(d, code, pc)
	}
	if len(code) < 4 {
		d.stop()
		return 4
	}
	w, first := little.Uint32(code), len(d.Ops)
	in := armInst{d, pc + 8}
	in.arm(w)
	if w>>28 < armAlways {
		d.maybe(first)
	}
	return 4
}

// armInst is what ARM and Thumb instructions share. pc is what the register of that name reads as.
type armInst struct {
	*Decoder
	pc uint64
}

func armReg(w uint32, low int) Reg {
	return Reg(bits(w, low+3, low))
}

func (in armInst) plus(r Reg, n int64) sum {
	if r == armPC {
		return from(in.pc, n)
	}
	return plus(r, n)
}

func (in armInst) add(a, b Reg) sum {
	if b == armPC {
		a, b = b, a
	}
	s := in.plus(a, 0)
	s.b = b
	return s
}

// write sets a register, or jumps.
func (in armInst) write(dst Reg, value sum) {
	switch {
	case dst != armPC:
		in.set(dst, value)
	case value == plus(armLR, 0):
		in.stop()
	default:
		in.jump(value)
	}
}

func (in armInst) unknown() sum {
	in.forget(Temp)
	return plus(Temp, 0)
}

func (in armInst) transfer(loads bool, r Reg, at sum, size int) {
	switch {
	case !loads:
		in.store(r, at, size)
	case r != armPC:
		in.load(r, at, size)
	case at.a == armSP:
		in.stop()
	default:
		in.load(Temp, at, size)
		in.jump(plus(Temp, 0))
	}
}

// indexed is a transfer whose offset applies before or after it, and may move the base.
func (in armInst) indexed(loads, before, moves bool, base Reg, offset int64, size int, regs ...Reg) {
	at := in.plus(base, 0)
	if before {
		at.imm += offset
	}
	for _, r := range regs {
		in.transfer(loads, r, at, size)
		at.imm += int64(size)
	}
	if moves && regs[0] != armPC {
		in.set(base, plus(base, offset))
	}
}

// multiple loads or stores a list of registers, upwards from the base or downwards.
func (in armInst) multiple(loads, up, moves bool, base Reg, list int64) {
	if loads && list>>armPC&1 == 1 {
		in.stop()
		return
	}
	var regs []Reg
	for r := range armPC + 1 {
		if list>>r&1 == 1 {
			regs = append(regs, r)
		}
	}
	offset := int64(4 * len(regs))
	if !up {
		offset = -offset
	}
	if len(regs) > 0 {
		in.indexed(loads, !up, moves, base, offset, 4, regs...)
	}
}

func (in armInst) supervisor() {
	in.syscall(plus(7, 0), 0)
	in.forget(0)
}

// coprocessor takes what floating-point instructions do to integer registers. Both modes encode them alike.
func (in armInst) coprocessor(w uint32) {
	switch {
	case w&0x0f100010 == 0x0e100010:
		in.forget(armReg(w, 12))
	case w&0x0ff00000 == 0x0c500000:
		in.forget(armReg(w, 12), armReg(w, 16))
	case w&0x0e200000 == 0x0c200000:
		base := armReg(w, 16)
		in.set(base, plus(base, armOffset(w, bits(w, 7, 0)*4)))
	case w&0x0f3f0000 == 0x0d1f0000: // This shows where a constant lies among the code.
		in.load(Temp, from(in.pc&^3, armOffset(w, bits(w, 7, 0)*4)), 4<<bits(w, 8, 8))
	}
}

func armOffset(w uint32, n int64) int64 {
	return n * (2*bits(w, 23, 23) - 1)
}

func isSet(w uint32, bit int) bool {
	return w>>bit&1 == 1
}

func (in armInst) arm(w uint32) {
	dst, base, target := armReg(w, 12), armReg(w, 16), signed(bits(w, 23, 0), 24)*4
	loads, before := isSet(w, 20), isSet(w, 24)
	moves := !before || isSet(w, 21)
	switch {
	case w&0xfe000000 == 0xfa000000:
		in.call(from(in.pc, target+bits(w, 24, 24)*2+1))
	case w>>28 == 15, w&0x0fff0000 == 0x03200000, w == 0xd4d4d4d4: // Vector instructions, hints, and lld's padding.
	case w&0x0f000000 == 0x0b000000:
		in.call(from(in.pc, target))
	case w&0x0f000000 == 0x0a000000:
		in.jump(from(in.pc, target))
	case w&0x0f000000 == 0x0f000000:
		in.supervisor()
	case w&0x0c000000 == 0x0c000000:
		in.coprocessor(w)
	case w&0x0ffffff0 == 0x012fff10:
		in.write(armPC, in.plus(armReg(w, 0), 0))
	case w&0x0ffffff0 == 0x012fff30:
		in.call(plus(armReg(w, 0), 0))
	case w&0x0e000000 == 0x08000000:
		in.multiple(loads, isSet(w, 23), isSet(w, 21), base, bits(w, 15, 0))
	case w&0x0e000000 == 0x04000000:
		in.indexed(loads, before, moves, base, armOffset(w, bits(w, 11, 0)), 4>>(2*bits(w, 22, 22)), dst)
	case w&0x0fe00ff0 == 0x07800000:
		in.transfer(loads, dst, in.add(base, armReg(w, 0)), 4)
	case w&0x0e000010 == 0x06000000:
		in.transfer(loads, dst, in.unknown(), 4)
	case w&0x0e4000f0 == 0x004000b0:
		in.indexed(loads, before, moves, base, armOffset(w, bits(w, 11, 8)<<4|bits(w, 3, 0)), 2, dst)
	case w&0x0e5000d0 == 0x004000d0:
		in.indexed(!isSet(w, 5), before, moves, base, armOffset(w, bits(w, 11, 8)<<4|bits(w, 3, 0)), 4, dst&^1, dst|1)
	case w&0x0e000090 == 0x00000090, w&0x0e000000 == 0x06000000: // Multiplications and media instructions.
		in.forget(dst, base)
	default:
		in.armData(w)
	}
}

func (in armInst) armData(w uint32) {
	const sub, add, orr, mov, mvn = 2, 4, 12, 13, 15
	dst, source, operation := armReg(w, 12), armReg(w, 16), bits(w, 24, 21)
	n := int64(mathbits.RotateLeft32(w&0xff, -2*int(bits(w, 11, 8))))
	immediate, plain := isSet(w, 25), w&0x02000ff0 == 0
	switch {
	case w&0x0ff00000 == 0x03000000:
		in.set(dst, number(bits(w, 19, 16)<<12|bits(w, 11, 0)))
	case w&0x0ff00000 == 0x03400000:
		in.insert(dst, dst, 2, 16, bits(w, 19, 16)<<12|bits(w, 11, 0))
	case w&0x01900000 == 0x01100000: // Comparisons.
	case immediate && operation == mov:
		in.write(dst, number(n))
	case immediate && operation == mvn:
		in.write(dst, number(^n))
	case immediate && operation == add:
		in.write(dst, in.plus(source, n))
	case immediate && operation == sub:
		in.write(dst, in.plus(source, -n))
	case immediate && operation == orr:
		in.insert(dst, source, 0, 0, n)
	case plain && operation == mov:
		in.write(dst, in.plus(armReg(w, 0), 0))
	case plain && operation == add:
		in.write(dst, in.add(source, armReg(w, 0)))
	default:
		in.write(dst, in.unknown())
	}
}
