package ptrace

import (
	"debug/dwarf"
	"debug/elf"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/sys/unix"

	"lilygate/internal/model/change"
)

// objects reads ELF files in the jail, each once. Their content is the
// package's word: whatever cannot be read only leaves a location unknown.
type objects struct {
	// names remembers what inTree found for each path, which may be nothing.
	names     map[string]string
	sourceDir string
	source    change.Change
	byPath    map[string]*object
}

// object is an ELF file. Its tables are nil where it has none that can be read.
type object struct {
	path   string
	elf    *elf.File
	code   []segment
	frames func() frame.FrameDescriptionEntries
	debug  func() *dwarf.Data
	lines  map[uint64][]change.Line
}

// segment is code, which is read when it is first wanted.
type segment struct {
	elf.ProgHeader
	content func() []byte
}

// maxSegment is four times the code of the largest programs in Debian.
const maxSegment = 1 << 30

func newObjects(program Program, source change.Change) *objects {
	return &objects{names: map[string]string{}, sourceDir: program.SourceDir, source: source, byPath: map[string]*object{}}
}

func (o *objects) open(path string) *object {
	if _, known := o.byPath[path]; !known {
		o.byPath[path] = readObject(path)
	}
	return o.byPath[path]
}

func readObject(path string) *object {
	// O_NONBLOCK, in case the package has put a FIFO there.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	parsed := unlessMalformed(func() (*elf.File, error) { return elf.NewFile(file) })
	if parsed == nil {
		file.Close()
		return nil
	}
	obj := &object{
		path: path, elf: parsed, lines: map[uint64][]change.Line{},
		debug: sync.OnceValue(func() *dwarf.Data { return unlessMalformed(parsed.DWARF) }),
		frames: sync.OnceValue(func() frame.FrameDescriptionEntries {
			return unlessMalformed(func() (frame.FrameDescriptionEntries, error) { return readFrames(parsed) })
		}),
	}
	for _, prog := range parsed.Progs {
		if prog.Type == elf.PT_LOAD && prog.Flags&elf.PF_X != 0 {
			obj.code = append(obj.code, segment{ProgHeader: prog.ProgHeader, content: sync.OnceValue(func() []byte {
				content, _ := io.ReadAll(io.LimitReader(prog.Open(), maxSegment))
				return content
			})})
		}
	}
	return obj
}

func readFrames(file *elf.File) (frame.FrameDescriptionEntries, error) {
	section := file.Section(".eh_frame")
	if section == nil {
		return nil, nil
	}
	data, err := section.Data()
	if err != nil {
		return nil, err
	}
	const pointerSize = 8
	entries, err := frame.Parse(data, file.ByteOrder, 0, pointerSize, section.Addr)
	return entries.Append(nil), err // Append sorts them.
}

// unlessMalformed returns what parse does, or the zero value if it fails. The
// parsers of ELF, DWARF and call frames may all panic on a hostile file.
func unlessMalformed[T any](parse func() (T, error)) (result T) {
	defer func() { _ = recover() }()
	if value, err := parse(); err == nil {
		return value
	}
	return result
}

// address converts a position in the file to the address that its tables use, or to 0.
func (obj *object) address(offset uint64) uint64 {
	for _, segment := range obj.code {
		if segment.Off <= offset && offset-segment.Off < segment.Filesz {
			return offset - segment.Off + segment.Vaddr
		}
	}
	return 0
}

// offset is the inverse of address.
func (obj *object) offset(address uint64) (uint64, bool) {
	for _, segment := range obj.code {
		if segment.Vaddr <= address && address-segment.Vaddr < segment.Filesz {
			return address - segment.Vaddr + segment.Off, true
		}
	}
	return 0, false
}

// bytes returns up to size bytes of the code at an address.
func (obj *object) bytes(address, size uint64) []byte {
	for _, segment := range obj.code {
		if start := address - segment.Vaddr; segment.Vaddr <= address && start < segment.Filesz {
			content := segment.content()
			content = content[min(start, uint64(len(content))):]
			return content[:min(size, uint64(len(content)))]
		}
	}
	return nil
}

// inTree returns the source tree's name for a file of the debug information.
func (o *objects) inTree(unit *dwarf.Entry, file *dwarf.LineFile) (string, bool) {
	if file == nil {
		return "", false
	}
	// For DWARF 5, debug/dwarf leaves a directory relative to the compiler's own.
	full := file.Name
	if dir, _ := unit.Val(dwarf.AttrCompDir).(string); !path.IsAbs(full) {
		full = path.Join(dir, full)
	}
	name, known := o.names[full]
	if !known {
		if relative, inside := strings.CutPrefix(path.Clean(full), o.sourceDir+"/"); inside {
			name, _ = o.source.Resolve(relative)
		}
		o.names[full] = name
	}
	return name, name != ""
}

// linesAt returns the lines of the tree that an address belongs to: its own,
// then the calls through which that was inlined.
func (o *objects) linesAt(obj *object, address uint64) []change.Line {
	if _, known := obj.lines[address]; !known && obj.debug() != nil {
		obj.lines[address] = unlessMalformed(func() ([]change.Line, error) { return o.lookUp(obj.debug(), address) })
	}
	return obj.lines[address]
}

func (o *objects) lookUp(debug *dwarf.Data, address uint64) ([]change.Line, error) {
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
		if name, found := o.inTree(unit, file); found {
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
