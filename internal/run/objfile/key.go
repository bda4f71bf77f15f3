package objfile

import (
	"encoding/binary"
	"strconv"

	"golang.org/x/arch/x86/x86asm"
)

const (
	// minKey is the shortest run of bytes that is taken for a key.
	minKey = 3
	// maxGap is how many instructions may lie between two tests of one key.
	maxGap = 3
	// maxWait is how many instructions may lie between a call and the test of its result.
	maxWait = 6
)

// link is a test of some memory against a constant.
type link struct {
	place x86asm.Mem
	wants []byte
}

func (s Spot) link() (link, bool) {
	i := decodeOne(s.Test, s.Address)
	place, inMemory := i.Args[0].(x86asm.Mem)
	constant, isConstant := i.Args[1].(x86asm.Imm)
	if i.Op != x86asm.CMP || !inMemory || !isConstant || i.MemBytes > 8 {
		return link{}, false
	}
	if place.Base == x86asm.RIP {
		place.Disp += int64(i.end())
	}
	return link{place: place, wants: binary.LittleEndian.AppendUint64(nil, uint64(constant))[:i.MemBytes]}, true
}

func (l link) isFollowedBy(next link) bool {
	l.place.Disp += int64(len(l.wants))
	return l.place == next.place
}

// spellKeys finds the tests that go through memory one after another, and gives each what it and the rest want.
func spellKeys(spots []Spot, before map[uint64][]uint64, tests map[uint64]int) {
	links, next := map[int]link{}, map[int]int{}
	for i, spot := range spots {
		if l, isLink := spot.link(); isLink {
			links[i] = l
		}
	}
	for i, spot := range spots {
		if _, isLink := links[i]; !isLink {
			continue
		}
		for _, earlier := range guards(spot.Address, maxGap+2, before, tests) {
			if l, isLink := links[earlier]; isLink && l.isFollowedBy(links[i]) {
				next[earlier] = i
			}
		}
	}
	for first := range links {
		var key []byte
		for i, more := first, true; more && len(key) < maxString; i, more = next[i] {
			key = append(key, links[i].wants...)
		}
		if _, goesOn := next[first]; goesOn && len(key) >= minKey {
			spots[first].Key, spots[first].Magic = string(key), true
		}
	}
}

// spellNumbers gives each call that reads a number from text the digits that are wanted of it, and drops the calls
// of which none are. Nearly any text gives 0, so the test of the result does not show where in the input the text lies.
func spellNumbers(spots []Spot, pieces []Piece) (kept []Spot) {
	for _, spot := range spots {
		for !pieces[0].holds(spot.Address) {
			pieces = pieces[1:]
		}
		if converting.MatchString(spot.Call) {
			if spot.Key, spot.Magic = numberAfter(spot.Address, pieces), true; spot.Key == "" {
				continue
			}
		}
		kept = append(kept, spot)
	}
	return kept
}

// numberAfter spells the constant with which a call's result is compared, if that is long enough for a key.
func numberAfter(call uint64, onward []Piece) string {
	var following []instruction
	for _, piece := range onward[:min(len(onward), 1+maxWait)] {
		for _, i := range decode(piece) {
			if i.address > call {
				following = append(following, i)
			}
		}
	}
	// A constant of more than 32 bits comes through a register.
	loaded := map[x86asm.Arg]x86asm.Arg{}
	for _, i := range following[:min(len(following), 1+maxWait)] {
		if i.Op == x86asm.MOV {
			loaded[i.Args[0]] = i.Args[1]
		}
		if i.Op != x86asm.CMP {
			continue
		}
		for _, arg := range []x86asm.Arg{i.Args[1], loaded[i.Args[1]], loaded[i.Args[0]]} {
			if constant, isConstant := arg.(x86asm.Imm); isConstant && len(strconv.FormatInt(int64(constant), 10)) >= minKey {
				return strconv.FormatInt(int64(constant), 10)
			}
		}
		break
	}
	return ""
}
