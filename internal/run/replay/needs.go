package replay

import (
	"bytes"
	"debug/elf"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/run/sandbox"
)

// Use asks which of a package's machine code a program needs.
type Use struct {
	// Shipped is the folder that holds the package's files, and Binaries names the ELF files below it.
	Shipped  string
	Binaries []string
	// Args starts the program in the jail. With none, all is needed.
	Args []string
}

// Needs answers with the paths of programs, shared libraries and static ones.
var Needs = sandbox.Jailed("needs", func(u Use) ([]string, error) { return u.needs(), nil })

// public matches the folders whose files are started or loaded by a name that stands in their user.
// What is elsewhere, as plug-ins and helpers are, may be found by any means.
var public = regexp.MustCompile(`^/(usr|opt/trimmed)/(s?bin|games|lib(x?32|64)?|lib/[^/]+-linux-[^/]+)$`)

func (u Use) needs() []string {
	all := slices.Concat(u.Binaries, u.staticLibraries(func([]byte) bool { return true }))
	if len(u.Args) == 0 {
		return all
	}
	started, _ := filepath.EvalSymlinks(u.Args[0])
	program, _ := os.ReadFile(started)
	needed := u.staticLibraries(isLinkedInto(program))
	var others []string
	unnamed := map[string][]string{}
	for _, name := range u.Binaries {
		switch {
		case name == started:
			needed = append(needed, name)
		case public.MatchString(path.Dir(name)):
			unnamed[name] = u.namesOf(name)
		default:
			others = append(others, name)
		}
	}
	takeNamed := func(text []byte) {
		for name, names := range unnamed {
			if slices.ContainsFunc(names, func(word string) bool { return mentions(text, word) }) {
				needed = append(needed, name)
				delete(unnamed, name)
			}
		}
	}
	takeNamed(program)
	takeNamed([]byte(strings.Join(u.Args, " ")))
	if len(needed) == 0 && !slices.Contains(others, started) {
		return all // It gets to the package by a way that does not show.
	}
	needed = append(needed, others...)
	for i := 0; i < len(needed) && len(unnamed) > 0; i++ {
		takeNamed(u.read(needed[i]))
	}
	slices.Sort(needed)
	return needed
}

// read returns nothing of a file that cannot be read, which then names no other.
func (u Use) read(name string) []byte {
	data, _ := os.ReadFile(path.Join(u.Shipped, name))
	return data
}

// namesOf returns the words by which a user can ask for a file.
func (u Use) namesOf(name string) (names []string) {
	if f := parse(u.read(name)); f != nil {
		names, _ = f.DynString(elf.DT_SONAME)
	}
	if stem, _, isLibrary := strings.Cut(path.Base(name), ".so"); isLibrary {
		return append(names, stem+".so")
	}
	return append(names, path.Base(name))
}

// mentions looks for a word that is no part of a longer one.
func mentions(text []byte, word string) bool {
	joins := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	for at := 0; at < len(text); at++ {
		next := bytes.Index(text[at:], []byte(word))
		if next < 0 {
			break
		}
		if at += next; !joins(at-1) && !joins(at+len(word)) {
			return true
		}
	}
	return false
}

func (u Use) staticLibraries(wanted func(object []byte) bool) (names []string) {
	_ = filepath.WalkDir(u.Shipped, func(name string, entry fs.DirEntry, err error) error {
		if name = strings.TrimPrefix(name, u.Shipped); err == nil && entry.Type().IsRegular() && path.Ext(name) == ".a" {
			if objects, _ := objectsOf(u.read(name)); slices.ContainsFunc(objects, wanted) {
				names = append(names, name)
			}
		}
		return nil
	})
	return names
}

// isLinkedInto returns a test of whether a program has a function of an object's.
func isLinkedInto(program []byte) func(object []byte) bool {
	own := map[string]bool{}
	isOwn := func(s elf.Symbol) bool { return s.Section != elf.SHN_UNDEF && elf.ST_TYPE(s.Info) == elf.STT_FUNC }
	if f := parse(program); f != nil {
		symbols, _ := f.Symbols()
		for _, s := range symbols {
			own[s.Name] = own[s.Name] || isOwn(s)
		}
	}
	return func(object []byte) bool {
		f := parse(object)
		return f != nil && len(sharedNames(f, func(s elf.Symbol) bool { return isOwn(s) && own[s.Name] })) > 0
	}
}
