package image

import (
	"debug/elf"
	"errors"
	"fmt"
	"math/bits"
)

// Tags that debug/elf lacks.
const (
	tagRelrSize elf.DynTag = 35
	tagRelr     elf.DynTag = 36
)

// dynamic reads what the loader reads.
type dynamic struct {
	*Image
	tags    map[elf.DynTag]uint64
	needs   []uint64
	indexes map[uint64]int32
	got     Ranges
}

func readDynamic(m *Image, file *elf.File) (*dynamic, error) {
	d := &dynamic{Image: m, tags: map[elf.DynTag]uint64{}, indexes: map[uint64]int32{0: 0}}
	if s := file.Section(".got"); s != nil {
		d.got = Ranges{{s.Addr, s.Addr + s.Size}}
	}
	if err := d.readTags(file); err != nil {
		return nil, err
	}
	for _, step := range []func() error{d.readNames, d.readExports, d.readMIPSTable, d.readRelocations, d.readHooks} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *dynamic) readTags(file *elf.File) error {
	var segment *elf.Prog
	for _, p := range file.Progs {
		if p.Type == elf.PT_DYNAMIC && segment != nil {
			return errors.New("it has two dynamic segments")
		} else if p.Type == elf.PT_DYNAMIC {
			segment = p
		}
	}
	// A file of debug information keeps the header, but neither the segment nor any code.
	if segment == nil || segment.Filesz == 0 && d.RegionAt(segment.Vaddr) == nil {
		return nil
	}
	word := d.ISA.Word
	for data := d.Bytes(segment.Vaddr); len(data) >= 2*word; data = data[2*word:] {
		switch tag, value := elf.DynTag(d.Number(data, word)), d.Number(data[word:], word); tag {
		case elf.DT_NULL:
			return nil
		case elf.DT_NEEDED, elf.DT_AUDIT, elf.DT_DEPAUDIT, elf.DT_FILTER, elf.DT_AUXILIARY:
			d.needs = append(d.needs, value)
		default:
			d.tags[tag] = value
		}
	}
	return errors.New("its dynamic segment has no end")
}

// at returns the memory that a tag points to.
func (d *dynamic) at(tag elf.DynTag) []byte {
	if address, given := d.tags[tag]; given {
		return d.Bytes(address)
	}
	return nil
}

func (d *dynamic) sized(tag, sizeTag elf.DynTag) ([]byte, error) {
	if _, given := d.tags[tag]; !given {
		return nil, nil
	}
	data, found := within(d.at(tag), 0, d.tags[sizeTag])
	if !found {
		return nil, fmt.Errorf("the table of %v lies outside its segment", tag)
	}
	return data, nil
}

func (d *dynamic) readNames() (err error) {
	for _, offset := range d.needs {
		name, err := d.name(d.at(elf.DT_STRTAB), offset)
		if err != nil {
			return err
		}
		d.Needs = append(d.Needs, name)
	}
	if offset, given := d.tags[elf.DT_SONAME]; given {
		d.Soname, err = d.name(d.at(elf.DT_STRTAB), offset)
	}
	return err
}

// symbol returns the place in Symbols of an entry of the file's table.
func (d *dynamic) symbol(index uint64) (int32, error) {
	if known, found := d.indexes[index]; found {
		return known, nil
	}
	record, err := d.symbolRecord(d.at(elf.DT_SYMTAB), index)
	if err != nil {
		return 0, err
	}
	symbol := Symbol{Defined: record.section != elf.SHN_UNDEF}
	if symbol.Name, err = d.name(d.at(elf.DT_STRTAB), record.name); err != nil {
		return 0, err
	}
	if symbol.Defined && record.kind() != elf.STT_TLS {
		symbol.Address, symbol.Exported = record.value, !record.isLocal()
	}
	if symbol.Defined && record.isIfunc() {
		d.OnLoad = append(d.OnLoad, Hook{Pointer{Offset: record.value}, Resolver})
	}
	d.indexes[index] = int32(len(d.Symbols))
	d.Symbols = append(d.Symbols, symbol)
	return d.indexes[index], nil
}

func (d *dynamic) readExports() error {
	count, err := d.countSymbols()
	for index := uint64(1); index < count && err == nil; index++ {
		_, err = d.symbol(index)
	}
	return err
}

