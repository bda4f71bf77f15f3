package objfile

import (
	"encoding/binary"
	"maps"
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"lilygate/internal/model/change"
)

const (
	// callerDepth is how many calls back the way to a change is followed, and maxCallers to how many functions.
	callerDepth, maxCallers = 2, 32
	maxFunctionSize         = 128 << 10
)

// IsApproach reports whether a spot is no part of the change, but a test on the way to it.
func (s Spot) IsApproach() bool {
	return s.Line == change.Line{}
}

// WithApproaches adds to the change's spots the tests that lead to them, in their functions and in those that call
// them. Every spot of the change then has guards.
func (c *Changed) WithApproaches(spots []Spot) []Spot {
	if len(spots) == 0 {
		return nil
	}
	more := unlessMalformed(func() ([]Spot, error) { return c.file.withApproaches(spots), nil })
	if more == nil {
		return spots
	}
	return more
}

func (f *File) withApproaches(spots []Spot) []Spot {
	functions, wanted := f.functions(), map[uint64]bool{}
	all, tests, before := slices.Clone(spots), map[uint64]int{}, map[uint64][]uint64{}
	for n, spot := range spots {
		if wanted[functions.startOf(spot.Address)] = true; !spot.Dangerous() {
			tests[spot.Address] = n
		}
	}
	for range callerDepth {
		maps.Copy(wanted, f.callers(functions, wanted))
	}
	for _, start := range slices.Sorted(maps.Keys(wanted)) {
		code := decode(f.function(functions, start))
		f.link(code, before)
		for _, i := range code {
			test, found := i.spot(f.imports())
			if _, known := tests[i.address]; found && !known && !test.Dangerous() && !test.Opaque && !converting.MatchString(test.Call) {
				test.Address, tests[i.address] = i.address, len(all)
				all = append(all, test)
			}
		}
	}
	kept, places := slices.Clone(spots), map[int]int{}
	for n, spot := range spots {
		found := slices.DeleteFunc(guards(spot.Address, maxWalk, before, tests), func(test int) bool { return test == n })
		for i, test := range found {
			if test < len(spots) {
				continue
			}
			if places[test] == 0 {
				places[test], kept = len(kept), append(kept, all[test])
			}
			found[i] = places[test]
		}
		if len(found) > 0 {
			kept[n].Guards = found
		}
	}
	return kept
}

// function returns the code from a function's start to the next one's.
func (f *File) function(functions starts, start uint64) Piece {
	next, _ := slices.BinarySearch(functions, start+1)
	if start == 0 || next == len(functions) || functions[next]-start > maxFunctionSize {
		return Piece{}
	}
	return Piece{Address: start, Code: f.Bytes(start, functions[next]-start)}
}

// callers returns those that seem to call or jump to any of some functions. It looks only for the bytes of such an instruction.
func (f *File) callers(functions starts, of map[uint64]bool) map[uint64]bool {
	const call, jump, size = 0xe8, 0xe9, 5
	found := map[uint64]bool{}
	for _, start := range functions {
		code := f.function(functions, start).Code
		for at := 0; at+size <= len(code) && len(found) < maxCallers; at++ {
			if code[at] != call && code[at] != jump || of[start] {
				continue
			}
			target := start + uint64(at+size) + uint64(int32(binary.LittleEndian.Uint32(code[at+1:])))
			if _, callee := f.Callee(target); callee != 0 && of[callee] {
				found[start] = true
			}
		}
	}
	return found
}

// link notes what may run just before each instruction of a function. What nothing leads to is a case of a switch.
func (f *File) link(code []instruction, before map[uint64][]uint64) {
	var switches []uint64
	for n, i := range code {
		if i.Op == x86asm.NOP && n > 0 && before[i.address] == nil {
			continue // It is padding.
		}
		for _, next := range i.successors() {
			before[next] = append(before[next], i.address)
		}
		if i.Op != x86asm.CALL && i.Op != x86asm.JMP {
			continue
		}
		if _, callee := f.Callee(i.refersTo()); callee != 0 && callee != i.refersTo() {
			before[callee] = append(before[callee], i.address)
		} else if i.Op == x86asm.JMP && i.refersTo() == 0 {
			switches = append(switches, i.address)
		}
	}
	for n, i := range code {
		if n > 0 && before[i.address] == nil {
			before[i.address] = slices.Clip(switches)
		}
	}
}
