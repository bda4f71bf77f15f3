package reach

import (
	"path"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

// function is one of the package's own, or a file's top level. It keeps what a walk has learnt for its callers.
type function struct {
	file        *file
	name, class string
	parameters  []*syntax.Node
	body        *syntax.Node
	entry       capability.Entry
	// pinned, if set, is the line that evaluates the text which defines it.
	pinned      int
	first, last int

	outer     *function
	variables map[string]*variable

	round    int
	acts     []*act
	returned *value
	branches []Branch
	kept     []kept
}

// kept says that a field is given some of a function's parameters.
type kept struct {
	field      *variable
	parameters uint32
}

// nameless stands for the name of one that has none.
const nameless = "a function"

type variable struct {
	value
	// branch is the one in which it was last assigned.
	branch *syntax.Node
}

// global is a function or a variable that another file can name.
type global struct {
	*variable
	file  *file
	class string
}

// maxNamesakes is how many globals of one name are told apart.
const maxNamesakes = 64

// assign keeps all that the variable may have been, since the branches and the order of calls are not followed.
// Only its text is replaced, by an assignment in the same branch.
func (v *variable) assign(with value, branch *syntax.Node) {
	merged := v.or(with)
	if v.branch == nil || v.branch == branch {
		merged.text, merged.isKnown, merged.isNumber, merged.items = with.text, with.isKnown, with.isNumber, with.items
		merged.ifTrue, merged.ifFalse = with.ifTrue, with.ifFalse
	}
	v.value, v.branch = merged, branch
}

// outside is a value as another function sees it, to which these parameters mean nothing.
func (v value) outside() value {
	if v.parameters != 0 {
		v.parameters, v.text = 0, filled(v.text, nil)
	}
	v.begun = nil
	return v
}

func (w *walker) lookUpName(name string) value {
	first, rest, isQualified := strings.Cut(name, ".")
	if name == "self" {
		return value{objects: []string{"self"}}
	}
	v, bound := w.variable(first)
	if !bound {
		return w.foreign(w.plain(name))
	}
	for member := range strings.SplitSeq(rest, ".") {
		if isQualified {
			v = w.member(v, member)
		}
	}
	return v
}

func (w *walker) variable(name string) (value, bool) {
	if v := w.variables[name]; v != nil {
		return v.value, true
	}
	for fn := w.outer; fn != nil; fn = fn.outer {
		if v := fn.variables[name]; v != nil {
			return v.outside(), true
		}
	}
	return value{}, false
}

// foreign returns a name that the file does not bind: the language's, a library's, or one of another file of the package.
func (w *walker) foreign(name string) value {
	v := value{names: []string{name}}
	m, _ := w.lookUp(v.names)
	if m != (meaning{}) && (m.finds != "method" || w.file.fields[name] == nil) { // A class may have a send of its own.
		return m.gave(v)
	}
	for _, module := range w.file.wildcards {
		if m, by := w.lookUp([]string{w.qualify(module, name)}); by != "" && w.methods[name] == (meaning{}) {
			return m.gave(value{names: []string{by}})
		}
	}
	parent, last := split(name)
	if field := w.file.fields[last]; field != nil && parent == "" {
		return field.outside()
	}
	_, owner := split(parent)
	return w.withGlobals(v, last, func(g global) bool {
		return parent == "" && g.class == "" || g.class == owner && owner != "" || slices.Contains(g.file.owners, owner)
	})
}

// withGlobals adds to a value the globals of a name that fit, if few do.
func (w *walker) withGlobals(v value, name string, fits func(global) bool) value {
	const few = 3
	var found []global
	for _, g := range w.globals[name] {
		if fits(g) && (!g.file.Aside || w.file.Aside || w.used[g.file.Path]) {
			found = append(found, g)
		}
	}
	isElsewhere := func(g global) bool { return g.file.folder != w.file.folder }
	if beside := slices.DeleteFunc(slices.Clone(found), isElsewhere); len(beside) > 0 {
		found = beside
	}
	if len(found) > few {
		return v
	}
	for i, g := range found {
		if i == 0 {
			v = g.outside().withNames(v)
		} else {
			v = v.or(g.outside())
		}
	}
	return v
}

func (v value) withNames(other value) value {
	v.draw(other)
	if v.functions == nil && v.names == nil {
		v.names, v.result = other.names, other.result
	}
	return v
}

func (w *walker) bind(name string, with value) {
	v := w.variables[name]
	if v == nil {
		v = &variable{}
		w.variables[name] = v
		if _, by := w.lookUp([]string{name}); by != "" && w.branch != w.body {
			v.names = []string{name} // The branch need not be taken.
		}
		if w.outer == nil {
			w.publish(name, v)
		}
	}
	v.assign(with, w.branch)
	// It may be the outer one that is meant. Short names are too often both.
	for fn := w.outer; fn != nil && len(name) > 2 && !w.isParameter(name); fn = fn.outer {
		if outer := fn.variables[name]; outer != nil {
			outer.assign(with.outside(), w.branch)
			return
		}
	}
}

func (w *walker) isParameter(name string) bool {
	return slices.ContainsFunc(w.parameters, func(p *syntax.Node) bool { return p != nil && p.Text == name })
}

// bindField is for a member of any object or class of the file. They are not told apart.
func (w *walker) bindField(name string, with value) {
	v := w.file.fields[name]
	if v == nil {
		v = &variable{}
		w.file.fields[name] = v
		w.publish(name, v)
	} else if w.class != "" {
		w.publish(name, v)
	}
	v.assign(with.outside(), w.branch)
	if with.parameters != 0 && len(w.kept) < maxHoles {
		w.kept = append(w.kept, kept{v, with.parameters})
	}
}

func (w *walker) publish(name string, v *variable) {
	g := global{variable: v, file: w.file, class: w.class}
	if known := w.globals[name]; len(known) < maxNamesakes && !slices.Contains(known, g) {
		w.globals[name] = append(known, g)
	}
}

func (w *walker) isProduct() bool {
	return !w.file.Aside || w.used[w.file.Path]
}

// module returns what an import or a call of require gives.
func (w *walker) module(name string) value {
	name = strings.TrimPrefix(name, "node:")
	if _, by := w.lookUp([]string{name}); by == "" && strings.Contains(name, "/") {
		for _, suffix := range []string{".js", ".cjs", ".mjs", ".rb", ".pm", ".pl", ".php"} {
			name = strings.TrimSuffix(name, suffix)
		}
		name = strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(name, "../", "/"), "./", "/"), "/", ".")
	}
	parent, last := split(name)
	_, owner := split(parent)
	for _, f := range slices.Concat(w.modules[last], w.modules[owner]) {
		// A test may only share its name with another's module. So it must be named with its folder, or from beside it.
		isNamed := strings.HasPrefix(name, ".") && f.folder == w.file.folder || strings.Contains("."+name+".", "."+path.Base(f.folder)+".") && parent != ""
		if f.Aside && isNamed && w.isProduct() {
			w.used[f.Path] = true
		}
	}
	if strings.HasPrefix(name, ".") && parent == "" {
		return w.withGlobals(value{names: []string{name}}, last, func(g global) bool { return slices.Contains(g.file.owners, last) || g.class == "" })
	}
	if parent == "" {
		m, _ := w.lookUp([]string{name})
		return m.gave(value{names: []string{name}})
	}
	return w.foreign(w.plain(name))
}
