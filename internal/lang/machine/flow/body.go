package flow

import (
	"debug/elf"
	"slices"
	"sort"

	"lilygate/internal/lang/machine/image"
	"lilygate/internal/lang/machine/isa"
)

// body is a function's instructions. One serves for function after function.
type body struct {
	image   *image.Image
	decoder *isa.Decoder

	start, end uint64
	insts      []inst
	bytes      []byteUse
	pending    []uint64
	// farConstants holds the places that any function so far has loaded from beyond its own bounds. On ARM, one with
	// no known bounds is read in pieces, and its constants lie in only one of them.
	farConstants map[uint64]bool
}

type inst struct {
	pc       uint64
	from, to int32 // Its steps.
	size     int32
	// joins says that more than one path may lead here.
	joins, visited bool
	before         *state
}

// byteUse says what a byte of the function is.
type byteUse struct {
	// inst counts from 1, for the instruction that starts here.
	inst              int32
	covered, constant bool
}

func (b *body) ops(in *inst) []isa.Op {
	return b.decoder.Ops[in.from:in.to]
}

func (b *body) holds(pc uint64) bool {
	place := b.image.ISA.Place(pc)
	return place >= b.start && place < b.end
}

func (b *body) use(pc uint64) *byteUse {
	return &b.bytes[b.image.ISA.Place(pc)-b.start]
}

// at returns the index of the instruction at an address, or -1.
func (b *body) at(pc uint64) int32 {
	if !b.holds(pc) || b.use(pc).inst == 0 || b.insts[b.use(pc).inst-1].pc != pc {
		return -1
	}
	return b.use(pc).inst - 1
}

// decode follows every branch, also into the middle of an instruction, and then takes the bytes that are left.
func (b *body) decode(f *Function) {
	arch := b.image.ISA
	b.start, b.end = arch.Place(f.Start), f.End
	b.insts, b.decoder.Ops = b.insts[:0], b.decoder.Ops[:0]
	b.bytes = slices.Grow(b.bytes[:0], int(b.end-b.start))[:b.end-b.start]
	clear(b.bytes)
	b.follow(f.Start)
	for _, pc := range slices.Concat(f.entries, f.labels) {
		b.follow(pc)
	}
	mode, step := f.Start-b.start, uint64(arch.Alignment)
	if arch.Machine == elf.EM_ARM && mode == 0 {
		step = 4
	}
	for at := b.start + -b.start%step; at < b.end; at += step {
		if use := b.use(at); !use.covered && !use.constant {
			b.follow(at + mode)
		}
	}
}

func (b *body) follow(pc uint64) {
	b.pending = append(b.pending[:0], pc)
	for len(b.pending) > 0 {
		pc, b.pending = b.pending[len(b.pending)-1], b.pending[:len(b.pending)-1]
		if !b.holds(pc) {
			continue
		}
		first := b.use(pc)
		code := b.image.Bytes(b.image.ISA.Place(pc))
		for goesOn := true; goesOn && b.holds(pc) && len(code) > 0; {
			if known := b.use(pc).inst; known != 0 {
				b.insts[known-1].joins = true
				break
			}
			var size int
			size, goesOn = b.take(pc, code)
			pc, code = pc+uint64(size), code[min(size, len(code)):]
		}
		if first.inst != 0 {
			b.insts[first.inst-1].joins = true
		}
	}
}

func (b *body) take(pc uint64, code []byte) (size int, goesOn bool) {
	arch := b.image.ISA
	in := inst{pc: pc, from: int32(len(b.decoder.Ops))}
	size = b.decoder.Decode(code, pc)
	if len(b.image.Fixups) > 0 {
		b.fix(arch.Place(pc), size, int(in.from))
	}
	in.size, in.to = int32(size), int32(len(b.decoder.Ops))
	b.insts = append(b.insts, in)
	b.use(pc).inst = int32(len(b.insts))
	uses := b.bytes[arch.Place(pc)-b.start:]
	for i := range min(size, len(uses)) {
		uses[i].covered = true
	}
	goesOn = true
	for _, op := range b.ops(&in) {
		to := arch.Wrap(uint64(op.Imm))
		switch {
		case op.Kind == isa.Jump && op.IsDirect():
			b.pending = append(b.pending, to)
		case op.Kind == isa.Load && op.IsDirect() && arch.Machine == elf.EM_ARM:
			b.markConstant(to, uint64(op.Size))
		}
		goesOn = goesOn && (op.Maybe || op.Kind != isa.Jump && op.Kind != isa.Stop)
	}
	return size, goesOn && !b.endsAtConstant(&in)
}

func (b *body) markConstant(place, size uint64) {
	for at := place; at < place+size; at += 2 {
		if b.holds(at) {
			b.use(at).constant = true
		} else {
			b.farConstants[at] = true
		}
	}
}

// endsAtConstant reports a call that constants follow, as they do on ARM if it never returns.
func (b *body) endsAtConstant(in *inst) bool {
	const nop = 2
	ops, next := b.ops(in), in.pc+uint64(in.size)
	if b.image.ISA.Machine != elf.EM_ARM || len(ops) == 0 || ops[len(ops)-1].Kind != isa.Call {
		return false
	}
	return b.holds(next) && b.use(next).constant || b.holds(next+nop) && b.use(next+nop).constant
}

// fix applies an object's relocations to the steps of an instruction, from the first on.
func (b *body) fix(place uint64, size, first int) {
	fixups := b.image.Fixups
	fixups = fixups[sort.Search(len(fixups), func(i int) bool { return fixups[i].At >= place }):]
	for _, fixup := range fixups {
		offset := fixup.At - place
		if offset >= uint64(size) {
			return
		}
		at := first + operandStep(b.decoder.Ops[first:], offset)
		if at < first {
			continue
		}
		to := fixup.To
		if fixup.FromEnd {
			to.Offset += uint64(size) - offset
		} else if fixup.FromStart {
			to.Offset -= offset
		}
		b.aim(at, to)
	}
}

// operandStep returns the index of the step that a relocation at an offset in the instruction is meant for, or -1.
func operandStep(ops []isa.Op, offset uint64) int {
	part := uint8(0)
	for _, op := range ops {
		if uint64(op.At) <= offset {
			part = max(part, op.At)
		}
	}
	return slices.IndexFunc(ops, func(op isa.Op) bool {
		isCopy := op.Kind == isa.Set && op.Dst == isa.Target && op.A != isa.Zero && op.Imm == 0
		return op.At == part && !isCopy && op.Kind != isa.Forget && op.Kind != isa.Blur && op.Kind != isa.Syscall
	})
}

// aim makes a step's operand a pointer. A symbol's index is kept in the upper half of the number.
func (b *body) aim(at int, to image.Pointer) {
	op := &b.decoder.Ops[at]
	op.A, op.B, op.Imm, op.Placed = isa.Zero, isa.Zero, int64(to.Offset), true
	if op.Kind == isa.Insert || op.Kind == isa.Page {
		op.Kind = isa.Set
	}
	if to.Symbol != 0 {
		op.A, op.Imm = symbolic, int64(to.Symbol)<<32|int64(uint32(to.Offset))
	}
}

// symbolic stands in place of a register, in a step whose operand is an offset from a symbol.
const symbolic = isa.Reg(isa.Registers)
