package image

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"

	"lilygate/internal/lang/machine/isa"
)

// pageSize is the smallest that any of the processors has.
const pageSize = 4096

// loadLinked reads a program or a shared library by its program headers.
func loadLinked(file *elf.File, data []byte) (*Image, error) {
	m := newImage(file)
	m.Entry = file.Entry
	if err := m.mapSegments(file, data); err != nil {
		return nil, err
	}
	d, err := readDynamic(m, file)
	if err != nil {
		return nil, err
	}
	isPIE := d.tags[elf.DT_FLAGS_1]&uint64(elf.DF_1_PIE) != 0
	hasInterpreter := slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	// Some libraries can be started too, and the loader refuses to load only what is marked as a program.
	m.IsProgram = file.Type == elf.ET_EXEC || isPIE || hasInterpreter && m.Soname == ""
	if len(d.tags) == 0 {
		if err := d.readStatic(file, data); err != nil {
			return nil, err
		}
	}
	m.protectRelocated(file)
	m.readHints(file, data)
	m.findTable(d.tags[elf.DT_PLTGOT])
	return m, nil
}

func (m *Image) mapSegments(file *elf.File, data []byte) error {
	mapped := uint64(0)
	for _, p := range file.Progs {
		if p.Type != elf.PT_LOAD || p.Filesz == 0 {
			continue
		}
		content, found := within(data, p.Off, p.Filesz)
		mapped += p.Filesz
		if !found || mapped > 2*uint64(len(data)) {
			return fmt.Errorf("the segment at %#x lies outside the file, or maps it over again", p.Vaddr)
		}
		m.Regions = append(m.Regions, Region{p.Vaddr, content, p.Flags&elf.PF_W != 0, p.Flags&elf.PF_X != 0})
	}
	if len(m.Regions) == 0 {
		return errors.New("it has no segment to load")
	}
	return m.sortRegions()
}

// protectRelocated splits off what the loader makes read-only after it has relocated it.
func (m *Image) protectRelocated(file *elf.File) {
	var relro *elf.Prog
	for _, p := range file.Progs {
		if p.Type == elf.PT_GNU_RELRO {
			relro = p
		}
	}
	if relro == nil {
		return
	}
	at := slices.IndexFunc(m.Regions, func(r Region) bool { return r.Address == relro.Vaddr && !r.Executable })
	if at < 0 {
		return
	}
	whole := m.Regions[at]
	size := min(relro.Memsz, uint64(len(whole.Data)))
	rest := Region{Address: whole.Address + size, Data: whole.Data[size:], Writable: whole.Writable}
	m.Regions[at] = Region{Address: whole.Address, Data: whole.Data[:size]}
	if len(rest.Data) > 0 {
		m.Regions = slices.Insert(m.Regions, at+1, rest)
	}
}

// readStatic finds the constructors of a static program. Its C library has their addresses compiled in, so only
// sections tell them. Without those their code is still read, as functions that a pointer leads to.
func (d *dynamic) readStatic(file *elf.File, data []byte) error {
	for _, s := range file.Sections {
		var err error
		if kind := hookKind(s); kind != "" {
			err = d.addHooks(kind, s.Addr, s.Size)
		} else if s.Flags&elf.SHF_ALLOC != 0 && (s.Type == elf.SHT_RELA || s.Type == elf.SHT_REL) {
			table, _ := within(data, s.Offset, s.FileSize)
			err = d.eachRelocation(table, s.Type == elf.SHT_RELA, d.relocate)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Image) findTable(pltgot uint64) {
	const mipsBias = 0x7ff0
	switch m.ISA.Machine {
	case elf.EM_386:
		m.Table = pltgot
	case elf.EM_MIPS:
		m.Table = pltgot + mipsBias
	case elf.EM_PPC64:
		starts := []uint64{m.Entry}
		for _, frame := range m.Frames {
			starts = append(starts, frame.Start)
		}
		for _, hook := range m.OnLoad {
			starts = append(starts, hook.Offset)
		}
		for _, start := range starts {
			if table, found := isa.PowerTOC(m.Bytes(start), start); found {
				m.Table = table
				return
			}
		}
	}
}
