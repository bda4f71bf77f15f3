package buildlog

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"runtime"
	"slices"
	"strings"

	"lilygate/internal/run/objfile"
)

// Piece is the machine code of one object, library or program.
type Piece struct {
	// Digest stays the same when the file is stripped, or put in an archive.
	Digest [sha256.Size]byte
	// Code and Data count the bytes that can be run, and the others.
	Code, Data int64
}

var native = map[string][]elf.Machine{
	"amd64": {elf.EM_X86_64, elf.EM_386},
	"arm64": {elf.EM_AARCH64, elf.EM_ARM},
}[runtime.GOARCH]

// These begin what a compiler or a linker makes machine code of later.
const (
	bitcodeMagic      = "BC\xc0\xde"
	goMagic           = "go object "
	rustMetadataMagic = "rust\x00\x00\x00"
)

// pieces returns nothing for another processor's code, which is mere data here.
func pieces(data []byte) (all []Piece) {
	members, _ := objfile.Members(data)
	for _, m := range members {
		all = append(all, piecesOfObject(m.Data)...)
	}
	return append(all, piecesOfObject(data)...)
}

func piecesOfObject(data []byte) (all []Piece) {
	switch {
	case bytes.HasPrefix(data, []byte(bitcodeMagic)), bytes.HasPrefix(data, []byte(rustMetadataMagic)):
		return []Piece{pieceOf([][]byte{data}, nil)}
	case bytes.HasPrefix(data, []byte(goMagic)):
		return []Piece{pieceOf([][]byte{withoutBuildID(data)}, nil)}
	case !bytes.HasPrefix(data, []byte(elf.ELFMAG)):
		return nil
	}
	// The linker may take what debug/elf does not, so a file that cannot be read is code throughout.
	defer func() {
		if recover() != nil {
			all = []Piece{pieceOf([][]byte{data}, nil)}
		}
	}()
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil || len(file.Sections) == 0 {
		return []Piece{pieceOf([][]byte{data}, nil)}
	} else if !slices.Contains(native, file.Machine) {
		return nil
	}
	code, rest, lto := sections(file, slices.Clip(data))
	// Stripping takes the intermediate code away, so that is a piece of its own.
	for _, p := range []Piece{pieceOf(code, rest), pieceOf(lto, nil)} {
		if p.Code+p.Data > 0 {
			all = append(all, p)
		}
	}
	return all
}

// withoutBuildID leaves out the head of a Go object, in which the go command rewrites that line.
func withoutBuildID(object []byte) []byte {
	_, rest, _ := bytes.Cut(object, []byte("\n"))
	if bytes.HasPrefix(rest, []byte("build id ")) {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return rest
}

// sections panics if one lies outside the file, or if they overlap so far that digesting them would take long.
func sections(file *elf.File, data []byte) (code, rest, lto [][]byte) {
	loaded := []elf.SectionType{elf.SHT_PROGBITS, elf.SHT_INIT_ARRAY, elf.SHT_FINI_ARRAY, elf.SHT_PREINIT_ARRAY}
	var total uint64
	for _, s := range file.Sections {
		list := &rest
		switch {
		case strings.HasPrefix(s.Name, ".gnu.lto_") || s.Name == ".llvm.lto" || s.Name == ".rmeta":
			list = &lto
		case s.Flags&elf.SHF_ALLOC == 0 || s.Type == elf.SHT_NOBITS:
			continue
		case s.Flags&elf.SHF_EXECINSTR != 0:
			list = &code
		case !slices.Contains(loaded, s.Type) || s.Name == ".interp":
			continue
		}
		*list = append(*list, data[s.Offset:s.Offset+s.FileSize])
		total += s.FileSize
		if total > uint64(len(data)) {
			panic("the sections overlap")
		}
	}
	return code, rest, lto
}

func pieceOf(code, rest [][]byte) (p Piece) {
	hash := sha256.New()
	for _, part := range code {
		hash.Write(part)
		p.Code += int64(len(part))
	}
	for _, part := range rest {
		hash.Write(part)
		p.Data += int64(len(part))
	}
	hash.Sum(p.Digest[:0])
	return p
}

// Sizes adds up a file's pieces.
func (c *Content) Sizes() (code, data int64) {
	for _, p := range c.Pieces {
		code, data = code+p.Code, data+p.Data
	}
	return code, data
}
