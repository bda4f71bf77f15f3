package flow

import (
	"debug/elf"
	"slices"

	"lilygate/internal/lang/machine/isa"
)

// stubs tells the entries of the PLT, by what they do: jump to a symbol with the arguments untouched.
type stubs struct {
	stepper
	decoder *isa.Decoder
	known   map[uint64]value
}

// resolve returns the symbol that the stub at an address leads to, and any other value as it is.
func (t *stubs) resolve(v value) value {
	if v.kind != number || !t.image.IsExecutable(v.n) {
		return v
	}
	to, known := t.known[v.n]
	if !known {
		to = t.follow(v.n)
		t.known[v.n] = to
	}
	if to.kind == unknown {
		return v
	}
	return to.opened(v.open)
}

func (t *stubs) isStub(pc uint64) bool {
	return t.resolve(constant(pc)).kind == symbol
}

func (t *stubs) follow(pc uint64) value {
	const longest, ebx = 8, 3
	arch := t.image.ISA
	s := t.entered(pc)
	if arch.Machine == elf.EM_386 {
		s.regs[ebx] = constant(t.image.Table)
	}
	start := s.regs
	for range longest {
		t.decoder.Ops = t.decoder.Ops[:0]
		pc += uint64(t.decoder.Decode(t.image.Bytes(arch.Place(pc)), pc))
		for _, op := range t.decoder.Ops {
			if op.Kind < isa.Call && !op.Maybe && (op.Kind != isa.Store || op.Dst == arch.Table) {
				t.compute(s, op)
				continue
			}
			changed := func(r isa.Reg) bool { return s.regs[r] != start[r] }
			to := t.operand(s, op)
			if op.Kind != isa.Jump || op.Maybe || changed(arch.Stack) || slices.ContainsFunc(arch.Arguments, changed) {
				return value{}
			}
			if to.kind == symbol && !to.open && to.n == 0 {
				return to
			}
			if arch.Machine != elf.EM_ARM || pc&1 == 0 || to != place(pc+1) {
				return value{}
			}
			pc = to.n // Thumb code enters the PLT through a switch of modes.
		}
	}
	return value{}
}
