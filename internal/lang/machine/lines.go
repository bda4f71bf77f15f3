package machine

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"io"
	"slices"
	"strings"
)

// maxDebug bounds each section of debug information that is read. Past it, uses have no lines.
const maxDebug = 128 << 20

// locate fills in the source lines that DWARF gives. A fault in it only leaves them out.
func locate(data []byte, found []finding) {
	defer func() { _ = recover() }()
	debug := debugInformation(data)
	if debug == nil {
		return
	}
	var wanted []*finding
	for i := range found {
		if found[i].owner != none {
			wanted = append(wanted, &found[i])
		}
	}
	slices.SortFunc(wanted, func(a, b *finding) int { return cmp.Compare(a.at, b.at) })
	// Units may share one table of lines, so its size does not bound the work.
	rows := maxDebug / 2
	for units := debug.Reader(); rows > 0; units.SkipChildren() {
		unit, err := units.Next()
		if unit == nil || err != nil {
			return
		}
		if lines, err := debug.LineReader(unit); lines != nil && err == nil {
			rows -= 1 + len(lines.Files()) + locateIn(lines, wanted)
		}
	}
}

func debugInformation(data []byte) *dwarf.Data {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil || file.Type == elf.ET_REL || file.Section(".debug_line") == nil {
		return nil
	}
	section := func(name string) []byte {
		s := file.Section(".debug_" + name)
		if s == nil || s.Size > maxDebug {
			return nil
		}
		content, _ := io.ReadAll(io.LimitReader(s.Open(), maxDebug))
		return content
	}
	debug, err := dwarf.New(section("abbrev"), nil, nil, section("info"), section("line"), nil, nil, section("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if err := debug.AddSection(".debug_"+name, section(name)); err != nil {
			return nil
		}
	}
	return debug
}

// locateIn returns how many rows it has read.
func locateIn(lines *dwarf.LineReader, wanted []*finding) (rows int) {
	// The C library's headers wrap many calls in inline functions. There own is the package's last statement.
	var row, last, own, statement dwarf.LineEntry
	for ; lines.Next(&row) == nil; rows++ {
		if own.File != nil && !last.EndSequence {
			at, _ := slices.BinarySearchFunc(wanted, last.Address, func(f *finding, a uint64) int { return cmp.Compare(f.at, a) })
			for ; at < len(wanted) && wanted[at].at < row.Address; at++ {
				wanted[at].File, wanted[at].Line = own.File.Name, own.Line
				rows++
			}
		}
		last = row
		switch {
		case row.EndSequence:
			own.File, statement.File = nil, nil
		case row.File == nil || row.Line == 0 || strings.HasPrefix(row.File.Name, "/usr/include/"):
			own = statement
		case row.IsStmt:
			own, statement = row, row
		default:
			own = row
		}
	}
	return rows
}
