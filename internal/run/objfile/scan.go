// Package objfile owns the reading of ELF files: their code, call frames and debug information. Of x86-64 code, it
// finds which instructions of the changed lines compare something, what they compare, and which call something
// dangerous. The code has what the source hides behind macros and conditional compilation.
//
// The files are the package's, so they are opened only inside a sandbox.
package objfile

import (
	"bytes"
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"lilygate/internal/model/change"
)

const (
	// maxGuards is how many tests before a dangerous call are named, and maxWalk
	// how many instructions are searched for them.
	maxGuards = 48
	maxWalk   = 600
)

// Piece is a run of whole instructions that belong to one line.
type Piece struct {
	Address uint64
	Code    []byte
	// Line is zero for code that is far from the change, which is read only for the way through it.
	Line change.Line
}

func (p Piece) holds(address uint64) bool {
	return p.Address <= address && address-p.Address < uint64(len(p.Code))
}

// Spot is an instruction of the change: a test, or a dangerous call.
type Spot struct {
	Address uint64
	Line    change.Line
	// Test holds the instruction, if it compares. Magic says that it looks for a string or a large number.
	Test  []byte
	Magic bool
	// Key is what it and the tests just after it want of the memory that they go through, if that is a few bytes.
	// For a call that reads a number from text, it is the digits of what the result is compared with.
	Key string
	// Opaque says that it only calls a function of the package's, which may compare nothing.
	Opaque bool
	// Call names the imported function that it calls, if any.
	Call string
	// Guards holds the tests that lead to a dangerous call, the nearest first, as indexes of spots.
	Guards []int
}

// Dangerous reports whether the spot is a call that a payload might make.
func (s Spot) Dangerous() bool {
	return s.Test == nil
}

// Imports names the function that a stub at an address, or a slot of the global
// offset table, leads to. It returns "" for any other address.
type Imports func(address uint64) string

// Scan returns the spots of some functions.
func Scan(pieces []Piece, imports Imports) []Spot {
	var spots []Spot
	before := map[uint64][]uint64{}
	for _, piece := range pieces {
		for _, i := range decode(piece) {
			for _, next := range i.successors() {
				before[next] = append(before[next], i.address)
			}
			if piece.Line == (change.Line{}) {
				continue
			}
			if spot, found := i.spot(imports); found {
				spot.Address, spot.Line = i.address, piece.Line
				spots = append(spots, spot)
			}
		}
	}
	spots = spellNumbers(spots, pieces)
	tests := map[uint64]int{}
	for i, spot := range spots {
		if !spot.Dangerous() {
			tests[spot.Address] = i
		}
	}
	for i, spot := range spots {
		if spot.Dangerous() {
			spots[i].Guards = guards(spot.Address, maxWalk, before, tests)
		}
	}
	spellKeys(spots, before, tests)
	return spots
}

// guards walks some instructions backwards, into callers too.
func guards(from uint64, steps int, before map[uint64][]uint64, tests map[uint64]int) (found []int) {
	walk, seen := []uint64{from}, map[uint64]bool{from: true}
	for n := 0; n < min(len(walk), steps) && len(found) < maxGuards; n++ {
		if index, isTest := tests[walk[n]]; isTest {
			found = append(found, index)
		}
		for _, address := range before[walk[n]] {
			if !seen[address] {
				seen[address], walk = true, append(walk, address)
			}
		}
	}
	return found
}

type instruction struct {
	x86asm.Inst
	address uint64
	code    []byte
}

// endbr64 is newer than the decoder.
var endbr64 = []byte{0xf3, 0x0f, 0x1e, 0xfa}

// decode returns nothing of a piece that it cannot read to the last byte, since
// a breakpoint inside an instruction would corrupt it.
func decode(piece Piece) (all []instruction) {
	for code, address := piece.Code, piece.Address; len(code) > 0; {
		i := decodeOne(code, address)
		if i.Op == 0 {
			return nil
		}
		all, code, address = append(all, i), code[i.Len:], i.end()
	}
	return all
}

// decodeOne gives what it cannot read no Op.
func decodeOne(code []byte, address uint64) instruction {
	// These begin AVX instructions, which the decoder may take for others.
	if len(code) == 0 || slices.Contains([]byte{0x62, 0xc4, 0xc5}, code[0]) {
		return instruction{}
	}
	inst, err := x86asm.Decode(code, 64)
	if bytes.HasPrefix(code, endbr64) {
		inst, err = x86asm.Inst{Op: x86asm.NOP, Len: len(endbr64)}, nil
	}
	if err != nil {
		return instruction{}
	}
	return instruction{Inst: inst, address: address, code: code[:inst.Len]}
}

func (i instruction) end() uint64 {
	return i.address + uint64(i.Len)
}

func (i instruction) successors() (next []uint64) {
	if i.fallsThrough() {
		next = append(next, i.end())
	}
	if offset, jumps := i.Args[0].(x86asm.Rel); jumps {
		next = append(next, i.end()+uint64(offset))
	}
	return next
}

// refersTo returns the fixed address that the instruction jumps to or reads, or zero.
func (i instruction) refersTo() uint64 {
	for _, arg := range i.Args {
		switch arg := arg.(type) {
		case x86asm.Rel:
			return i.end() + uint64(arg)
		case x86asm.Mem:
			if arg.Base == x86asm.RIP {
				return i.end() + uint64(arg.Disp)
			}
		}
	}
	return 0
}

// Slot returns the entry of the global offset table that a stub jumps through, or zero.
func Slot(stub []byte, address uint64) uint64 {
	i := decodeOne(stub, address)
	if i.Op == x86asm.NOP {
		i = decodeOne(stub[i.Len:], i.end())
	}
	if _, indirect := i.Args[0].(x86asm.Mem); i.Op != x86asm.JMP || !indirect {
		return 0
	}
	return i.refersTo()
}
