// Package image lays an ELF file or a static library out in memory, as the loader or the linker would. It is pure.
package image

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"sort"

	"lilygate/internal/lang/machine/isa"
)

// Past these limits a file is refused.
const (
	MaxRelocations = 8 << 20
	MaxSymbols     = 4 << 20
	MaxName        = 1 << 20
	// MaxNames bounds the names of all symbols together, since they may overlap in the file.
	MaxNames = 512 << 20
)

// ErrForeign says that a file holds no machine code for a processor that Debian runs on.
var ErrForeign = errors.New("it holds no machine code for a processor that Debian runs on")

// Image is a file's memory, and what leads into it.
type Image struct {
	ISA  *isa.ISA
	Type elf.Type
	// IsProgram says that it is made to be started.
	IsProgram bool
	Soname    string
	Needs     []string

	// Regions are in order, and do not overlap.
	Regions []Region
	// Symbols are those that are exported, or that a relocation names. The first stands for none.
	Symbols []Symbol
	// Slots are the pointers that relocations write, by their address.
	Slots map[uint64]Pointer
	// Fixups are the relocations within an object's instructions, in order.
	Fixups []Fixup
	// Table is the address through which code reaches its global offset table, or 0.
	Table uint64
	Entry uint64
	// OnLoad run in every process that loads the file.
	OnLoad []Hook

	Hints

	nameBytes, relocations int
}

// Region is a segment, or a section of an object.
type Region struct {
	Address              uint64
	Data                 []byte
	Writable, Executable bool
}

// End returns the address that follows it.
func (r Region) End() uint64 {
	return r.Address + uint64(len(r.Data))
}

// Symbol is a name that the linker or the loader binds.
type Symbol struct {
	Name              string
	Address           uint64
	Defined, Exported bool
}

// Pointer is an address, or an offset from a symbol.
type Pointer struct {
	Offset uint64
	Symbol int32
	// InTable says that it is an entry of the global offset table, which the compiler made and no code changes.
	InTable bool
}

// Hook is a function that the loader calls.
type Hook struct {
	Pointer
	// Kind is "constructor", "destructor" or "ifunc resolver".
	Kind string
}

// Load reads an ELF file or a static library.
func Load(data []byte) (*Image, error) {
	if IsArchive(data) {
		members, err := objectsOf(data)
		if err != nil {
			return nil, err
		}
		return link(members)
	}
	file, err := open(data)
	if err != nil {
		return nil, err
	}
	switch file.Type {
	case elf.ET_REL:
		return link([]*object{{File: file, data: data}})
	case elf.ET_EXEC, elf.ET_DYN:
		return loadLinked(file, data)
	default:
		return nil, fmt.Errorf("its type is %v: %w", file.Type, ErrForeign)
	}
}

func open(data []byte) (*elf.File, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("its ELF headers are malformed: %w", err)
	}
	if isa.Of(file.FileHeader) != nil {
		return file, nil
	}
	// Kernels go by the machine, and overlook a false class or byte order.
	if file.Machine == elf.EM_X86_64 || file.Machine == elf.EM_386 {
		return nil, fmt.Errorf("it is for %v, but with %v and %v", file.Machine, file.Class, file.Data)
	}
	return nil, fmt.Errorf("it is for %v, %v: %w", file.Machine, file.Class, ErrForeign)
}

func newImage(file *elf.File) *Image {
	return &Image{
		ISA: isa.Of(file.FileHeader), Type: file.Type, Symbols: []Symbol{{}}, Slots: map[uint64]Pointer{},
		Hints: Hints{Names: map[uint64]Name{}, Thumb: isThumb(file)},
	}
}

// IsFixed reports whether it is always loaded at the same address, so that any number may be a pointer.
func (m *Image) IsFixed() bool {
	return m.Type == elf.ET_EXEC
}

// RegionAt returns the one that holds an address, or nil.
func (m *Image) RegionAt(address uint64) *Region {
	after := sort.Search(len(m.Regions), func(i int) bool { return m.Regions[i].Address > address })
	if after == 0 || address >= m.Regions[after-1].End() {
		return nil
	}
	return &m.Regions[after-1]
}

// Bytes returns all that follows an address in its region.
func (m *Image) Bytes(address uint64) []byte {
	if r := m.RegionAt(address); r != nil {
		return r.Data[address-r.Address:]
	}
	return nil
}

// IsExecutable reports whether the processor would run what is at an address.
func (m *Image) IsExecutable(address uint64) bool {
	r := m.RegionAt(address)
	return r != nil && r.Executable
}

// Number reads an integer of up to 8 bytes.
func (m *Image) Number(data []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(m.ISA.Order.Uint16(data))
	case 4:
		return uint64(m.ISA.Order.Uint32(data))
	default:
		return m.ISA.Order.Uint64(data)
	}
}

// PointerAt returns the one that is stored at an address once the file is loaded.
func (m *Image) PointerAt(address uint64) (Pointer, bool) {
	if p, relocated := m.Slots[address]; relocated {
		return p, true
	}
	data := m.Bytes(address)
	if len(data) < m.ISA.Word {
		return Pointer{}, false
	}
	return Pointer{Offset: m.Number(data, m.ISA.Word)}, true
}

// AddressOf returns where a pointer leads, if that is within the file.
func (m *Image) AddressOf(p Pointer) (address uint64, within bool) {
	symbol := m.Symbols[p.Symbol]
	return m.ISA.Wrap(symbol.Address + p.Offset), p.Symbol == 0 || symbol.Defined
}

func (m *Image) sortRegions() error {
	slices.SortFunc(m.Regions, func(a, b Region) int { return cmp.Compare(a.Address, b.Address) })
	for i, r := range m.Regions {
		if r.End()+pageSize < r.Address {
			return fmt.Errorf("the segment at %#x runs past the end of memory", r.Address)
		}
		if i > 0 && r.Address < m.Regions[i-1].End() {
			return fmt.Errorf("two segments overlap at %#x", r.Address)
		}
	}
	return nil
}

// name reads one from a table of strings.
func (m *Image) name(table []byte, offset uint64) (string, error) {
	if offset >= uint64(len(table)) {
		return "", fmt.Errorf("the name at offset %d lies outside its table", offset)
	}
	name, _, _ := bytes.Cut(table[offset:], []byte{0})
	m.nameBytes += len(name)
	if len(name) > MaxName || m.nameBytes > MaxNames {
		return "", fmt.Errorf("a name is longer than %d bytes, or all are longer than %d", MaxName, MaxNames)
	}
	return string(name), nil
}

// within returns a part of a file.
func within(data []byte, offset, size uint64) ([]byte, bool) {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil, false
	}
	return data[offset : offset+size], true
}
