package objfile

import (
	"debug/dwarf"
	"debug/elf"
	"io"
	"os"
	"sync"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"golang.org/x/sys/unix"

	"lilygate/internal/model/change"
)

// File is an ELF file. Its tables are nil where it has none that can be read.
type File struct {
	elf     *elf.File
	code    []segment
	frames  func() frame.FrameDescriptionEntries
	debug   func() *dwarf.Data
	lines   map[uint64][]change.Line
	symbols func() symbols
}

// segment is code, which is read when it is first wanted.
type segment struct {
	elf.ProgHeader
	content func() []byte
}

// maxSegment is four times the code of the largest programs in Debian.
const maxSegment = 1 << 30

func readFile(path string) *File {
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
	f := &File{
		elf: parsed, lines: map[uint64][]change.Line{},
		debug: sync.OnceValue(func() *dwarf.Data { return unlessMalformed(parsed.DWARF) }),
		frames: sync.OnceValue(func() frame.FrameDescriptionEntries {
			return unlessMalformed(func() (frame.FrameDescriptionEntries, error) { return readFrames(parsed) })
		}),
	}
	f.symbols = sync.OnceValue(func() symbols { return unlessMalformed(f.readSymbols) })
	for _, prog := range parsed.Progs {
		if prog.Type == elf.PT_LOAD && prog.Flags&elf.PF_X != 0 {
			f.code = append(f.code, segment{ProgHeader: prog.ProgHeader, content: sync.OnceValue(func() []byte {
				content, _ := io.ReadAll(io.LimitReader(prog.Open(), maxSegment))
				return content
			})})
		}
	}
	return f
}

// readFrames reads Go's too, which are only among its debug information.
func readFrames(file *elf.File) (all frame.FrameDescriptionEntries, _ error) {
	for _, name := range []string{".eh_frame", ".debug_frame"} {
		section := file.Section(name)
		if section == nil || name == ".debug_frame" && file.Section(".go.buildinfo") == nil {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return nil, err
		}
		const pointerSize = 8
		entries, err := frame.Parse(data, file.ByteOrder, 0, pointerSize, section.Addr)
		if all = all.Append(entries); err != nil { // Append sorts them.
			return all, err
		}
	}
	return all, nil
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

// Address converts a position in the file to the address that its tables use, or to 0.
func (f *File) Address(offset uint64) uint64 {
	for _, segment := range f.code {
		if segment.Off <= offset && offset-segment.Off < segment.Filesz {
			return offset - segment.Off + segment.Vaddr
		}
	}
	return 0
}

// Offset is the inverse of Address.
func (f *File) Offset(address uint64) (uint64, bool) {
	for _, segment := range f.code {
		if segment.Vaddr <= address && address-segment.Vaddr < segment.Filesz {
			return address - segment.Vaddr + segment.Off, true
		}
	}
	return 0, false
}

// Bytes returns up to size bytes of the code at an address.
func (f *File) Bytes(address, size uint64) []byte {
	for _, segment := range f.code {
		if start := address - segment.Vaddr; segment.Vaddr <= address && start < segment.Filesz {
			content := segment.content()
			content = content[min(start, uint64(len(content))):]
			return content[:min(size, uint64(len(content)))]
		}
	}
	return nil
}

// instructionAt decodes the one at an address, which is loaded at pc.
func (f *File) instructionAt(address, pc uint64) instruction {
	const longest = 15
	i := decodeOne(f.Bytes(address, longest), pc)
	i.address = pc
	return i
}

// After returns the address of the instruction that follows one.
func (f *File) After(address uint64) uint64 {
	return f.instructionAt(address, address).end()
}

// initial returns what some of the file's own memory starts with, if it is that.
func (f *File) initial(address uint64, size int) (data []byte, isWritable, found bool) {
	for _, prog := range f.elf.Progs {
		if offset := address - prog.Vaddr; prog.Type == elf.PT_LOAD && prog.Vaddr <= address && offset < prog.Memsz {
			data = make([]byte, size)
			_, _ = prog.ReadAt(data, int64(offset)) // Past its end, it is zero.
			return data, prog.Flags&elf.PF_W != 0, true
		}
	}
	return nil, false, false
}

// RulesAt returns how to find the caller of the code at an address, or nil.
func (f *File) RulesAt(address uint64) *frame.FrameContext {
	return unlessMalformed(func() (*frame.FrameContext, error) {
		entry, err := f.frames().FDEForPC(address)
		if err != nil {
			return nil, err
		}
		return entry.EstablishFrame(address)
	})
}
