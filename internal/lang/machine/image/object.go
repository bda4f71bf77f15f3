package image

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/lang/machine/isa"
)

// Objects are laid out from the first of these addresses, which no small constant is mistaken for. Their global
// offset table is at the second.
const objectsStart, objectsTable = 0x1000_0000, 0x7000_0000

// object is a relocatable file that is being linked.
type object struct {
	*elf.File
	name string
	data []byte
	// addresses are those of its sections, or 0. symbols are where its symbols lead.
	addresses []uint64
	symbols   []Pointer
}

type linker struct {
	*Image
	next    uint64
	globals map[string]int32
	table   map[Pointer]uint64
	effects map[uint32]effect
}

// link lays objects out together, so that calls from one to another can be followed.
func link(objects []*object) (*Image, error) {
	if len(objects) == 0 {
		return &Image{Type: elf.ET_REL, Symbols: []Symbol{{}}}, nil
	}
	l := linker{newImage(objects[0].File), objectsStart, map[string]int32{}, map[Pointer]uint64{}, map[uint32]effect{}}
	l.Table = objectsTable
	for _, step := range []func(*object) error{l.place, l.define, l.relocate, l.findHooks} {
		for _, o := range objects {
			if err := step(o); err != nil && o.name != "" {
				return nil, fmt.Errorf("member %s: %w", o.name, err)
			} else if err != nil {
				return nil, err
			}
		}
	}
	l.Frames.sort()
	slices.SortStableFunc(l.Fixups, func(a, b Fixup) int { return cmp.Compare(a.At, b.At) })
	return l.Image, nil
}

func (l *linker) place(o *object) error {
	const gap = 16
	if isa.Of(o.FileHeader) != l.ISA {
		return fmt.Errorf("it is for %v, unlike the first", o.Machine)
	}
	o.addresses = make([]uint64, len(o.Sections))
	placed := uint64(0)
	for i, s := range o.Sections {
		if s.Name == ".gnu.linkonce.this_module" {
			l.Sections = append(l.Sections, s.Name)
		}
		// The linker puts a section where its name says, whatever its flags are.
		executable := s.Flags&elf.SHF_EXECINSTR != 0 || s.Name == ".init" || s.Name == ".fini" ||
			s.Name == ".text" || strings.HasPrefix(s.Name, ".text.")
		if s.Flags&elf.SHF_ALLOC == 0 && !executable && hookKind(s) == "" || s.Name == ".eh_frame" {
			continue
		}
		o.addresses[i] = l.next
		l.next += gap
		if s.Type == elf.SHT_NOBITS || s.FileSize == 0 {
			continue
		}
		content, found := within(o.data, s.Offset, s.FileSize)
		placed += s.FileSize
		if !found || placed > uint64(len(o.data)) || l.next+s.FileSize > objectsTable {
			return fmt.Errorf("section %s lies outside the file, or over another", s.Name)
		}
		writable := s.Flags&elf.SHF_WRITE != 0 && !strings.HasPrefix(s.Name, ".data.rel.ro") && s.Name != ".toc"
		l.Regions = append(l.Regions, Region{o.addresses[i], content, writable, executable})
		if executable {
			l.Code = append(l.Code, Range{o.addresses[i], o.addresses[i] + s.FileSize})
		}
		l.next += (s.FileSize + gap) &^ (gap - 1)
	}
	return nil
}

func (l *linker) define(o *object) error {
	symbols, names := symbolTable(o.File, o.data)
	for index := range uint64(len(symbols) / l.symbolSize()) {
		record, err := l.symbolRecord(symbols, index)
		if err != nil {
			return err
		}
		name, err := l.name(names, record.name)
		if err != nil {
			return err
		}
		if name == "__gnu_lto_slim" {
			return errors.New("it holds only gcc's intermediate code, which only a linker turns into machine code")
		}
		name, _, _ = strings.Cut(name, "@")
		address := l.addressIn(o, record, index)
		l.describe(record, name, address)
		if record.isLocal() {
			o.symbols = append(o.symbols, Pointer{Offset: address})
		} else {
			o.symbols = append(o.symbols, Pointer{Symbol: l.global(name, address)})
		}
	}
	return nil
}

// addressIn returns that of a symbol which the object defines, or 0.
func (l *linker) addressIn(o *object, record symbolRecord, index uint64) uint64 {
	section := uint64(record.section)
	if record.section == elf.SHN_XINDEX {
		if s := o.SectionByType(elf.SHT_SYMTAB_SHNDX); s != nil {
			if field, found := within(o.data, s.Offset+4*index, 4); found {
				section = l.Number(field, 4)
			}
		}
	} else if record.section >= elf.SHN_LORESERVE {
		return 0
	}
	if section >= uint64(len(o.addresses)) || o.addresses[section] == 0 {
		return 0
	}
	return o.addresses[section] + record.value
}

func (l *linker) describe(record symbolRecord, name string, address uint64) {
	isFunction := record.kind() == elf.STT_FUNC || record.isIfunc()
	if !l.IsExecutable(address) || !isFunction && record.isLocal() {
		return
	}
	l.addName(address, Name{name, record.isLocal()})
	start := l.ISA.Place(address)
	l.Thumb = l.Thumb || start != address
	if isFunction && l.ISA.Machine != elf.EM_ARM { // There constants lie among the code, and a start needs its mode.
		l.Frames = append(l.Frames, Range{start, start + record.size})
	}
	if record.isIfunc() {
		l.OnLoad = append(l.OnLoad, Hook{Pointer{Offset: address}, Resolver})
	}
}

func (l *linker) global(name string, address uint64) int32 {
	index, known := l.globals[name]
	if !known {
		index = int32(len(l.Symbols))
		l.globals[name] = index
		l.Symbols = append(l.Symbols, Symbol{Name: name})
	}
	if symbol := &l.Symbols[index]; address != 0 && !symbol.Defined {
		symbol.Address, symbol.Defined, symbol.Exported = address, true, true
	}
	return index
}

func (l *linker) findHooks(o *object) error {
	for i, s := range o.Sections {
		if (s.Name == ".init" || s.Name == ".fini") && s.FileSize > 0 {
			l.OnLoad = append(l.OnLoad, Hook{Pointer{Offset: o.addresses[i]}, Constructor})
		}
		if kind := hookKind(s); kind != "" {
			if err := l.addHooks(kind, o.addresses[i], s.FileSize); err != nil {
				return err
			}
		}
	}
	return nil
}
