package image

import (
	"cmp"
	"debug/elf"
	"debug/gosym"
	"slices"
	"sort"
	"strings"
)

// Hints are the file's own word on its code. They make reading more exact, and code that they deny is still read.
type Hints struct {
	// Frames are the bounds of functions.
	Frames Ranges
	// Code is what in the executable segments is no constant.
	Code Ranges
	// Names are those of functions.
	Names map[uint64]Name
	// Unwound holds the functions, or runs of them, that ARM's table for unwinding lists. Constants lie among their code.
	Unwound Ranges
	// Thumb says that ARM code is in that mode, where nothing else tells.
	Thumb bool
	// Sections are the names of those that may tell what made the file.
	Sections []string
}

// Name is a function's.
type Name struct {
	Text  string
	Local bool
}

// Range holds the addresses from Start up to End.
type Range struct{ Start, End uint64 }

// Ranges are in order.
type Ranges []Range

// Around returns the one that holds an address.
func (r Ranges) Around(address uint64) (Range, bool) {
	after := sort.Search(len(r), func(i int) bool { return r[i].Start > address })
	if after == 0 || address >= r[after-1].End {
		return Range{}, false
	}
	return r[after-1], true
}

// Has reports whether one holds an address.
func (r Ranges) Has(address uint64) bool {
	_, found := r.Around(address)
	return found
}

func (r Ranges) sort() {
	slices.SortFunc(r, func(a, b Range) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
}

func isThumb(file *elf.File) bool {
	return file.Machine == elf.EM_ARM && file.Entry&1 == 1
}

func (m *Image) readHints(file *elf.File, data []byte) {
	for _, p := range file.Progs {
		if p.Type == elf.PT_GNU_EH_FRAME {
			m.readFrames(p.Vaddr)
			break
		}
	}
	if i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_ARM_EXIDX }); i >= 0 && file.Machine == elf.EM_ARM {
		m.readUnwound(file.Progs[i].Vaddr, file.Progs[i].Filesz)
	}
	for _, s := range file.Sections {
		m.Sections = append(m.Sections, s.Name)
		if s.Flags&elf.SHF_EXECINSTR != 0 && s.Type != elf.SHT_NOBITS {
			m.Code = append(m.Code, Range{s.Addr, s.Addr + s.Size})
		}
	}
	for _, symbol := range m.Symbols {
		if symbol.Exported && m.IsExecutable(symbol.Address) {
			m.addName(symbol.Address, Name{Text: symbol.Name})
			m.Thumb = m.Thumb || m.ISA.Place(symbol.Address) != symbol.Address
		}
	}
	m.readSymbolTable(file, data)
	m.readGoTable(file, data)
	m.Frames.sort()
	m.Code.sort()
	if len(m.Code) == 0 {
		m.guessCode()
	}
}

// guessCode takes a file without sections to have code from its first function to its last.
func (m *Image) guessCode() {
	if len(m.Frames) > 0 {
		m.Code = Ranges{{m.Frames[0].Start, m.Frames[len(m.Frames)-1].End}}
		return
	}
	for _, r := range m.Regions {
		if r.Executable {
			m.Code = append(m.Code, Range{r.Address, r.End()})
		}
	}
}

// readFrames reads the index of .eh_frame, in the one encoding that linkers write.
func (m *Image) readFrames(address uint64) {
	const version, unsigned4, relativeSigned4 = 1, 0x03, 0x3b
	index := m.Bytes(address)
	if len(index) < 12 || index[0] != version || index[2] != unsigned4 || index[3] != relativeSigned4 {
		return
	}
	at := func(field []byte) uint64 { return m.ISA.Wrap(address + uint64(int32(m.Number(field, 4)))) }
	entries, _ := within(index, 12, 8*m.Number(index[8:], 4))
	for ; len(entries) > 0; entries = entries[8:] {
		start, place := at(entries), at(entries[4:])
		switch record := m.Bytes(place); {
		case len(record) >= 24 && place+8+m.Number(record[8:], 8) == start: // On mips64el, a record's fields have eight bytes.
			m.Frames = append(m.Frames, Range{start, start + m.Number(record[16:], 8)})
		case len(record) >= 16:
			m.Frames = append(m.Frames, Range{start, start + m.Number(record[12:], 4)})
		}
	}
}

// readUnwound reads .ARM.exidx. Each entry starts with an offset of 31 bits, and holds until the next.
func (m *Image) readUnwound(address, size uint64) {
	entries, _ := within(m.Bytes(address), 0, size&^7)
	startOf := func(at int) uint64 {
		return m.ISA.Wrap(address+uint64(at)+uint64(int32(m.Number(entries[at:], 4))<<1>>1)) &^ 1
	}
	for at := 8; at < len(entries); at += 8 {
		m.Unwound = append(m.Unwound, Range{startOf(at - 8), startOf(at)})
	}
}

// addName prefers, among aliases, a global one with the fewest underscores.
func (m *Image) addName(address uint64, name Name) {
	underscores := func(n Name) int { return len(n.Text) - len(strings.TrimLeft(n.Text, "_")) }
	known, found := m.Names[address]
	if !found || known.Local && !name.Local || known.Local == name.Local && underscores(name) < underscores(known) {
		m.Names[address] = name
	}
}

// symbolTable returns a file's .symtab with its strings.
func symbolTable(file *elf.File, data []byte) (symbols, names []byte) {
	table := file.SectionByType(elf.SHT_SYMTAB)
	if table == nil || int(table.Link) >= len(file.Sections) {
		return nil, nil
	}
	symbols, _ = within(data, table.Offset, table.FileSize)
	names, _ = within(data, file.Sections[table.Link].Offset, file.Sections[table.Link].FileSize)
	return symbols, names
}

func (m *Image) readSymbolTable(file *elf.File, data []byte) {
	symbols, names := symbolTable(file, data)
	for index := range uint64(len(symbols) / m.symbolSize()) {
		record, err := m.symbolRecord(symbols, index)
		if err != nil {
			return
		}
		if record.kind() != elf.STT_FUNC || record.section == elf.SHN_UNDEF {
			continue
		}
		name, err := m.name(names, record.name)
		if err != nil {
			return
		}
		m.addName(record.value, Name{name, record.isLocal()})
	}
}

// readGoTable takes the bounds and names of functions from the table that Go's runtime needs, and strip leaves.
func (m *Image) readGoTable(file *elf.File, data []byte) {
	at := slices.IndexFunc(file.Sections, func(s *elf.Section) bool { return strings.HasSuffix(s.Name, ".gopclntab") })
	if at < 0 || len(m.Code) == 0 {
		return
	}
	section := file.Sections[at]
	content, _ := within(data, section.Offset, section.FileSize)
	// debug/gosym allocates by the count that the header states.
	if len(content) < 16 || m.Number(content[8:], m.ISA.Word) > uint64(min(len(content)/16, MaxSymbols)) {
		return
	}
	text, _ := m.PointerAt(section.Addr + 8 + 2*uint64(m.ISA.Word))
	if s := file.Section(".text"); text.Offset == 0 && s != nil {
		text.Offset = s.Addr
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(content, text.Offset))
	if err != nil {
		return
	}
	for _, f := range table.Funcs {
		m.Frames = append(m.Frames, Range{f.Entry, f.End})
		m.addName(f.Entry, Name{f.Name, true})
	}
}
