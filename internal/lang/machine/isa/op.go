package isa

import "sync"

// Reg is a register, by its number in the processor's own encoding.
type Reg uint8

// These follow the processor's own 32.
const (
	// Temp carries a value between the steps of one instruction.
	Temp Reg = 32 + iota
	// Target is where a branch leads: POWER's count register, or an address that is read before a delay slot.
	Target
	// Zero reads as 0, and what is written to it is lost.
	Zero
	// Registers is how many there are.
	Registers = int(Zero) + 1
)

// Kind says what a step does. Its operand is the sum A + B + Imm, unless said otherwise.
type Kind uint8

const (
	// Set gives Dst the operand.
	Set Kind = iota
	// Page gives Dst the operand, which is only the upper part of an address.
	Page
	// Insert gives Dst the value of A with Size bytes cleared from bit Shift up, and Imm's bits set there.
	Insert
	// Forget gives Dst a value that is not followed.
	Forget
	// Blur may change any register.
	Blur
	// Load gives Dst the Size bytes at the operand.
	Load
	// Store puts Size bytes of Dst at the operand.
	Store
	// Call runs the code at the operand, and goes on.
	Call
	// Jump goes to the operand.
	Jump
	// Stop returns or traps.
	Stop
	// Syscall enters the kernel by the convention Kernels[Size]. Its number is the operand.
	Syscall
)

// Op is one step of an instruction.
type Op struct {
	Imm         int64
	Kind        Kind
	Dst, A, B   Reg
	Size, Shift uint8
	// Maybe says that the step depends on a condition.
	Maybe bool
	// Placed says that Imm counts from the instruction's own address.
	Placed bool
	// At is the offset of the step's own instruction, where several are decoded as one.
	At uint8
}

// IsDirect reports whether the operand is a constant.
func (o Op) IsDirect() bool {
	return o.A == Zero && o.B == Zero
}

// Decoder turns instructions into steps.
type Decoder struct {
	// Ops grows with each instruction.
	Ops []Op

	isa   *ISA
	peek  func(address uint64) []byte
	known map[uint64]any
}

// NewDecoder returns one that reads code through peek, which gives all the bytes from an address on.
func (i *ISA) NewDecoder(peek func(address uint64) []byte) *Decoder {
	return &Decoder{isa: i, peek: peek, known: map[uint64]any{}}
}

// Decode appends the steps of the instruction that code starts with, and returns its length, which is never 0.
func (d *Decoder) Decode(code []byte, pc uint64) int {
	if len(code) < d.isa.Alignment {
		d.stop()
		return d.isa.Alignment
	}
	return d.isa.decode(d, code, pc)
}

// decoding is needed since some of the library's decoders note in a global table which formats they have met.
var decoding sync.Mutex

// remembered spares a library's decoder, which searches its whole table, the encodings that it has seen.
func remembered[T any](d *Decoder, encoding uint64, decode func() T) *T {
	const mostKnown = 1 << 17
	if found, ok := d.known[encoding].(*T); ok {
		return found
	}
	if len(d.known) == mostKnown {
		clear(d.known)
	}
	decoding.Lock()
	defer decoding.Unlock()
	decoded := decode()
	d.known[encoding] = &decoded
	return &decoded
}

// sum is an operand.
type sum struct {
	a, b   Reg
	imm    int64
	placed bool
}

func number(n int64) sum           { return sum{a: Zero, b: Zero, imm: n} }
func plus(r Reg, n int64) sum      { return sum{a: r, b: Zero, imm: n} }
func from(pc uint64, by int64) sum { return sum{Zero, Zero, int64(pc) + by, true} }
func both(a, b Reg, n int64) sum   { return sum{a: a, b: b, imm: n} }

func (d *Decoder) emit(kind Kind, dst Reg, s sum, size int) {
	d.Ops = append(d.Ops, Op{Kind: kind, Dst: dst, A: s.a, B: s.b, Imm: s.imm, Placed: s.placed, Size: uint8(size)})
}

func (d *Decoder) set(dst Reg, s sum) {
	if dst != Zero && s != plus(dst, 0) {
		d.emit(Set, dst, s, 0)
	}
}

func (d *Decoder) insert(dst, src Reg, size, shift int, bits int64) {
	d.Ops = append(d.Ops, Op{Kind: Insert, Dst: dst, A: src, B: Zero, Imm: bits, Size: uint8(size), Shift: uint8(shift)})
}

func (d *Decoder) forget(regs ...Reg) {
	for _, r := range regs {
		if r != Zero {
			d.emit(Forget, r, number(0), 0)
		}
	}
}

// spoil stores a value that is not followed.
func (d *Decoder) spoil(at sum, size int) {
	d.forget(Temp)
	d.store(Temp, at, size)
}

func (d *Decoder) page(dst Reg, s sum)             { d.emit(Page, dst, s, 0) }
func (d *Decoder) load(dst Reg, at sum, size int)  { d.emit(Load, dst, at, size) }
func (d *Decoder) store(src Reg, at sum, size int) { d.emit(Store, src, at, size) }
func (d *Decoder) call(to sum)                     { d.emit(Call, Zero, to, 0) }
func (d *Decoder) jump(to sum)                     { d.emit(Jump, Zero, to, 0) }
func (d *Decoder) stop()                           { d.emit(Stop, Zero, number(0), 0) }
func (d *Decoder) blur()                           { d.emit(Blur, Zero, number(0), 0) }
func (d *Decoder) syscall(nr sum, kernel int)      { d.emit(Syscall, Zero, nr, kernel) }

func (d *Decoder) branch(to sum) {
	d.jump(to)
	d.maybe(len(d.Ops) - 1)
}

// maybe puts the steps from the first on under a condition.
func (d *Decoder) maybe(first int) {
	for i := first; i < len(d.Ops); i++ {
		op := &d.Ops[i]
		op.Maybe = op.Dst != Temp || op.Kind == Store
	}
}

// choose gives dst one of two values.
func (d *Decoder) choose(dst Reg, one, other sum) {
	d.set(Temp, other)
	d.set(dst, one)
	first := len(d.Ops)
	d.set(dst, plus(Temp, 0))
	d.maybe(first)
}

// within says that the steps from the first on belong to the instruction at an offset.
func (d *Decoder) within(first, offset int) {
	for i := first; i < len(d.Ops); i++ {
		d.Ops[i].At = uint8(offset)
	}
}

// bits returns a field of an encoding, from its highest bit to its lowest.
func bits(word uint32, high, low int) int64 {
	return int64(word >> low & (1<<(high-low+1) - 1))
}

// signed extends the sign of a field of some width.
func signed(field int64, width int) int64 {
	return field << (64 - width) >> (64 - width)
}
