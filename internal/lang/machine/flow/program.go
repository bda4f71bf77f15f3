// Package flow finds the functions in machine code, what each calls, and with which constants. It is pure.
//
// Every executable byte is read, whether or not anything is seen to lead to it.
package flow

import (
	"debug/elf"
	"errors"
	"maps"
	"slices"
	"sort"

	"lilygate/internal/lang/machine/image"
	"lilygate/internal/lang/machine/isa"
)

const (
	// longestFunction is where code without any known start is cut, to bound memory.
	longestFunction = 1 << 20
	// StepsPerByte bounds the work on a file, beyond a million steps. Compiled code takes fewer than 5.
	StepsPerByte = 40
)

// ErrTangled says that a file is past StepsPerByte.
var ErrTangled = errors.New("its branches are too tangled to follow")

// Calls says what is known of imported functions.
type Calls interface {
	// Returns reports whether one may return.
	Returns(name string) bool
	// Writes returns which argument is a buffer that it fills, and which the text or format that it fills it from.
	Writes(name string) (buffer, text int, writes bool)
}

// Program is the code of a file.
type Program struct {
	// Functions are in order, and cover every executable byte.
	Functions []*Function

	image  *image.Image
	walker walker
	// claims are the starts that have been found since the functions were last cut, and whether each is certain.
	claims map[uint64]bool
}

// Function is a stretch of code with one start.
type Function struct {
	Start, End uint64
	// Calls are the addresses that it calls or jumps to, and Takes those that it computes: of code, or of constants.
	Calls, Takes []uint64
	// Symbols are those that it calls or takes the address of.
	Symbols []int32
	// Unusual says that it makes a system call, or leaves for memory that holds no code.
	Unusual bool

	// entries are where other functions jump into it. labels are where pointers lead into it.
	entries, labels      []uint64
	certain, named, read bool
}

