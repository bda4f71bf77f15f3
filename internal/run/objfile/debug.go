package objfile

import (
	"debug/dwarf"
	"path"
	"slices"
	"strings"

	"lilygate/internal/model/change"
)

// Program reads the files of a program, each once, and names the places in them as its source tree does.
// Their content is the package's word: whatever cannot be read only leaves a location unknown.
type Program struct {
	sourceDir string
	source    change.Change
	// names remembers what inTree found for each path, which may be nothing.
	names  map[string]string
	byPath map[string]*File
}

// NewProgram takes the source tree's path in the debug information.
func NewProgram(sourceDir string, source change.Change) *Program {
	return &Program{sourceDir: sourceDir, source: source, names: map[string]string{}, byPath: map[string]*File{}}
}

// Open returns nil for what is no ELF file.
func (p *Program) Open(path string) *File {
	if _, known := p.byPath[path]; !known {
		p.byPath[path] = readFile(path)
	}
	return p.byPath[path]
}

// inTree returns the source tree's name for a file of the debug information.
func (p *Program) inTree(unit *dwarf.Entry, file *dwarf.LineFile) (string, bool) {
	if file == nil {
		return "", false
	}
	// For DWARF 5, debug/dwarf leaves a directory relative to the compiler's own.
	full := file.Name
	if dir, _ := unit.Val(dwarf.AttrCompDir).(string); !path.IsAbs(full) {
		full = path.Join(dir, full)
	}
	name, known := p.names[full]
	if !known {
		if relative, inside := strings.CutPrefix(path.Clean(full), p.sourceDir+"/"); inside {
			name, _ = p.source.Resolve(relative)
		}
		p.names[full] = name
	}
	return name, name != ""
}

// LinesAt returns the lines of the tree that an address belongs to: its own,
// then the calls through which that was inlined.
func (p *Program) LinesAt(f *File, address uint64) []change.Line {
	if _, known := f.lines[address]; !known && f.debug() != nil {
		f.lines[address] = unlessMalformed(func() ([]change.Line, error) { return p.lookUp(f.debug(), address) })
	}
	return f.lines[address]
}

func (p *Program) lookUp(debug *dwarf.Data, address uint64) ([]change.Line, error) {
	entries := debug.Reader()
	unit, err := entries.SeekPC(address)
	if err != nil {
		return nil, err
	}
	table, err := debug.LineReader(unit)
	if err != nil || table == nil {
		return nil, err
	}
	var lines []change.Line
	add := func(file *dwarf.LineFile, number int) {
		if name, found := p.inTree(unit, file); found {
			lines = append(lines, change.Line{File: name, Number: number})
		}
	}
	for entry, err := entries.Next(); err == nil && entry != nil && entry.Tag != dwarf.TagCompileUnit; entry, err = entries.Next() {
		if entry.Tag == dwarf.TagInlinedSubroutine && covers(debug, entry, address) {
			file, _ := entry.Val(dwarf.AttrCallFile).(int64)
			number, _ := entry.Val(dwarf.AttrCallLine).(int64)
			add(table.Files()[file], int(number))
		}
	}
	// LineReader.SeekPC assumes one ascending sequence, and optimized code has several.
	previous := dwarf.LineEntry{EndSequence: true}
	for row := previous; table.Next(&row) == nil; previous = row {
		if !previous.EndSequence && previous.Address <= address && address < row.Address {
			add(previous.File, previous.Line)
			break
		}
	}
	slices.Reverse(lines)
	return lines, nil
}

func covers(debug *dwarf.Data, entry *dwarf.Entry, address uint64) bool {
	ranges, _ := debug.Ranges(entry)
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })
}
