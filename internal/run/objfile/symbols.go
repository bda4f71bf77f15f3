package objfile

import (
	"debug/elf"
	"maps"
	"slices"
)

func (f *File) isAMD64() bool {
	return f.elf.Machine == elf.EM_X86_64 && f.elf.Class == elf.ELFCLASS64
}

// starts holds the addresses of an object's functions, in order.
type starts []uint64

func (f *File) functions() starts {
	// With no symbols, all the code is one function.
	return slices.Concat(starts{0}, slices.Sorted(maps.Keys(f.symbols().names)))
}

func (s starts) startOf(address uint64) uint64 {
	next, _ := slices.BinarySearch(s, address+1)
	return s[max(next-1, 0)]
}

// symbols is what a file says of functions: its own by their addresses, and those in the slots of its global offset table.
type symbols struct {
	names map[uint64]string
	slots map[uint64]elf.Symbol
	// relocated holds the places that the loader puts an address in.
	relocated map[uint64]bool
}

func (f *File) readSymbols() (symbols, error) {
	const relocationSize = 24
	s := symbols{names: map[uint64]string{}, slots: map[uint64]elf.Symbol{}, relocated: map[uint64]bool{}}
	own, _ := f.elf.Symbols()
	for _, symbol := range own {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && symbol.Section != elf.SHN_UNDEF {
			s.names[symbol.Value] = symbol.Name
		}
	}
	dynamic, _ := f.elf.DynamicSymbols()
	for _, section := range f.elf.Sections {
		if section.Type != elf.SHT_RELA {
			continue
		}
		table, _ := section.Data()
		for ; len(table) >= relocationSize; table = table[relocationSize:] {
			slot, info := f.elf.ByteOrder.Uint64(table), f.elf.ByteOrder.Uint64(table[8:])
			s.relocated[slot] = true
			if n := int(elf.R_SYM64(info)) - 1; 0 <= n && n < len(dynamic) {
				s.slots[slot] = dynamic[n]
			}
		}
	}
	return s, nil
}

// Callee names the function that an address leads to, through a stub or a slot too. Its address is zero if it is imported.
func (f *File) Callee(target uint64) (name string, address uint64) {
	const stubSize = 16
	known := f.symbols()
	if name := known.names[target]; name != "" || target == 0 {
		return name, target
	}
	symbol, found := known.slots[target]
	if !found {
		symbol = known.slots[Slot(f.Bytes(target, stubSize), target)]
	}
	if symbol.Section == elf.SHN_UNDEF {
		return symbol.Name, 0
	}
	return symbol.Name, symbol.Value
}

// imports leaves out the object's own functions, which a library calls through stubs too.
func (f *File) imports() Imports {
	return func(target uint64) string {
		if name, own := f.Callee(target); own == 0 {
			return name
		}
		return ""
	}
}

// Main returns the address of a program's main function, or zero. Entry is where the kernel or the loader starts it.
func (f *File) Main() (main, entry uint64) {
	for address, name := range f.symbols().names {
		if name == "main" && slices.ContainsFunc(f.elf.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			main = address
		}
	}
	return main, f.elf.Entry
}
