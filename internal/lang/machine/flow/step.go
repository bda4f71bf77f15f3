package flow

import (
	"debug/elf"

	"lilygate/internal/lang/machine/image"
	"lilygate/internal/lang/machine/isa"
)

// stepper works out what steps do to a state.
type stepper struct {
	image *image.Image
	choices
}

func (t *stepper) operand(s *state, op isa.Op) value {
	if op.A == symbolic {
		return value{kind: symbol, index: int32(op.Imm >> 32), n: uint64(int32(op.Imm))}
	}
	v := s.regs[op.A]
	if op.B != isa.Zero {
		v = add(v, s.regs[op.B])
	}
	if v.kind == several && op.Imm != 0 {
		return t.addToEach(v, op.Imm)
	}
	v = add(v, value{kind: number, n: uint64(op.Imm), placed: op.Placed})
	if v.isNumber() {
		v.n = t.image.ISA.Wrap(v.n)
	}
	return v
}

// addToEach completes an address whose page was chosen earlier. Other sums would follow each turn of a loop.
func (t *stepper) addToEach(v value, n int64) value {
	var sum value
	for _, member := range t.of(v) {
		if member.kind == page && sum.kind == unknown {
			sum = add(member, constant(uint64(n)))
		} else if member.kind == page {
			sum = t.join(sum, add(member, constant(uint64(n))))
		}
	}
	return sum
}

// address returns the one within the file that a value stands for.
func (t *stepper) address(v value) (uint64, bool) {
	if v.kind == symbol {
		return t.image.AddressOf(image.Pointer{Symbol: v.index, Offset: v.n})
	}
	return v.n, v.isNumber()
}

func (t *stepper) pointer(p image.Pointer) value {
	const mipsPage = 0xffff
	switch {
	case p.Symbol != 0:
		return value{kind: symbol, index: p.Symbol, n: p.Offset}
	case p.InTable && p.Offset&mipsPage == 0 && t.image.ISA.Machine == elf.EM_MIPS:
		return value{kind: page, n: p.Offset, placed: true}
	default:
		return place(t.image.ISA.Wrap(p.Offset))
	}
}

// load returns what memory holds. What can be written may have changed since the file was loaded.
func (t *stepper) load(s *state, from value, size int) value {
	if from.kind == stack {
		return s.load(int64(from.n), int64(size))
	}
	address, within := t.address(from)
	if !within {
		return value{}
	}
	region := t.image.RegionAt(address)
	open := from.open || region == nil || region.Writable
	if p, relocated := t.image.Slots[address]; relocated && size == t.image.ISA.Word {
		return t.pointer(p).opened(open && !p.InTable)
	}
	switch {
	case region == nil || address+uint64(size) > region.End() || size&(size-1) != 0 || size == 0:
		return value{}
	case size > 8:
		return value{kind: copied, n: address, open: open}
	default:
		return constant(t.image.Number(region.Data[address-region.Address:], size)).opened(open)
	}
}

// compute takes a step that stays within the function, and returns the value that it moves.
func (t *stepper) compute(s *state, op isa.Op) value {
	var v value
	switch op.Kind {
	case isa.Blur:
		s.blur()
		return v
	case isa.Store:
		t.store(s, op)
		return s.regs[op.Dst]
	case isa.Set:
		v = t.operand(s, op)
	case isa.Page:
		v = t.operand(s, op)
		if v.kind == number {
			v.kind = page
		}
	case isa.Load:
		v = t.load(s, t.operand(s, op), int(op.Size))
	case isa.Insert:
		if old := s.regs[op.A]; old.isNumber() {
			cleared := (uint64(1)<<(8*op.Size) - 1) << op.Shift
			v = constant(old.n&^cleared | uint64(op.Imm)<<op.Shift).opened(old.open)
		}
	}
	t.write(s, op, v)
	return v
}

func (t *stepper) write(s *state, op isa.Op, v value) {
	const unknownDepth = 1 << 24
	arch := t.image.ISA
	switch {
	case op.Dst == isa.Zero:
		return
	case op.Dst == arch.Stack && v.kind != stack:
		v = value{kind: stack, n: s.regs[op.Dst].n - unknownDepth}
	case v.kind == number && v.n == t.image.Table && v.n != 0:
		v.kind = page
	case v.kind == stack && op.Dst != arch.Stack && op.Dst != arch.Frame && op.Dst != isa.Target:
		s.shared = min(s.shared, int64(v.n))
	}
	if op.Maybe {
		v = t.join(s.regs[op.Dst], v)
	}
	s.regs[op.Dst] = v
}

func (t *stepper) store(s *state, op isa.Op) {
	to, v, size := t.operand(s, op), s.regs[op.Dst], int64(max(op.Size, 1))
	if v.kind == stack && op.Dst != t.image.ISA.Stack {
		s.shared = min(s.shared, int64(v.n))
	}
	if to.kind != stack {
		if base := s.regs[min(op.A, isa.Zero)]; base.kind == stack { // An element of an array.
			s.shared = min(s.shared, int64(base.n)+op.Imm)
		}
		s.doubtShared()
		return
	}
	if v.isNumber() && size < 8 {
		v.n &= 1<<(8*size) - 1
	}
	if op.Maybe {
		v = t.join(s.load(int64(to.n), size), v)
	}
	s.store(int64(to.n), size, v)
}

// returned forgets what a call may have changed.
func (t *stepper) returned(s *state) {
	arch := t.image.ISA
	for r := range isa.Zero {
		if arch.Kept>>r&1 == 0 {
			s.regs[r] = value{}
		}
	}
	s.doubtShared()
}

// blank returns the state of code that is entered in a way that is not followed.
func (t *stepper) blank() *state {
	const apart = -1 << 40
	arch := t.image.ISA
	s := &state{shared: nothingShared}
	s.regs[arch.Table] = value{kind: page, n: t.image.Table, placed: true}
	s.regs[arch.Stack] = value{kind: stack, n: 1<<64 + apart}
	s.regs[isa.Zero] = constant(0)
	return s
}

// entered returns the state at a function's start.
func (t *stepper) entered(pc uint64) *state {
	arch := t.image.ISA
	s := t.blank()
	for r := range isa.Temp {
		if r != arch.Table {
			s.regs[r] = value{kind: inherited, index: int32(r)}
		}
	}
	s.regs[arch.Stack] = value{kind: stack}
	if arch.Self != isa.Zero {
		s.regs[arch.Self] = place(pc)
	}
	return s
}
