package replay

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/run/objfile"
)

// thinMagic begins a static library that only names its members.
const thinMagic = "!<thin>\n"

// parse returns nil for what is no ELF file.
func parse(data []byte) *elf.File {
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return nil
	}
	f, _ := elf.NewFile(bytes.NewReader(data))
	return f
}

// fingerprint names an ELF file by its code, its data and the names that it shares with others.
// strip and chrpath change none of those. It is empty if they do not tell the file from another.
func fingerprint(data []byte) digest.Digest {
	f := parse(data)
	if f == nil || len(f.Sections) == 0 {
		return ""
	}
	hash, room := sha256.New(), uint64(len(data))
	for _, s := range f.Sections {
		if s.Type != elf.SHT_PROGBITS || s.Flags&elf.SHF_ALLOC == 0 || s.FileSize == 0 {
			continue
		}
		if s.FileSize > room || s.Offset > uint64(len(data))-s.FileSize {
			return "" // The sections overlap, or lie outside the file.
		}
		room -= s.FileSize
		fmt.Fprintln(hash, s.Name, s.FileSize)
		hash.Write(data[s.Offset:][:s.FileSize])
	}
	names := sharedNames(f, func(elf.Symbol) bool { return true })
	if slices.Contains(names, "__gnu_lto_slim") {
		return "" // Its code is not compiled yet.
	}
	soname, _ := f.DynString(elf.DT_SONAME)
	fmt.Fprintln(hash, f.Type, soname, names)
	return digest.Sum(hash)
}

// sharedNames returns, in order, some of the symbols by which a file is linked with others.
func sharedNames(f *elf.File, wanted func(elf.Symbol) bool) (names []string) {
	read := f.DynamicSymbols
	if f.Type == elf.ET_REL {
		read = f.Symbols
	}
	symbols, _ := read()
	for _, s := range symbols {
		if elf.ST_BIND(s.Info) != elf.STB_LOCAL && wanted(s) {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return names
}

// isCompiled reports whether an object or some assembly came from a compiler. A shared library does not count,
// since a link takes no code from it.
func isCompiled(data []byte) bool {
	has := func(mark string) bool { return bytes.Contains(data, []byte(mark)) }
	if f := parse(data); f != nil {
		return f.Type == elf.ET_REL && (has("GCC: (") || has("GNU C") || has("clang version"))
	}
	return has("\n\t.ident\t\"") || bytes.HasPrefix(data, []byte("BC\xc0\xde"))
}

// objectsOf returns the members of a static library, less its tables. It reports false for any other file.
func objectsOf(data []byte) (objects [][]byte, is bool) {
	members, whole := objfile.Members(data)
	for _, m := range members {
		if m.Name != "/" && m.Name != "//" && m.Name != "/SYM64/" {
			objects = append(objects, m.Data)
		}
	}
	return objects, whole
}

// thinNames returns the paths of a thin library's members. Only its tables have their content after their headers.
func thinNames(data []byte) (names []string) {
	tables, _ := objfile.Members(slices.Concat([]byte(objfile.ArchiveMagic), data[len(thinMagic):]))
	if i := slices.IndexFunc(tables, func(m objfile.Member) bool { return m.Name == "//" }); i >= 0 {
		for line := range strings.Lines(string(tables[i].Data)) {
			if name, is := strings.CutSuffix(line, "/\n"); is {
				names = append(names, name)
			}
		}
	}
	return names
}
