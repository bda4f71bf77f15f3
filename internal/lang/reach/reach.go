// Package reach owns the reading of source in any language that has a parser. It follows aliases, constants and a
// package's own calls, and says what each file can do, with what, and behind which conditions. It is pure.
package reach

import (
	"path"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

// File is one of a version's files in one language.
type File struct {
	Path string
	Tree *syntax.Node
	// Program says that it is started, and not loaded. Aside says that it is a test or an example.
	Program, Aside bool
	// Builds says that a manifest names it as a build script.
	Builds bool
}

// Result is what a version's files can do.
type Result struct {
	// Acts holds those that are grave, and those on a file that a caller or a request names.
	// The call of one of the package's own functions is listed only where it adds something.
	Acts []Act
	// Near holds, for each function that has several, its grave acts and those of the functions that it calls.
	Near [][]Act
	// Used holds the files that are aside, and that one which is not imports or calls.
	Used     map[string]bool
	Routines []Routine
}

// Parse makes a tree of code that a file evaluates. It returns nil if it cannot.
type Parse func(code string) *syntax.Node

// program is the reading of one version.
type program struct {
	*Library
	parse Parse
	// globals holds what other files can name, by its last name, and modules the files that are aside by theirs.
	globals   map[string][]global
	modules   map[string][]*file
	functions map[*syntax.Node]*function
	evaluated map[string]*syntax.Node
	used      map[string]bool
	// round counts the walks over all files, and nesting the functions that are being walked for their callers.
	round, nesting int
	evaluations    int
}

type file struct {
	File
	// owners holds the names by which others may know it: its own and its folder's.
	owners []string
	folder string
	top    *function
	// all holds its functions, in order. fields holds the members of its classes and objects.
	all    []*function
	fields map[string]*variable
	// wildcards holds the modules whose every name it has brought in.
	wildcards []string
}

// rounds is two, since a file may use what comes later.
const rounds = 2

// Read reads the files of one version together.
func Read(library *Library, files []File, parse Parse) Result {
	p := &program{
		Library: library, parse: parse, globals: map[string][]global{}, modules: map[string][]*file{},
		functions: map[*syntax.Node]*function{}, evaluated: map[string]*syntax.Node{}, used: map[string]bool{},
	}
	all := make([]*file, len(files))
	for i, given := range files {
		all[i] = p.add(given)
	}
	for p.round = 1; p.round <= rounds; p.round++ {
		p.evaluations = 0
		for _, f := range all {
			for walked := 0; walked != len(f.all); walked++ { // Walking one finds more.
				p.walk(f.all[walked])
			}
		}
	}
	result := Result{Used: p.used}
	for _, f := range all {
		for _, fn := range f.all {
			result.add(fn)
		}
	}
	return result
}

func (p *program) add(given File) *file {
	stem, _, _ := strings.Cut(path.Base(given.Path), ".")
	folder := path.Base(path.Dir(given.Path))
	f := &file{File: given, owners: []string{stem, folder}, folder: path.Dir(given.Path), fields: map[string]*variable{}}
	if slices.Contains([]string{"__init__", "index", "mod"}, stem) {
		f.owners = []string{folder}
	}
	f.top = &function{file: f, body: given.Tree, variables: map[string]*variable{}, entry: capability.OnLoad}
	if given.Program || stem == "__main__" {
		f.top.entry = capability.OnStart
	}
	f.all = []*function{f.top}
	if f.Aside {
		name := f.owners[0]
		if path.Ext(f.Path) == ".go" && !strings.HasSuffix(stem, "_test") { // Its folder is imported whole.
			name = folder
		}
		p.modules[name] = append(p.modules[name], f)
	}
	return f
}

// nearness is how many of the package's own calls an act may be away, and still belong to one action with another.
const nearness = 2

func (r *Result) add(fn *function) {
	if routine, isCallable := fn.routine(); isCallable {
		r.Routines = append(r.Routines, routine)
	}
	var near []Act
	for _, a := range fn.acts {
		act := a.published()
		if act.Capability.IsGrave() && len(a.Path) <= nearness+1 {
			near = append(near, act)
		}
		if !a.relayed && (act.Capability.IsGrave() || act.Waits != nil) {
			r.Acts = append(r.Acts, act)
		}
	}
	if len(near) > 1 {
		r.Near = append(r.Near, near)
	}
}
