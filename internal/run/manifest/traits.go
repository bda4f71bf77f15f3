package manifest

import (
	"debug/elf"
	"slices"
	"strings"

	"lilygate/internal/run/objfile"
)

// Traits is what an ELF file asks of the loader. The lists are sorted, and set apart by spaces.
type Traits struct {
	// Imports names the dangerous functions, and Needs the libraries.
	Imports, Needs       string
	Ifuncs, Constructors int
}

func traitsOf(file *elf.File) (t Traits) {
	const pointerSize = 8
	var imports []string
	symbols, _ := file.DynamicSymbols() // A static file has none of these tables.
	for _, symbol := range symbols {
		switch {
		case symbol.Section != elf.SHN_UNDEF && elf.ST_TYPE(symbol.Info) == elf.STT_GNU_IFUNC:
			t.Ifuncs++
		case symbol.Section == elf.SHN_UNDEF && objfile.IsDangerous(symbol.Name):
			imports = append(imports, strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(symbol.Name, "__"), "_2"), "64"))
		}
	}
	for _, tag := range []elf.DynTag{elf.DT_INIT_ARRAYSZ, elf.DT_PREINIT_ARRAYSZ} {
		sizes, _ := file.DynValue(tag)
		for _, size := range sizes {
			t.Constructors += int(size / pointerSize)
		}
	}
	needs, _ := file.ImportedLibraries()
	t.Imports, t.Needs, t.Ifuncs = list(imports), list(needs), t.Ifuncs+privateIfuncs(file)
	return t
}

func list(words []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), " ")
}

// privateIfuncs counts those that are not exported, and so show only as a relocation.
func privateIfuncs(file *elf.File) int {
	const entrySize, infoAt, addendAt = 24, 8, 16
	kind, known := map[elf.Machine]uint32{elf.EM_X86_64: uint32(elf.R_X86_64_IRELATIVE), elf.EM_AARCH64: uint32(elf.R_AARCH64_IRELATIVE)}[file.Machine]
	resolvers := map[uint64]bool{}
	for _, name := range []string{".rela.dyn", ".rela.plt"} {
		section := file.Section(name)
		if !known || section == nil || section.Flags&elf.SHF_COMPRESSED != 0 {
			continue
		}
		for data, _ := section.Data(); len(data) >= entrySize; data = data[entrySize:] {
			if elf.R_TYPE64(file.ByteOrder.Uint64(data[infoAt:])) == kind {
				resolvers[file.ByteOrder.Uint64(data[addendAt:])] = true
			}
		}
	}
	return len(resolvers)
}
