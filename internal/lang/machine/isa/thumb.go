package isa

import mathbits "math/bits"

// thumb takes an IT instruction together with those that it makes conditional. pc has its lowest bit set.
func thumb(d *Decoder, code []byte, pc uint64) int {
	half := little.Uint16(code)
	if half&0xff00 != 0xbf00 || half&0xf == 0 {
		return thumbSingle(d, code, pc)
	}
	size := 2
	for range 4 - mathbits.TrailingZeros16(half) {
		if size+2 > len(code) {
			break
		}
		first := len(d.Ops)
		length := thumbSingle(d, code[size:], pc+uint64(size))
		d.maybe(first)
		d.within(first, size)
		size += length
	}
	return size
}

func thumbSingle(d *Decoder, code []byte, pc uint64) int {
	in := armInst{d, pc + 3}
	w := uint32(little.Uint16(code))
	if w < 0xe800 {
		in.narrow(w)
		return 2
	}
	if len(code) < 4 {
		d.stop()
		return 2
	}
	w = w<<16 | uint32(little.Uint16(code[2:]))
	if w&0xffffffe0 == 0xe8dff000 {
		return 4 + in.table(code[4:], 1+int(bits(w, 4, 4)))
	}
	in.wide(w)
	return 4
}

// table takes the offsets of a switch's cases, which end where the first case begins, and returns their size.
func (in armInst) table(code []byte, entry int) int {
	const longest = 4096
	size, end := 0, min(len(code), longest)
	for ; size+entry <= end; size += entry {
		offset := 2 * int(code[size])
		if entry == 2 {
			offset = 2 * int(little.Uint16(code[size:]))
		}
		if offset <= size {
			break
		}
		end = min(end, offset)
		in.branch(from(in.pc, int64(offset)+1))
	}
	in.stop()
	return (size + 1) &^ 1
}

func (in armInst) narrow(w uint32) {
	low, middle, high := Reg(w&7), Reg(w>>3&7), Reg(w>>8&7)
	imm8, loads := bits(w, 7, 0), isSet(w, 11)
	switch w >> 12 {
	case 0b0000, 0b0001:
		in.narrowAdd(w, low, middle)
	case 0b0010:
		if !loads {
			in.set(high, number(imm8))
		}
	case 0b0011:
		in.set(high, plus(high, imm8*(1-2*bits(w, 11, 11))))
	case 0b0100:
		in.narrowRegisters(w)
	case 0b0101:
		in.transfer(bits(w, 11, 9) > 2, low, both(middle, Reg(w>>6&7), 0), [4]int{4, 2, 1, 1}[w>>9&3])
	case 0b0110, 0b0111, 0b1000:
		size := [3]int{4, 1, 2}[w>>12-0b0110]
		in.transfer(loads, low, plus(middle, bits(w, 10, 6)*int64(size)), size)
	case 0b1001:
		in.transfer(loads, high, plus(armSP, imm8*4), 4)
	case 0b1010:
		in.set(high, [2]sum{from(in.pc&^3, imm8*4), plus(armSP, imm8*4)}[w>>11&1])
	case 0b1011:
		in.narrowStack(w)
	case 0b1100:
		in.multiple(loads, true, imm8>>high&1 == 0, high, imm8)
	case 0b1101:
		in.narrowBranch(w)
	default:
		in.jump(from(in.pc, signed(bits(w, 10, 0), 11)*2+1))
	}
}

func (in armInst) narrowAdd(w uint32, dst, source Reg) {
	switch {
	case w>>6 == 0:
		in.set(dst, plus(source, 0))
	case w>>9 == 0b0001100:
		in.set(dst, both(source, Reg(w>>6&7), 0))
	case w>>10 == 0b000111:
		in.set(dst, plus(source, bits(w, 8, 6)*(1-2*bits(w, 9, 9))))
	default:
		in.forget(dst)
	}
}

func (in armInst) narrowRegisters(w uint32) {
	dst, source := Reg(w&7|w>>4&8), armReg(w, 3)
	switch {
	case isSet(w, 11):
		in.load(Reg(w>>8&7), from(in.pc&^3, bits(w, 7, 0)*4), 4)
	case w&0xff00 == 0x4400:
		in.write(dst, in.add(dst, source))
	case w&0xff00 == 0x4600:
		in.write(dst, in.plus(source, 0))
	case w&0xff80 == 0x4700:
		in.write(armPC, in.plus(source, 0))
	case w&0xff80 == 0x4780:
		in.call(plus(source, 0))
	case w&0xff00 == 0x4500, w&0xffc0 == 0x4200, w&0xff80 == 0x4280: // Comparisons.
	default:
		in.forget(Reg(w & 7))
	}
}

func (in armInst) narrowStack(w uint32) {
	switch {
	case w&0xff00 == 0xb000:
		in.set(armSP, plus(armSP, bits(w, 6, 0)*4*(1-2*bits(w, 7, 7))))
	case w&0xf500 == 0xb100:
		in.branch(from(in.pc, bits(w, 9, 9)<<6|bits(w, 7, 3)<<1|1))
	case w&0xfe00 == 0xb400:
		in.multiple(false, false, true, armSP, bits(w, 7, 0)|bits(w, 8, 8)<<armLR)
	case w&0xfe00 == 0xbc00:
		in.multiple(true, true, true, armSP, bits(w, 7, 0)|bits(w, 8, 8)<<armPC)
	case w&0xf700 == 0xb200:
		in.forget(Reg(w & 7))
	}
}

