package isa

func arm64(d *Decoder, code []byte, pc uint64) int {
	w := little.Uint32(code)
	switch group := bits(w, 28, 25); {
	case w>>16 == 0:
		d.stop()
	case group&0b1110 == 0b1000:
		arm64Immediate(d, w, pc)
	case group&0b1110 == 0b1010:
		arm64Flow(d, w, pc)
	case group&0b0101 == 0b0100:
		arm64Memory(d, w, pc)
	case group&0b0111 == 0b0101:
		arm64Registers(d, w)
	case w&0x5f20fc00 == 0x1e200000, w&0xbfe0ec00 == 0x0e002c00, w&0xff20c000 == 0x0420c000, w&0xff20f000 == 0x04205000:
		d.forget(arm64Reg(w, 0)) // These move from a vector to an integer register.
	}
	return 4
}

// arm64Reg reads a field in which 31 is the zero register. In arm64Base it is the stack pointer.
func arm64Reg(w uint32, low int) Reg {
	if r := arm64Base(w, low); r != 31 {
		return r
	}
	return Zero
}

func arm64Base(w uint32, low int) Reg {
	return Reg(bits(w, low+4, low))
}

func arm64Immediate(d *Decoder, w uint32, pc uint64) {
	dst := arm64Reg(w, 0)
	offset := signed(bits(w, 23, 5)<<2|bits(w, 30, 29), 21)
	half, shift := bits(w, 20, 5), int(bits(w, 22, 21))*16
	switch {
	case w&0x9f000000 == 0x10000000:
		d.set(dst, from(pc, offset))
	case w&0x9f000000 == 0x90000000:
		d.page(dst, from(pc&^0xfff, offset<<12))
	case w&0x3f800000 == 0x11000000:
		n := bits(w, 21, 10) << (12 * bits(w, 22, 22))
		d.set(arm64Base(w, 0), plus(arm64Base(w, 5), n*(1-2*bits(w, 30, 30))))
	case w&0x7f800000 == 0x52800000:
		d.set(dst, number(half<<shift))
	case w&0x7f800000 == 0x12800000:
		d.set(dst, number(^(half << shift)))
	case w&0x7f800000 == 0x72800000:
		d.insert(dst, dst, 2, shift, half)
	case w&0x7f8003e0 == 0x320003e0:
		d.set(arm64Base(w, 0), number(arm64Mask(w)))
	case w&0xfffffc00 == 0x93407c00: // sxtw
		d.set(dst, plus(arm64Reg(w, 5), 0))
	default:
		d.forget(dst)
	}
}

// arm64Mask expands the run of ones that a logical instruction repeats, and that Go loads small numbers with.
func arm64Mask(w uint32) int64 {
	width := 64
	for sizes := bits(w, 22, 22)<<6 | ^bits(w, 15, 10)&0x3f; width > 2 && sizes&int64(width) == 0; {
		width /= 2
	}
	ones, turn := int(bits(w, 15, 10))%width+1, int(bits(w, 21, 16))%width
	run := uint64(1)<<ones - 1
	pattern := (run>>turn | run<<(width-turn)) & (1<<width - 1)
	for ; width < 32<<bits(w, 31, 31); width *= 2 {
		pattern |= pattern << width
	}
	return int64(pattern)
}

func arm64Flow(d *Decoder, w uint32, pc uint64) {
	switch {
	case w&0xfc000000 == 0x94000000:
		d.call(from(pc, signed(bits(w, 25, 0), 26)*4))
	case w&0xfc000000 == 0x14000000:
		d.jump(from(pc, signed(bits(w, 25, 0), 26)*4))
	case w&0xff000000 == 0x54000000, w&0x7e000000 == 0x34000000:
		d.branch(from(pc, signed(bits(w, 23, 5), 19)*4))
	case w&0x7e000000 == 0x36000000:
		d.branch(from(pc, signed(bits(w, 18, 5), 14)*4))
	case w&0xffe0001f == 0xd4000001:
		d.syscall(plus(8, 0), 0)
		d.forget(0)
	case w&0xfeff0000 == 0xd63f0000:
		d.call(plus(arm64Reg(w, 5), 0))
	case w&0xfeff0000 == 0xd61f0000:
		d.jump(plus(arm64Reg(w, 5), 0))
	case w&0xfe000000 == 0xd6000000, w&0xff000000 == 0xd4000000:
		d.stop()
	case w&0xffe00000 == 0xd5200000: // mrs
		d.forget(arm64Reg(w, 0))
	}
}

func arm64Registers(d *Decoder, w uint32) {
	dst, n, m := arm64Reg(w, 0), arm64Reg(w, 5), arm64Reg(w, 16)
	switch {
	case w&0x7fe0ffe0 == 0x2a0003e0:
		d.set(dst, plus(m, 0))
	case w&0x7fe0fc00 == 0x0b000000:
		d.set(dst, both(n, m, 0))
	case w&0x7fe00c00 == 0x1a800000:
		d.choose(dst, plus(n, 0), plus(m, 0))
	case w&0x7fe00c00 == 0x1a800400:
		d.choose(dst, plus(n, 0), plus(m, 1))
	case w&0x1fe00000 == 0x1a400000: // ccmp writes only flags.
	case w&0x3f200000 == 0x0b200000:
		d.forget(arm64Base(w, 0))
	default:
		d.forget(dst)
	}
}

func arm64Memory(d *Decoder, w uint32, pc uint64) {
	base, size, loads := arm64Base(w, 5), 1<<bits(w, 31, 30), bits(w, 23, 22) != 0
	vector := bits(w, 26, 26) == 1
	if vector {
		size, loads = size<<(4*bits(w, 23, 23)), bits(w, 22, 22) == 1
	}
	transfer := func(low int, at sum) {
		switch {
		case vector && !loads:
			d.spoil(at, size)
		case vector:
		case loads:
			d.load(arm64Reg(w, low), at, size)
		default:
			d.store(arm64Reg(w, low), at, size)
		}
	}
	// indexed moves the base as the two bits of a mode say: after the transfer for 1, and before it for 3.
	indexed := func(mode, offset int64, lows ...int) {
		d.set(Target, plus(base, offset))
		if mode == 1 {
			d.set(Target, plus(base, 0))
		}
		for i, low := range lows {
			transfer(low, plus(Target, int64(i*size)))
		}
		if mode&1 == 1 {
			d.set(base, plus(base, offset))
		}
	}
	switch {
	case w&0x3b000000 == 0x39000000:
		transfer(0, plus(base, bits(w, 21, 10)*int64(size)))
	case w&0x3b200000 == 0x38000000:
		indexed(bits(w, 11, 10), signed(bits(w, 20, 12), 9), 0)
	case w&0x3a000000 == 0x28000000:
		size, loads = 4<<bits(w, 31, 31), bits(w, 22, 22) == 1
		if vector {
			size = 4 << bits(w, 31, 30)
		}
		indexed(bits(w, 24, 23), signed(bits(w, 21, 15), 7)*int64(size), 0, 10)
	case w&0x3b200c00 == 0x38200800:
		d.forget(Target)
		transfer(0, both(base, Target, 0))
	case vector:
	case w&0x3b000000 == 0x18000000:
		d.load(arm64Reg(w, 0), from(pc, signed(bits(w, 23, 5), 19)*4), 4<<bits(w, 30, 30))
	default: // Atomic and exclusive accesses.
		d.forget(arm64Reg(w, 0), arm64Reg(w, 16))
	}
}
