package flow

import "slices"

type kind uint8

const (
	unknown kind = iota
	number
	// page is a number that an offset makes an address of.
	page
	// symbol is an offset from one.
	symbol
	// stack is an offset from the stack pointer at the function's start.
	stack
	// inherited is what the caller left in a place.
	inherited
	// copied is the bytes at an address, too many for a number.
	copied
	// several is one of a few, which are kept apart.
	several
	// many is one of more than are followed.
	many
)

// mostChoices bounds the values that are followed for one register.
const mostChoices = 8

// value is what a register or a slot of the stack may hold.
type value struct {
	n uint64
	// index is that of the symbol, of the register that is inherited, or of the several.
	index int32
	kind  kind
	// open says that it may also be anything else.
	open bool
	// placed says that a number moves with the file, and so is an address.
	placed bool
}

func constant(n uint64) value {
	return value{kind: number, n: n}
}

func place(address uint64) value {
	return value{kind: number, n: address, placed: true}
}

func (v value) isNumber() bool {
	return v.kind == number || v.kind == page
}

func (v value) isOpen() bool {
	return v.open || v.kind == unknown || v.kind == many
}

func (v value) opened(open bool) value {
	v.open = (v.open || open) && v.kind != unknown && v.kind != many
	return v
}

func (v value) closed() value {
	v.open = false
	return v
}

// choices holds the members of each value of the kind several, for one function.
type choices [][]value

func (c choices) of(v value) []value {
	switch v.kind {
	case unknown, many:
		return nil
	case several:
		return c[v.index]
	default:
		return []value{v.closed()}
	}
}

// join returns what may be either. It returns old itself if that covers the other, so that loops come to rest.
func (c *choices) join(old, other value) value {
	open := old.isOpen() || other.isOpen()
	switch {
	case old.closed() == other.closed(), old.kind == many, other.kind == unknown:
		return old.opened(open)
	case old.kind == unknown, other.kind == many:
		return other.opened(true)
	case old.kind == stack:
		// The paths differ in the depth of the stack only after a call that never returns.
		return old.opened(true)
	}
	members := slices.Clip(c.of(old))
	known := len(members)
	for _, member := range c.of(other) {
		if !slices.Contains(members, member) {
			members = append(members, member)
		}
	}
	if len(members) == known {
		return old.opened(open)
	}
	if len(members) > mostChoices {
		return value{kind: many}
	}
	*c = append(*c, members)
	return value{kind: several, index: int32(len(*c) - 1), open: open}
}

// add returns a sum, as far as that is a constant or an offset.
func add(a, b value) value {
	if b == constant(0) {
		return a
	}
	if a == constant(0) {
		return b
	}
	if !b.isNumber() {
		a, b = b, a
	}
	// What else a page may be comes from paths that do not use it.
	open := a.open && a.kind != page || b.open && b.kind != page
	switch {
	case !b.isNumber():
		return value{}
	case a.isNumber():
		return value{kind: number, n: a.n + b.n, open: open, placed: a.placed || b.placed}
	case a.kind == symbol, a.kind == stack:
		return value{kind: a.kind, index: a.index, n: a.n + b.n, open: open}
	default:
		return value{}
	}
}
