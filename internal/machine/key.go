package machine

import (
	"encoding/binary"

	"golang.org/x/arch/x86/x86asm"
)

const (
	// minKey is the shortest run of bytes that is taken for a key.
	minKey = 3
	// maxGap is how many instructions may lie between two tests of one key.
	maxGap = 3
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
