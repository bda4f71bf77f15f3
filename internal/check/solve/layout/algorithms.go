package layout

import (
	"hash/crc32"
	"hash/crc64"
)

// algorithm is a checksum that takes a byte at a time. The standard library's cannot be asked after each byte cheaply.
type algorithm struct {
	size int
	// The state begins as start, and is XORed with last at the end.
	start, last uint64
	add         func(state uint64, b byte) uint64
}

func (a *algorithm) of(data []byte) uint64 {
	state := a.start
	for _, b := range data {
		state = a.add(state, b)
	}
	return a.result(state)
}

func (a *algorithm) result(state uint64) uint64 {
	return (state ^ a.last) & ones(a.size)
}

func ones(size int) uint64 { return ^uint64(0) >> (64 - 8*size) }

// wide holds those that hardly ever match by chance, and narrow those that do.
var (
	wide = []*algorithm{
		reflected(4, crc32.IEEE, ones(4), ones(4)), reflected(4, crc32.Castagnoli, ones(4), ones(4)),
		reflected(8, crc64.ECMA, ones(8), ones(8)), fletcher(4, 65521, 1),
	}
	narrow = []*algorithm{
		straight(4, 0x04c11db7, ones(4), ones(4)), straight(4, 0x04c11db7, ones(4), 0), straight(4, 0x04c11db7, 0, 0),
		{size: 4, start: 0x811c9dc5, add: func(state uint64, b byte) uint64 { return (state ^ uint64(b)) * 0x01000193 }},
		adding(4, 0, 0),
		reflected(2, crc32.IEEE, ones(4), ones(4)), reflected(2, 0xa001, 0, 0), reflected(2, 0xa001, ones(2), 0),
		reflected(2, 0x8408, 0, 0), reflected(2, 0x8408, ones(2), ones(2)), straight(2, 0x1021, 0, 0), straight(2, 0x1021, ones(2), 0),
		fletcher(2, 255, 0), adding(2, 0, 0),
		adding(1, 0, 0), adding(1, 0, ones(1)), adding(1, ones(1), ones(1)), straight(1, 0x07, 0, 0),
		{size: 1, add: func(state uint64, b byte) uint64 { return state ^ uint64(b) }},
	}
)

// reflected is a CRC that takes the lowest bit first.
func reflected(size int, polynomial, start, last uint64) *algorithm {
	table := crc64.MakeTable(polynomial)
	return &algorithm{size, start, last, func(state uint64, b byte) uint64 { return table[byte(state)^b] ^ state>>8 }}
}

// straight is a CRC that takes the highest bit first.
func straight(size int, polynomial, start, last uint64) *algorithm {
	return &algorithm{size, start, last, func(state uint64, b byte) uint64 {
		state ^= uint64(b) << (8*size - 8)
		for range 8 {
			state = state<<1 ^ state>>(8*size-1)&1*polynomial
		}
		return state
	}}
}

// fletcher keeps a sum, and a sum of the sums. Adler-32 is one.
func fletcher(size int, modulus, start uint64) *algorithm {
	half := 4 * size
	reduced := func(value uint64) uint64 {
		if value >= modulus {
			return value - modulus
		}
		return value
	}
	return &algorithm{size: size, start: start, add: func(state uint64, b byte) uint64 {
		low := reduced(state&(1<<half-1) + uint64(b))
		return reduced(state>>half+low)<<half | low
	}}
}

func adding(size int, start, last uint64) *algorithm {
	return &algorithm{size, start, last, func(state uint64, b byte) uint64 { return state + uint64(b) }}
}