// countSymbols goes by the hash table, since the loader finds only what that leads to.
func (d *dynamic) countSymbols() (uint64, error) {
	errShort := errors.New("its hash table is cut short")
	table := d.at(elf.DT_GNU_HASH)
	if table == nil {
		size := 4
		if d.ISA.Machine == elf.EM_S390 {
			size = 8
		}
		if table = d.at(elf.DT_HASH); len(table) >= 2*size {
			return d.Number(table[size:], size), nil
		}
		return d.tags[elf.DT_MIPS_SYMTABNO], nil
	}
	if len(table) < 16 {
		return 0, errShort
	}
	first, start, size := d.Number(table[4:], 4), 16+d.Number(table[8:], 4)*uint64(d.ISA.Word), 4*d.Number(table, 4)
	buckets, found := within(table, start, size)
	if !found {
		return 0, errShort
	}
	last := uint64(0)
	for ; len(buckets) > 0; buckets = buckets[4:] {
		last = max(last, d.Number(buckets, 4))
	}
	for ; last >= first && last > 0; last++ {
		link, found := within(table, start+size+4*(last-first), 4)
		if !found {
			return 0, errShort
		}
		if d.Number(link, 4)&1 == 1 {
			return last + 1, nil
		}
	}
	return first, nil
}

// readMIPSTable binds the entries that MIPS has no relocations for.
func (d *dynamic) readMIPSTable() error {
	if d.ISA.Machine != elf.EM_MIPS {
		return nil
	}
	at := d.tags[elf.DT_PLTGOT]
	for range min(d.tags[elf.DT_MIPS_LOCAL_GOTNO], MaxSymbols) {
		if p, found := d.PointerAt(at); found {
			d.Slots[at] = Pointer{Offset: p.Offset, InTable: true}
		}
		at += 8
	}
	for index := d.tags[elf.DT_MIPS_GOTSYM]; index < d.tags[elf.DT_MIPS_SYMTABNO]; index++ {
		symbol, err := d.symbol(index)
		if err != nil {
			return err
		}
		d.Slots[at] = Pointer{Symbol: symbol, InTable: true}
		at += 8
	}
	return nil
}

func (d *dynamic) readRelocations() error {
	for _, t := range []struct {
		tag, size  elf.DynTag
		hasAddends bool
	}{
		{elf.DT_REL, elf.DT_RELSZ, false},
		{elf.DT_RELA, elf.DT_RELASZ, true},
		{elf.DT_JMPREL, elf.DT_PLTRELSZ, d.tags[elf.DT_PLTREL] == uint64(elf.DT_RELA)},
	} {
		table, err := d.sized(t.tag, t.size)
		if err != nil {
			return err
		}
		if err := d.eachRelocation(table, t.hasAddends, d.relocate); err != nil {
			return err
		}
	}
	return d.readPacked()
}

func (d *dynamic) relocate(r relocation) error {
	types := dynamicTypesOf[d.ISA.Machine]
	symbol, err := d.symbol(r.symbol)
	if err != nil || r.kind == 0 {
		return err
	}
	p := Pointer{Symbol: symbol, Offset: r.addend, InTable: r.kind == types.global || r.kind == types.jump}
	if data := d.Bytes(r.at); r.inPlace && !p.InTable && len(data) >= d.ISA.Word {
		p.Offset = d.Number(data, d.ISA.Word)
	}
	// These processors fill their tables with the relocations that data has too.
	if usesPlain := types.global == types.jump || d.ISA.Machine == elf.EM_PPC64 || d.ISA.Machine == elf.EM_MIPS; usesPlain {
		p.InTable = p.InTable || d.got.Has(r.at)
	}
	if r.kind == types.ifunc {
		p = Pointer{Offset: p.Offset, InTable: true}
		d.OnLoad = append(d.OnLoad, Hook{p, Resolver})
	}
	if symbol != 0 || r.kind == types.relative || r.kind == types.ifunc {
		d.Slots[r.at] = p
	}
	return nil
}

// readPacked takes relative relocations in the form of an address, followed by bitmaps of the words behind it.
func (d *dynamic) readPacked() error {
	table, err := d.sized(tagRelr, tagRelrSize)
	word, next := uint64(d.ISA.Word), uint64(0)
	for ; uint64(len(table)) >= word && err == nil; table = table[word:] {
		entry := d.Number(table, d.ISA.Word)
		start, bitmap, covered := next, entry>>1, 8*word-1
		if entry&1 == 0 {
			start, bitmap, covered = entry, 1, 1
		}
		for ; bitmap != 0 && err == nil; bitmap &= bitmap - 1 {
			at := start + word*uint64(bits.TrailingZeros64(bitmap))
			d.Slots[at], _ = d.PointerAt(at)
			err = d.checkRelocations()
		}
		next = start + covered*word
	}
	return err
}
