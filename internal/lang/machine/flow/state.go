package flow

import (
	"cmp"
	"math"
	"slices"

	"lilygate/internal/lang/machine/isa"
)

// mostSlots bounds the places on the stack that are followed. The lowest are kept, since they hold arguments.
const mostSlots = 64

// state is what is known before an instruction.
type state struct {
	regs [isa.Registers]value
	// slots are in order, and do not overlap.
	slots []slot
	// shared is the lowest offset whose address the function has taken. Other code may change what lies above.
	shared int64
	// certain says that this is code, and no constant that happens to decode.
	certain bool
}

type slot struct {
	offset, size int64
	value        value
}

const nothingShared = math.MaxInt64

func (s *state) copyFrom(other *state) {
	slots := s.slots[:0]
	slots = append(slots, other.slots...)
	*s = *other
	s.slots = slots
}

// find returns the index of the first slot that ends after an offset.
func (s *state) find(offset int64) int {
	at, _ := slices.BinarySearchFunc(s.slots, offset, func(s slot, offset int64) int {
		return cmp.Compare(s.offset+s.size-1, offset)
	})
	return at
}

func (s *state) load(offset, size int64) value {
	at := s.find(offset)
	switch {
	case at < len(s.slots) && s.slots[at].offset == offset && s.slots[at].size == size:
		return s.slots[at].value
	case at < len(s.slots) && s.slots[at].offset < offset+size:
		return value{}
	case offset >= 0 && len(s.slots) < mostSlots:
		return value{kind: inherited, index: int32(isa.Zero), n: uint64(offset)}
	default:
		return value{}
	}
}

func (s *state) store(offset, size int64, v value) {
	first := s.find(offset)
	// The last piece of a string is often stored over the end of the one before it.
	if first < len(s.slots) && s.slots[first].offset < offset {
		kept := &s.slots[first]
		kept.size, kept.value = offset-kept.offset, kept.value.opened(true)
		first++
	}
	end := first
	for end < len(s.slots) && s.slots[end].offset < offset+size {
		end++
	}
	if v.kind == unknown && offset < 0 {
		s.slots = slices.Delete(s.slots, first, end)
		return
	}
	s.slots = slices.Replace(s.slots, first, end, slot{offset, size, v})
	s.slots = s.slots[:min(len(s.slots), mostSlots)]
}

// doubtShared allows for a write through a pointer that is not followed.
func (s *state) doubtShared() {
	for i := len(s.slots) - 1; i >= 0 && s.slots[i].offset >= s.shared; i-- {
		s.slots[i].value = s.slots[i].value.opened(true)
	}
}

func (s *state) blur() {
	for r := range isa.Zero {
		s.regs[r] = s.regs[r].opened(true)
	}
}

// absorb makes it hold for another path too, and reports whether it has changed.
func (s *state) absorb(other *state, c *choices) bool {
	changed := other.certain && !s.certain || other.shared < s.shared
	s.certain, s.shared = s.certain || other.certain, min(s.shared, other.shared)
	merge := func(into *value, v value) {
		if *into != v {
			joined := c.join(*into, v)
			changed = changed || joined != *into
			*into = joined
		}
	}
	for r := range s.regs {
		merge(&s.regs[r], other.regs[r])
	}
	if slices.Equal(s.slots, other.slots) {
		return changed
	}
	for i := range s.slots {
		merge(&s.slots[i].value, other.load(s.slots[i].offset, s.slots[i].size))
	}
	for _, theirs := range other.slots {
		at := s.find(theirs.offset)
		isFree := at == len(s.slots) || s.slots[at].offset >= theirs.offset+theirs.size
		if isFree && len(s.slots) < mostSlots {
			theirs.value = c.join(theirs.value, s.load(theirs.offset, theirs.size))
			s.slots = slices.Insert(s.slots, at, theirs)
			changed = true
		}
	}
	return changed
}