func (in armInst) narrowBranch(w uint32) {
	switch w >> 8 {
	case 0xdf:
		in.supervisor()
	case 0xde:
		in.stop()
	default:
		in.branch(from(in.pc, signed(bits(w, 7, 0), 8)*2+1))
	}
}

// wide takes a 32-bit instruction, whose first half is the upper half of w.
func (in armInst) wide(w uint32) {
	dst, base, moved := armReg(w, 8), armReg(w, 16), armReg(w, 12)
	loads, moves := isSet(w, 20), isSet(w, 21)
	in.pc &^= 3 * uint64(bits(^w, 15, 15)|bits(w, 27, 27)) // All but branches read it rounded down.
	switch {
	case w&0xf8008000 == 0xf0008000:
		in.wideBranch(w)
	case w&0xf8000000 == 0xf0000000:
		in.wideImmediate(w)
	case w&0xfe400000 == 0xe8000000:
		in.multiple(loads, isSet(w, 23), moves, base, bits(w, 15, 0))
	case w&0xff600000 == 0xe8400000: // Exclusive accesses.
		in.forget(dst, moved)
	case w&0xfe400000 == 0xe8400000:
		in.indexed(loads, isSet(w, 24), moves, base, armOffset(w, bits(w, 7, 0)*4), 4, moved, dst)
	case w&0xffef70f0 == 0xea4f0000:
		in.set(dst, plus(armReg(w, 0), 0))
	case w&0xffe070f0 == 0xeb000000:
		in.set(dst, both(base, armReg(w, 0), 0))
	case w&0xef000000 == 0xef000000, w&0xff100000 == 0xf9000000: // Vector instructions.
	case w&0xec000000 == 0xec000000:
		in.coprocessor(w)
	case w&0xfe000000 == 0xf8000000:
		in.wideTransfer(w)
	case w&0xff800000 == 0xfb800000:
		in.forget(dst, moved)
	default:
		in.forget(dst)
	}
}

func (in armInst) wideBranch(w uint32) {
	sign, j1, j2 := bits(w, 26, 26), bits(w, 13, 13), bits(w, 11, 11)
	far := signed(sign<<24|(j1^sign^1)<<23|(j2^sign^1)<<22|bits(w, 25, 16)<<12|bits(w, 10, 0)<<1, 25)
	switch {
	case w&0x5000 == 0x5000:
		in.call(from(in.pc, far+1))
	case w&0x5000 == 0x4000:
		in.call(from(in.pc&^3, far))
	case w&0x5000 == 0x1000:
		in.jump(from(in.pc, far+1))
	case bits(w, 25, 22) < armAlways:
		in.branch(from(in.pc, signed(sign<<20|j2<<19|j1<<18|bits(w, 21, 16)<<12|bits(w, 10, 0)<<1, 21)+1))
	}
}

func (in armInst) wideImmediate(w uint32) {
	dst, source := armReg(w, 8), armReg(w, 16)
	imm12 := bits(w, 26, 26)<<11 | bits(w, 14, 12)<<8 | bits(w, 7, 0)
	expanded := int64(mathbits.RotateLeft32(uint32(imm12&0x7f|0x80), -int(imm12>>7)))
	if imm12>>10 == 0 {
		expanded = imm12 & 0xff * [4]int64{1, 0x00010001, 0x01000100, 0x01010101}[imm12>>8]
	}
	switch {
	case dst == armPC: // Comparisons.
	case w&0x03ef0000 == 0x004f0000:
		in.set(dst, number(expanded))
	case w&0x03ef0000 == 0x006f0000:
		in.set(dst, number(^expanded))
	case w&0x03e00000 == 0x01000000:
		in.set(dst, plus(source, expanded))
	case w&0x03e00000 == 0x01a00000:
		in.set(dst, plus(source, -expanded))
	case w&0x03f00000 == 0x02000000:
		in.set(dst, in.plus(source, imm12))
	case w&0x03f00000 == 0x02a00000:
		in.set(dst, in.plus(source, -imm12))
	case w&0x03f00000 == 0x02400000:
		in.set(dst, number(int64(source)<<12|imm12))
	case w&0x03f00000 == 0x02c00000:
		in.insert(dst, dst, 2, 16, int64(source)<<12|imm12)
	default:
		in.forget(dst)
	}
}

func (in armInst) wideTransfer(w uint32) {
	moved, base, size, loads := armReg(w, 12), armReg(w, 16), 1<<bits(w, 22, 21), isSet(w, 20)
	switch {
	case moved == armPC && size != 4: // A hint to the cache.
	case base == armPC || isSet(w, 23):
		in.transfer(loads, moved, in.plus(base, armOffset(w, bits(w, 11, 0))), size)
	case isSet(w, 11):
		in.indexed(loads, isSet(w, 10), isSet(w, 8), base, bits(w, 7, 0)*(2*bits(w, 9, 9)-1), size, moved)
	case bits(w, 5, 4) == 0:
		in.transfer(loads, moved, both(base, armReg(w, 0), 0), size)
	default:
		in.transfer(loads, moved, in.unknown(), size)
	}
}
