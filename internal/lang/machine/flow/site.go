package flow

import (
	"bytes"
	"slices"

	"lilygate/internal/lang/machine/isa"
)

// longestText bounds the strings that are read.
const longestText = 1024

// lowestAddress is the first that Linux lets a program map.
const lowestAddress = 1 << 16

// SiteKind says how code leaves its function.
type SiteKind uint8

const (
	// Call is a call, or a jump in its stead.
	Call SiteKind = iota
	// Syscall enters the kernel.
	Syscall
	// Escape hands a function's address on, so that it can be called where that is not seen.
	Escape
	// Stray is a call to memory that holds no code, or to an offset from an import.
	Stray
)

// Site is a place where code leaves its function. It is valid only while it is being shown.
type Site struct {
	Kind SiteKind
	At   uint64
	// Symbol is the one that is called, or 0. Address is where the call leads within the file, or 0.
	Symbol  int32
	Address uint64
	// Kernel and Number are those of a system call.
	Kernel isa.Kernel
	Number Operand
	// Certain says that this is code, and no constant that happens to decode.
	Certain bool

	walker *walker
	state  *state
	pushed int64
}

// Place is where a function finds an argument: in a register, or at an offset from its stack pointer if that is Zero.
type Place struct {
	Reg    isa.Reg
	Offset int64
}

// Operand is all that an argument may be.
type Operand struct {
	Numbers []uint64
	// Memory is the start of what it points to.
	Memory []Memory
	// Inherited are the function's own arguments.
	Inherited []Place
	// Computed says that it may also be anything else.
	Computed bool
}

// Memory is bytes that are known, at least for a time.
type Memory struct {
	Bytes []byte
	// Mutable says that they may have changed.
	Mutable bool
}

// Argument returns the place of a call's nth argument, from 0.
func Argument(arch *isa.ISA, n int) Place {
	if n < len(arch.Arguments) {
		return Place{Reg: arch.Arguments[n]}
	}
	return Place{Reg: isa.Zero, Offset: arch.Spilled + int64((n-len(arch.Arguments))*arch.Word)}
}

// Sites shows each site of a function.
func (p *Program) Sites(f *Function, show func(*Site)) {
	w := &p.walker
	// Constants decode to a tangle that takes long to come to rest.
	once := !f.certain && !p.image.Code.Has(f.Start)
	w.walk(f, once, func(e event) {
		site := Site{At: e.pc, Certain: e.state.certain, walker: w, state: e.state}
		switch e.op.Kind {
		case isa.Syscall:
			if !site.Certain && w.body.farConstants[p.image.ISA.Place(e.pc)] {
				return
			}
			site.Kind, site.Kernel, site.Number = Syscall, p.image.ISA.Kernels[e.op.Size], site.operand(e.value)
			show(&site)
		case isa.Call, isa.Jump:
			p.showCalls(site, e, show)
		case isa.Store:
			if w.operand(e.state, e.op).kind != stack {
				p.showEscapes(site, e.value, show)
			}
		}
	})
}

func (p *Program) showCalls(site Site, e event, show func(*Site)) {
	w, arch := &p.walker, p.image.ISA
	if e.op.Kind == isa.Call {
		site.pushed = arch.Pushed
	}
	// A register that holds a function on one path may still hold data on another, which is never taken.
	isReused := slices.ContainsFunc(w.of(e.value), func(v value) bool { return v.isNumber() && v.placed && p.isStart(v.n) })
	for _, to := range w.of(e.value) {
		to = w.stubs.resolve(to)
		address, within := w.address(to)
		site.Kind, site.Symbol, site.Address = Call, 0, 0
		if within {
			site.Address = address
		}
		if to.kind == symbol {
			site.Symbol = to.index
		}
		if p.isStray(e, to.opened(e.value.open || isReused)) {
			site.Kind = Stray
		}
		show(&site)
	}
	for n := range max(len(arch.Arguments), 4) {
		// A register that holds the target itself is no argument.
		if v := site.value(Argument(arch, n)); w.stubs.resolve(v.closed()) != e.value.closed() && !v.open {
			p.showEscapes(site, v, show)
		}
	}
}

