package manifest

import (
	"debug/dwarf"
	"debug/elf"
	"maps"
	"path"
	"slices"
	"strconv"

	"lilygate/internal/digest"
)

// outline digests what an ELF file imports, and which source lines became its
// code. A file without the tables for one of these has none of it.
func outline(file *elf.File) digest.Digest {
	parts := map[string]bool{}
	symbols, _ := file.ImportedSymbols()
	for _, symbol := range symbols {
		parts[symbol.Name] = true
	}
	if debug, err := file.DWARF(); err == nil {
		addStatements(debug, parts)
	}
	return digest.Key(slices.Sorted(maps.Keys(parts))...)
}

func addStatements(debug *dwarf.Data, parts map[string]bool) {
	for units := debug.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if err != nil || unit == nil {
			return
		}
		table, err := debug.LineReader(unit)
		if err != nil || table == nil {
			continue
		}
		for row := (dwarf.LineEntry{}); table.Next(&row) == nil; {
			if row.IsStmt && row.File != nil {
				// A build's directories may be named for the version.
				parts[path.Base(row.File.Name)+":"+strconv.Itoa(row.Line)] = true
			}
		}
	}
}
