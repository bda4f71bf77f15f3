package screen

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// Role says how a file's code comes to run.
type Role string

const (
	// Program is started, as a script is.
	Program Role = "program"
	// Library runs in others' processes: a library, a plugin, a module.
	Library Role = "library"
	// KernelModule runs in the kernel.
	KernelModule Role = "kernel module"
)

// File is a shipped file that has been read, in any language.
type File struct {
	// Package is the binary package, and Path the file's absolute path once it is installed.
	Package      string `json:"package"`
	Architecture string `json:"architecture"`
	Path         string `json:"path"`
	Language     string `json:"language"`
	Role         Role   `json:"role"`
	// Size counts the bytes of code.
	Size int `json:"size"`
	// Texts holds the checksums of the strings in machine code, sorted.
	Texts []uint32 `json:"-"`
	// Uses are those of its own code, and Borrowed those that it reaches by calling another file of the source.
	Uses     []capability.Use `json:"uses,omitempty"`
	Borrowed []capability.Use `json:"borrowed,omitempty"`
	// Exports has each name that others can call, with the grave capabilities that it reaches. It may be nil.
	Exports map[string][]capability.Capability `json:"exports,omitempty"`
}

var (
	// decoration is what a file's name has behind its stem: a suffix, an ABI's tag, the version and hash of a Haskell library.
	decoration = regexp.MustCompile(`\.(so|a|o|ko|cmxs|cpython|abi3)\b.*|-[\d.]+-\w{20,}.*|-[0-9a-f]{16}\b.*`)
	version    = regexp.MustCompile(`[-_.]?\d+`)
)

// name is what stays the same when a file moves to another folder or package, or gets another version.
func (f *File) name() string {
	return strings.ToLower(version.ReplaceAllString(decoration.ReplaceAllString(path.Base(f.Path), ""), ""))
}

func (f *File) hasRuntime() bool {
	return slices.Contains([]string{"go", "rust", "haskell", "ocaml"}, f.Language)
}

func (f *File) isProgram() bool {
	return f.Role == Program
}

// release is the files of one version, for one architecture.
type release []*File

func (r release) where(passes func(*File) bool) release {
	return slices.DeleteFunc(slices.Clone(r), func(f *File) bool { return !passes(f) })
}

// predecessors returns, for each file of NEW, those of OLD that it continues: by its name, or else by its exports.
func predecessors(older, newer release) map[*File]release {
	type identity struct {
		name      string
		isProgram bool
	}
	named, exporting := map[identity]release{}, map[string]*File{}
	for _, f := range older {
		id := identity{f.name(), f.isProgram()}
		named[id] = append(named[id], f)
		for export := range f.Exports {
			exporting[export] = f
		}
	}
	found := map[*File]release{}
	for _, f := range newer {
		found[f] = named[identity{f.name(), f.isProgram()}]
		if len(found[f]) > 0 || f.isProgram() {
			continue
		}
		shared := map[*File]int{}
		for export := range f.Exports {
			shared[exporting[export]]++
		}
		found[f] = older.where(func(old *File) bool { return !old.isProgram() && 2*shared[old] > len(old.Exports) })
	}
	return found
}

// tally is what some files can do.
type tally struct {
	reached, onLoad map[capability.Capability]bool
	places          map[place]bool
	// harmless holds the calls that are made with arguments which give nothing grave.
	harmless map[string]bool
}

// place is a call in a function. Where functions have no names, few stay the same.
type place struct{ function, via, subject string }

func placeOf(u capability.Use) place {
	if len(u.Path) > 1 { // The last may be a wrapper that many call.
		return place{strings.Join(u.Path[len(u.Path)-2:], " "), u.Via, u.Subject}
	}
	return place{u.Function(), u.Via, u.Subject}
}

func (r release) tally() tally {
	t := tally{
		places: map[place]bool{}, harmless: map[string]bool{},
		reached: map[capability.Capability]bool{}, onLoad: map[capability.Capability]bool{},
	}
	for _, f := range r {
		for _, u := range f.Uses {
			t.harmless[u.Via] = t.harmless[u.Via] || !u.Capability.IsGrave()
		}
		for _, u := range slices.Concat(f.Uses, f.Borrowed) {
			t.reached[u.Capability], t.places[placeOf(u)] = true, true
			t.onLoad[u.Capability] = t.onLoad[u.Capability] || u.Entry == capability.OnLoad
		}
	}
	return t
}
