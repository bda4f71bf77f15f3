package image

import (
	"debug/elf"
	"fmt"
)

// debug/elf finds symbols and relocations only through section headers, which the loader never reads.

type symbolRecord struct {
	name, value, size uint64
	info, other       byte
	section           elf.SectionIndex
}

func (s symbolRecord) kind() elf.SymType { return elf.ST_TYPE(s.info) }
func (s symbolRecord) isLocal() bool     { return elf.ST_BIND(s.info) == elf.STB_LOCAL }
func (s symbolRecord) isIfunc() bool     { return s.kind() == elf.STT_GNU_IFUNC }

func (m *Image) symbolSize() int {
	return 8 + 2*m.ISA.Word
}

func (m *Image) symbolRecord(table []byte, index uint64) (symbolRecord, error) {
	data, found := within(table, index*uint64(m.symbolSize()), uint64(m.symbolSize()))
	if !found || index > MaxSymbols {
		return symbolRecord{}, fmt.Errorf("symbol %d lies outside its table, or past the limit of %d", index, MaxSymbols)
	}
	word, value, rest := m.ISA.Word, data[8:], data[4:]
	if word == 4 {
		value, rest = data[4:], data[12:]
	}
	return symbolRecord{
		name: m.Number(data, 4), value: m.Number(value, word), size: m.Number(value[word:], word),
		info: rest[0], other: rest[1], section: elf.SectionIndex(m.Number(rest[2:], 2)),
	}, nil
}

type relocation struct {
	at, addend, symbol uint64
	kind               uint32
	// inPlace says that the addend is what the place holds.
	inPlace bool
}

func (m *Image) eachRelocation(table []byte, hasAddends bool, take func(relocation) error) error {
	word := m.ISA.Word
	size := 2 * word
	if hasAddends {
		size += word
	}
	for ; len(table) > 0; table = table[size:] {
		if len(table) < size {
			return fmt.Errorf("a table of relocations ends with %d stray bytes", len(table))
		}
		if err := m.checkRelocations(); err != nil {
			return err
		}
		r := relocation{at: m.Number(table, word), inPlace: !hasAddends}
		switch info := m.Number(table[word:], word); {
		case word == 4:
			r.symbol, r.kind = info>>8, uint32(info&0xff)
		case m.ISA.Machine == elf.EM_MIPS: // It has room for three types, of which the first is enough.
			r.symbol, r.kind = info&0xffffffff, uint32(info>>56)
		default:
			r.symbol, r.kind = info>>32, uint32(info)
		}
		if hasAddends {
			r.addend = m.Number(table[2*word:], word)
		}
		if err := take(r); err != nil {
			return err
		}
	}
	return nil
}

func (m *Image) checkRelocations() error {
	m.relocations++
	if m.relocations > MaxRelocations {
		return fmt.Errorf("it has more than %d relocations", MaxRelocations)
	}
	return nil
}

// relocationName returns a type's name in the processor's ABI, which tells what it does.
func (m *Image) relocationName(kind uint32) string {
	switch m.ISA.Machine {
	case elf.EM_X86_64:
		return elf.R_X86_64(kind).String()
	case elf.EM_386:
		return elf.R_386(kind).String()
	case elf.EM_AARCH64:
		return elf.R_AARCH64(kind).String()
	case elf.EM_ARM:
		return elf.R_ARM(kind).String()
	case elf.EM_PPC64:
		return elf.R_PPC64(kind).String()
	case elf.EM_S390:
		return elf.R_390(kind).String()
	case elf.EM_RISCV:
		return elf.R_RISCV(kind).String()
	case elf.EM_MIPS:
		return elf.R_MIPS(kind).String()
	default:
		return elf.R_LARCH(kind).String()
	}
}

// dynamicTypes are the types of relocation that the loader treats apart.
type dynamicTypes struct{ relative, ifunc, global, jump uint32 }

var dynamicTypesOf = map[elf.Machine]dynamicTypes{
	elf.EM_X86_64:    {relative: 8, ifunc: 37, global: 6, jump: 7},
	elf.EM_386:       {relative: 8, ifunc: 42, global: 6, jump: 7},
	elf.EM_AARCH64:   {relative: 1027, ifunc: 1032, global: 1025, jump: 1026},
	elf.EM_ARM:       {relative: 23, ifunc: 160, global: 21, jump: 22},
	elf.EM_PPC64:     {relative: 22, ifunc: 248, global: 20, jump: 21},
	elf.EM_S390:      {relative: 12, ifunc: 61, global: 10, jump: 11},
	elf.EM_RISCV:     {relative: 3, ifunc: 58, global: 5, jump: 5},
	elf.EM_MIPS:      {relative: 3, ifunc: 128, global: 51, jump: 127},
	elf.EM_LOONGARCH: {relative: 3, ifunc: 12, global: 5, jump: 5},
}
