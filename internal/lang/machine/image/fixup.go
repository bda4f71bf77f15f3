package image

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"
)

// Fixup says what the instruction around an address refers to. It stands in for patching the instruction, which
// would need each processor's every encoding.
type Fixup struct {
	At uint64
	To Pointer
	// FromEnd says that the offset counts from the instruction's end, and FromStart that it counts from its start,
	// while the linker counts from At.
	FromEnd, FromStart bool
}

// effect is what a type of relocation asks for.
type effect struct {
	// ignored ones complete another, or are hints to the linker.
	ignored bool
	// viaTable ones refer to the symbol's entry in the global offset table.
	viaTable bool
	// relative ones subtract the place's own address, and based ones that of the table.
	relative, based bool
	// whole ones fill a word of data.
	whole bool
}

func (l *linker) effectOf(kind uint32) effect {
	if e, known := l.effects[kind]; known {
		return e
	}
	name := l.relocationName(kind)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	e := effect{
		ignored: has("NONE", "RELAX", "ALIGN", "RISCV_PCREL_LO12", "RISCV_ADD", "RISCV_SUB", "RISCV_SET", "LARCH_ADD",
			"LARCH_SUB", "JALR", "MIPS_GPREL", "V4BX", "386_GOTPC", "PPC64_REL16", "PREL31"),
		viaTable: has("GOT", "MIPS_CALL", "PPC64_PLT16") && !has("GOTOFF", "GOT_OFST"),
		relative: has("_PC32", "_PC64", "_PC16", "PLT32", "PCREL", "ARM_REL32", "_PREL", "GOTENT"),
		based:    has("GOTOFF", "GOT_BREL", "ARM_GOT32"),
		whole: slices.Contains([]string{
			"R_X86_64_64", "R_386_32", "R_AARCH64_ABS64", "R_ARM_ABS32", "R_ARM_TARGET1", "R_PPC64_ADDR64",
			"R_390_64", "R_RISCV_64", "R_MIPS_64", "R_LARCH_64",
		}, name),
	}
	if l.ISA.Machine == elf.EM_ARM && has("ARM_REL32", "GOT", "BASE_PREL") {
		e.whole, e.relative = true, e.relative || has("GOTPC")
		e.viaTable = e.viaTable && !has("GOTPC")
	}
	l.effects[kind] = e
	return e
}

func (l *linker) relocate(o *object) error {
	for _, s := range o.Sections {
		if s.Type != elf.SHT_REL && s.Type != elf.SHT_RELA || int(s.Info) >= len(o.Sections) || o.addresses[s.Info] == 0 {
			continue
		}
		table, found := within(o.data, s.Offset, s.FileSize)
		if !found {
			return fmt.Errorf("section %s lies outside the file", s.Name)
		}
		err := l.eachRelocation(table, s.Type == elf.SHT_RELA, func(r relocation) error {
			if r.symbol >= uint64(len(o.symbols)) || r.at > o.Sections[s.Info].FileSize {
				return fmt.Errorf("a relocation in %s names no symbol, or lies outside its section", s.Name)
			}
			to := o.symbols[r.symbol]
			to.InTable = o.Sections[s.Info].Name == ".toc"
			l.apply(r, o.addresses[s.Info]+r.at, to)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *linker) apply(r relocation, at uint64, to Pointer) {
	e, machine := l.effectOf(r.kind), l.ISA.Machine
	if e.ignored {
		return
	}
	if data := l.Bytes(at); r.inPlace && len(data) >= 4 && (e.whole || machine == elf.EM_386) {
		r.addend = uint64(int32(l.Number(data, 4)))
	}
	if l.Symbols[to.Symbol].Name == "_GLOBAL_OFFSET_TABLE_" {
		to = Pointer{Offset: objectsTable}
	}
	if e.viaTable {
		if machine == elf.EM_MIPS {
			to.Offset, r.addend = to.Offset+r.addend, 0
		}
		to = Pointer{Offset: l.tableEntry(to)}
	}
	to.Offset += r.addend
	switch isX86 := machine == elf.EM_X86_64 || machine == elf.EM_386; {
	case l.IsExecutable(at) && (!e.whole || isX86):
		l.Fixups = append(l.Fixups, Fixup{At: at, To: to, FromEnd: e.relative && isX86, FromStart: e.relative && machine == elf.EM_S390})
	case e.whole:
		l.Slots[at] = l.word(e, at, to)
	}
}

func (l *linker) word(e effect, at uint64, to Pointer) Pointer {
	address, within := l.AddressOf(to)
	switch {
	case e.relative && within:
		return Pointer{Offset: address - at, InTable: true}
	case e.based && within:
		return Pointer{Offset: address - objectsTable, InTable: true}
	default:
		return to
	}
}

func (l *linker) tableEntry(to Pointer) uint64 {
	to.InTable = true
	if _, made := l.table[to]; !made {
		l.table[to] = objectsTable + 8*uint64(len(l.table)+1)
		l.Slots[l.table[to]] = to
	}
	return l.table[to]
}