// Read finds the functions of a file.
func Read(m *image.Image, calls Calls) (*Program, error) {
	p := &Program{image: m, claims: map[uint64]bool{}}
	p.walker = walker{
		stepper: stepper{image: m}, calls: calls, budget: 1 << 20,
		body:  body{image: m, decoder: m.ISA.NewDecoder(m.Bytes), farConstants: map[uint64]bool{}},
		stubs: &stubs{stepper{image: m}, m.ISA.NewDecoder(m.Bytes), map[uint64]value{}},
	}
	p.cover()
	p.claimStated()
	for p.cut() {
		p.walker.budget -= len(p.Functions)
		for _, f := range p.Functions {
			if !f.read {
				p.read(f)
			}
			if err := p.Err(); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// Err says whether the work so far is past its limit, and so incomplete.
func (p *Program) Err() error {
	if p.walker.budget <= 0 {
		return ErrTangled
	}
	return nil
}

// At returns the index of the function that holds an address, or -1.
func (p *Program) At(pc uint64) int {
	place := p.image.ISA.Place(pc)
	at := sort.Search(len(p.Functions), func(i int) bool { return p.Functions[i].End > place })
	if at == len(p.Functions) || p.image.ISA.Place(p.Functions[at].Start) > place {
		return -1
	}
	return at
}

func (p *Program) cover() {
	mode := uint64(0)
	if p.image.Thumb {
		mode = 1
	}
	for _, r := range p.image.Regions {
		for at := r.Address + r.Address%2*uint64(min(p.image.ISA.Alignment-1, 1)); r.Executable && at < r.End(); at += longestFunction {
			f := &Function{Start: at + mode, End: min(at+longestFunction, r.End())}
			p.Functions = append(p.Functions, f)
			p.walker.budget += StepsPerByte * int(f.End-at)
		}
	}
	for _, code := range p.image.Code {
		p.claims[code.Start|mode] = false
		p.claims[code.End|mode] = false
	}
}

// claimStated takes the starts that the file itself gives.
func (p *Program) claimStated() {
	m := p.image
	if m.ISA.Machine != elf.EM_ARM {
		for _, frame := range m.Frames {
			p.claims[frame.Start] = true
		}
	}
	for _, unwound := range m.Unwound {
		if m.Thumb { // A call may yet tell the mode better.
			p.claims[unwound.Start|modeOf(m, unwound)] = false
		}
	}
	for address := range m.Names {
		p.claims[address] = m.Code.Has(address)
	}
	if m.IsProgram {
		p.claims[m.Entry] = true
	}
	for _, hook := range m.OnLoad {
		if address, within := m.AddressOf(hook.Pointer); within {
			p.claims[address] = true
		}
	}
	p.cut()
	for address := range p.Pointers() {
		p.claimPointer(address)
	}
}

// modeOf is 0 for code that reads as ARM's, and 1 for Thumb. One file may have both, as a Rust program with
// its C start-up does. Most ARM instructions start with the condition "always".
func modeOf(m *image.Image, r image.Range) uint64 {
	const sample, always = 128, 0xe
	code, words, unconditional := m.Bytes(r.Start&^3), 0, 0
	for at := 3; at < len(code) && at < sample && r.Start+uint64(at) < r.End; at += 4 {
		words++
		if code[at]>>4 == always {
			unconditional++
		}
	}
	if 2*unconditional > words {
		return 0
	}
	return 1
}

// Pointers yields the addresses in the executable segments that the file's data holds.
func (p *Program) Pointers() func(yield func(uint64) bool) {
	m := p.image
	return func(yield func(uint64) bool) {
		for _, slot := range m.Slots {
			address, within := m.AddressOf(slot)
			if within && !slot.InTable && m.IsExecutable(address) && !yield(address) {
				return
			}
		}
		for _, r := range m.Regions {
			// A program at a fixed address has no relocations to tell its pointers from its numbers.
			for at := 0; m.IsFixed() && at+m.ISA.Word <= len(r.Data); at += m.ISA.Word {
				address := m.Number(r.Data[at:], m.ISA.Word)
				if !m.Code.Has(address) || m.Code.Has(r.Address+uint64(at)) {
					continue
				}
				if frame, framed := m.Frames.Around(address); (!framed || frame.Start == address) && !yield(address) {
					return
				}
			}
		}
	}
}

func (p *Program) claimPointer(address uint64) {
	isAligned := p.image.ISA.Place(address)%uint64(p.image.ISA.Alignment) == 0
	if !isAligned || !p.image.Code.Has(address) || p.walker.stubs.isStub(address) {
		return
	}
	if frame, framed := p.image.Frames.Around(address); framed && frame.Start != p.image.ISA.Place(address) {
		p.enter(address, func(f *Function) *[]uint64 { return &f.labels })
	} else if p.image.ISA.Machine != elf.EM_ARM || address&1 == 1 || !p.image.Thumb {
		p.claim(address)
	}
}

// isInOtherMode reports an address of ARM's that only constants, read as code, would lead to. To start a
// function there would yield more of the same. The bytes are read in any case.
func (p *Program) isInOtherMode(address uint64) bool {
	const window = 128
	m, place := p.image, p.image.ISA.Place(address)
	switch {
	case m.ISA.Machine != elf.EM_ARM || p.isStart(address):
		return false
	case place != address:
		return modeOf(m, image.Range{Start: place, End: place + window}) == 0
	default:
		return place%4 != 0 || m.Thumb && modeOf(m, image.Range{Start: place, End: place + 12}) == 1 && modeOf(m, image.Range{Start: place, End: place + window}) == 1
	}
}

func (p *Program) claim(address uint64) {
	if p.isInOtherMode(address) {
		return
	}
	if at := p.At(address); at >= 0 && (p.Functions[at].Start != address || !p.Functions[at].certain) {
		p.claims[address] = true
	}
}

// enter notes a way into the middle of a function.
func (p *Program) enter(address uint64, list func(*Function) *[]uint64) {
	if at := p.At(address); at >= 0 {
		f := p.Functions[at]
		if index, known := slices.BinarySearch(*list(f), address); !known {
			*list(f) = slices.Insert(*list(f), index, address)
			f.read = false
		}
	}
}

func entriesOf(f *Function) *[]uint64 { return &f.entries }

// cut starts a function at each claim, and reports whether any is left to read.
func (p *Program) cut() bool {
	arch := p.image.ISA
	claims := slices.Sorted(maps.Keys(p.claims))
	functions := make([]*Function, 0, len(p.Functions)+len(claims))
	var otherMode []uint64
	for _, f := range p.Functions {
		for ; len(claims) > 0 && arch.Place(claims[0]) < f.End; claims = claims[1:] {
			start, certain := claims[0], p.claims[claims[0]]
			switch place := arch.Place(start); {
			case place > arch.Place(f.Start):
				functions = append(functions, f)
				f = f.split(start, place, certain)
			case place < arch.Place(f.Start) || !certain:
			case !f.certain:
				f.Start, f.certain, f.read = start, true, false
			case f.Start != start:
				otherMode = append(otherMode, start)
			}
		}
		functions = append(functions, f)
	}
	p.Functions = functions
	clear(p.claims)
	for _, start := range otherMode {
		p.enter(start, entriesOf)
	}
	return slices.ContainsFunc(functions, func(f *Function) bool { return !f.read })
}

// split ends it at an address, and returns the rest.
func (f *Function) split(start, place uint64, certain bool) *Function {
	rest := &Function{Start: start, End: f.End, certain: certain}
	at, _ := slices.BinarySearch(f.entries, place)
	f.entries, rest.entries = slices.Clip(f.entries[:at]), f.entries[at:]
	at, _ = slices.BinarySearch(f.labels, place)
	f.labels, rest.labels = slices.Clip(f.labels[:at]), f.labels[at:]
	f.End, f.read = place, false
	return rest
}

func (p *Program) read(f *Function) {
	_, named := p.image.Names[f.Start]
	*f = Function{
		Start: f.Start, End: f.End, entries: f.entries, labels: f.labels, certain: f.certain, named: named, read: true,
	}
	w := &p.walker
	w.walk(f, true, func(e event) {
		switch {
		case e.op.Kind == isa.Syscall:
			f.Unusual = f.Unusual || e.state.certain || e.value.isNumber() || e.value.kind == several
		case e.value.kind == several:
			for _, member := range w.of(e.value) {
				p.note(f, e, member)
			}
		default:
			p.note(f, e, e.value)
		}
	})
	f.Calls, f.Takes, f.Symbols = distinct(f.Calls), distinct(f.Takes), distinct(f.Symbols)
}

func distinct[T uint64 | int32](list []T) []T {
	slices.Sort(list)
	return slices.Clone(slices.Compact(list))
}
