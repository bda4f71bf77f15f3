package isa

import "bytes"

// The processor runs many instructions that x86asm does not know. If one of them ended the reading, it would hide
// the code behind it. All share a layout that gives their length.

const longestX86 = 15

var x86Prefixes = []byte{0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3}

// padded returns the start of code, with zeros where that ends, and the number of prefixes there.
func padded(code []byte) (window [2 * longestX86]byte, prefixes int) {
	copy(window[:], code)
	for prefixes < longestX86 && bytes.IndexByte(x86Prefixes, window[prefixes]) >= 0 {
		prefixes++
	}
	return window, prefixes
}

// x86Vector takes an instruction with a VEX or EVEX prefix, and returns 0 for any other.
func x86Vector(d *Decoder, code []byte) int {
	window, at := padded(code)
	if d.isa.Word == 4 && window[at+1] < 0xc0 {
		return 0
	}
	var opcodeMap byte
	switch window[at] {
	case 0xc5:
		opcodeMap, at = 1, at+2
	case 0xc4:
		opcodeMap, at = window[at+1]&0x1f, at+3
	case 0x62:
		opcodeMap, at = window[at+1]&7, at+4
	default:
		return 0
	}
	opcode := window[at]
	if opcodeMap == 1 && opcode == 0x77 { // vzeroupper has no operands.
		return at + 1
	}
	if writesInteger(opcodeMap, opcode) {
		d.blur()
	}
	return at + 1 + operandBytes(opcodeMap, window[at:])
}

func writesInteger(opcodeMap, opcode byte) bool {
	switch opcodeMap {
	case 1:
		return bytes.IndexByte([]byte{0x2c, 0x2d, 0x50, 0x78, 0x79, 0x7e, 0x93, 0xc5, 0xd7}, opcode) >= 0
	case 2:
		return opcode >= 0xe0
	case 3:
		return opcode == 0xf0 || opcode >= 0x14 && opcode <= 0x17 || opcode == 0x61 || opcode == 0x63
	default:
		return true
	}
}

// operandBytes counts what follows the opcode that code starts with.
func operandBytes(opcodeMap byte, code []byte) int {
	opcode, mode, base := code[0], code[1]>>6, code[1]&7
	size := 1
	if mode != 3 && base == 4 {
		size++
		base = code[2] & 7
	}
	switch {
	case mode == 1:
		size++
	case mode == 2 || mode == 0 && base == 5:
		size += 4
	}
	if opcodeMap == 3 || opcodeMap == 1 && (opcode&0xfc == 0x70 || opcode == 0xc2 || opcode >= 0xc4 && opcode <= 0xc6) {
		size++
	}
	return size
}

// x86Unknown takes an instruction that x86asm has refused.
func x86Unknown(d *Decoder, code []byte) int {
	window, at := padded(code)
	if d.isa.Word == 8 && window[at]&0xf0 == 0x40 {
		at++
	}
	if window[at] != 0x0f {
		if at == 0 {
			d.stop()
		}
		return 1 // The processor ignores a prefix that is out of place.
	}
	at++
	opcodeMap := byte(1)
	switch window[at] {
	case 0x38:
		opcodeMap, at = 2, at+1
	case 0x3a:
		opcodeMap, at = 3, at+1
	}
	if isHint := opcodeMap == 1 && window[at]&0xf8 == 0x18; !isHint { // endbr64 is one.
		d.blur()
	}
	return at + 1 + operandBytes(opcodeMap, window[at:])
}
