package objfile

import (
	"debug/elf"
	"slices"
)

func (f *File) isAMD64() bool {
	return f.elf.Machine == elf.EM_X86_64 && f.elf.Class == elf.ELFCLASS64
}

// starts holds the addresses of an object's functions, in order.
type starts []uint64

func (f *File) functions() starts {
	all := starts{0}
	symbols, _ := f.elf.Symbols() // With none, all the code is one function.
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			all = append(all, symbol.Value)
		}
	}
	slices.Sort(all)
	return all
}

func (s starts) startOf(address uint64) uint64 {
	next, _ := slices.BinarySearch(s, address+1)
	return s[max(next-1, 0)]
}

// imports leaves out the object's own functions, which a library calls through stubs too.
func (f *File) imports() Imports {
	const relocationSize, stubSize = 24, 16
	slots := map[uint64]string{}
	symbols, _ := f.elf.DynamicSymbols()
	for _, section := range f.elf.Sections {
		if section.Type != elf.SHT_RELA {
			continue
		}
		table, _ := section.Data()
		for ; len(table) >= relocationSize; table = table[relocationSize:] {
			slot, info := f.elf.ByteOrder.Uint64(table), f.elf.ByteOrder.Uint64(table[8:])
			if n := int(elf.R_SYM64(info)) - 1; 0 <= n && n < len(symbols) && symbols[n].Section == elf.SHN_UNDEF {
				slots[slot] = symbols[n].Name
			}
		}
	}
	return func(address uint64) string {
		if name := slots[address]; name != "" {
			return name
		}
		return slots[Slot(f.Bytes(address, stubSize), address)]
	}
}
