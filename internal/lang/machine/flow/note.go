package flow

import (
	"debug/elf"

	"lilygate/internal/lang/machine/isa"
)

// note records where an event leads, and claims that for a start.
func (p *Program) note(f *Function, e event, v value) {
	leaves := e.op.Kind == isa.Call || e.op.Kind == isa.Jump
	if v.kind == page || v.kind == number && !p.isAddress(e, v) {
		return
	}
	if v.kind == copied {
		f.Takes = append(f.Takes, v.n)
	}
	if v.kind == number && (leaves || p.image.Code.Has(v.n)) {
		v = p.walker.stubs.resolve(v)
	}
	// Constants that only happen to decode lead nowhere.
	isCode := e.state.certain || p.image.Code.Has(e.pc)
	if v.kind == symbol && (isCode || leaves) {
		f.Symbols = append(f.Symbols, v.index)
	}
	address, within := p.walker.address(v)
	switch {
	case !within:
		f.Unusual = f.Unusual || leaves && p.isStray(e, v)
	case !leaves && isCode:
		f.Takes = append(f.Takes, address)
		if !p.walker.body.holds(address) || !p.image.Frames.Has(address) && e.state.certain {
			p.claimPointer(address)
		}
	case !leaves:
	case !p.image.IsExecutable(address):
		f.Unusual = f.Unusual || p.isStray(e, v)
	case !e.state.certain && e.op.Kind == isa.Jump && !p.isStart(address):
	case isCode:
		f.Calls = append(f.Calls, address)
		p.claimTarget(e, address)
	}
}

func (p *Program) isStart(address uint64) bool {
	at := p.At(address)
	return at >= 0 && p.Functions[at].Start == address
}

// isAddress tells one from a number of the same value. Code that can be loaded anywhere has to compute it.
func (p *Program) isAddress(e event, v value) bool {
	switch {
	case !v.placed && !p.image.IsFixed(), e.op.Kind == isa.Store:
		return false
	case e.op.Kind == isa.Call, e.op.Kind == isa.Jump: // What a variable starts with need not be a function.
		return !v.open || p.image.Code.Has(v.n)
	default:
		return p.image.RegionAt(v.n) != nil
	}
}

func (p *Program) claimTarget(e event, address uint64) {
	frame, framed := p.image.Frames.Around(address)
	isInside := framed && frame.Start != p.image.ISA.Place(address)
	switch {
	case !e.state.certain && (isInside || e.op.Kind == isa.Jump || !p.image.Code.Has(address)):
	case isInside && e.op.Kind == isa.Jump:
		p.enter(address, entriesOf)
	default:
		p.claim(address)
	}
}

// isStray reports a call or a jump to memory that the file does not declare as code, or to an offset from an import.
func (p *Program) isStray(e event, v value) bool {
	const largestPage = 1 << 16
	address, within := p.walker.address(v)
	if v.kind != symbol && !p.isAddress(e, v) {
		return false
	}
	if !within {
		return v.kind == symbol && v.n != 0 && !v.open && e.state.certain
	}
	if v.open || !e.state.certain || p.image.IsExecutable(address) || !p.image.Frames.Has(e.pc) {
		return false
	}
	if e.op.Maybe || e.op.Kind == isa.Jump && p.image.Type == elf.ET_REL { // Text decodes to many short jumps.
		return false
	}
	// The rest of a page that a segment ends in is mapped with it.
	return p.image.RegionAt(address) != nil && address > 0 || p.image.IsExecutable(address&^(largestPage-1)) && v.placed
}