func (p *Program) showEscapes(site Site, v value, show func(*Site)) {
	for _, member := range p.walker.of(v) {
		if member.kind == number && p.image.IsFixed() {
			member = p.walker.stubs.resolve(member)
		}
		site.Kind, site.Symbol, site.Address = Escape, 0, 0
		if member.kind == symbol {
			site.Symbol = member.index
		}
		if address, within := p.walker.address(member); within && p.image.Code.Has(address) {
			site.Address = address
		}
		if site.Symbol != 0 || site.Address != 0 {
			show(&site)
		}
	}
}

func (s *Site) value(place Place) value {
	if place.Reg != isa.Zero {
		return s.state.regs[place.Reg]
	}
	arch := s.walker.image.ISA
	offset := int64(s.state.regs[arch.Stack].n) - s.pushed + place.Offset
	if at := s.state.find(offset); at < len(s.state.slots) && s.state.slots[at].offset == offset {
		return s.state.slots[at].value
	}
	return s.state.load(offset, int64(arch.Word))
}

// Operand returns what the callee finds in a place.
func (s *Site) Operand(place Place) Operand {
	return s.operand(s.value(place))
}

func (s *Site) operand(v value) Operand {
	w := s.walker
	o := Operand{Computed: v.isOpen()}
	for _, member := range w.of(v) {
		address, within := w.address(member)
		switch {
		case member.kind == inherited:
			o.Inherited = append(o.Inherited, Place{isa.Reg(member.index), int64(member.n)})
		case member.kind == stack:
			o.Memory = append(o.Memory, Memory{w.onStack(s.state, int64(member.n)), true})
		case !within:
			o.Computed = true
		default:
			o.Numbers = append(o.Numbers, address)
			isAddress := member.placed || member.kind == symbol || w.image.IsFixed() && address >= lowestAddress
			if r := w.image.RegionAt(address); r != nil && isAddress {
				data := r.Data[address-r.Address:]
				o.Memory = append(o.Memory, Memory{data[:min(len(data), longestText)], r.Writable})
			} else if isAddress { // Such as .bss.
				o.Memory = append(o.Memory, Memory{Mutable: true})
			}
		}
	}
	return o
}

// onStack returns the constants that lie side by side from an offset on.
func (t *stepper) onStack(s *state, offset int64) []byte {
	var found []byte
	for _, slot := range s.slots[s.find(offset):] {
		var data []byte
		switch {
		case slot.offset != offset+int64(len(found)):
		case slot.value.kind == copied:
			data = t.image.Bytes(slot.value.n)
		case slot.value.isNumber():
			data = make([]byte, 16)
			t.image.ISA.Order.PutUint64(data, slot.value.n)
			if isBigEndian := t.image.ISA.Order.Uint16([]byte{0, 1}) == 1; isBigEndian {
				data = data[max(8-slot.size, 0):]
			}
		}
		if int64(len(data)) < slot.size {
			break
		}
		found = append(found, data[:slot.size]...)
	}
	return slices.Clip(found)
}

// written returns what a function such as snprintf leaves in a buffer on the stack: its format stands for the text.
func (w *walker) written(s *state, buffer, text int) slot {
	arch := w.image.ISA
	site := Site{walker: w, state: s, pushed: arch.Pushed}
	to := site.value(Argument(arch, buffer))
	address, within := w.address(site.value(Argument(arch, text)))
	if to.kind != stack || !within {
		return slot{}
	}
	data := w.image.Bytes(address)
	size := bytes.IndexByte(data[:min(len(data), longestText)], 0) + 1
	return slot{int64(to.n), int64(size), value{kind: copied, n: address, open: true}}
}
