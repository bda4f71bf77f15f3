package reach

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

// maxNesting is how many functions may be walked at once, each for its caller. Past that, one is walked in its turn.
const maxNesting = 64

// walker goes through one function.
type walker struct {
	*program
	*function
	class  string
	entry  capability.Entry
	pinned int
	// branch is the block that it is in, and waits holds what it takes to get there.
	branch *syntax.Node
	waits  []Wait
	turns  []Turn
	// result is where what the innermost function returns is gathered.
	result **value
	// evaluating holds the texts of code that it is in, and finding counts the calls by name.
	evaluating []string
	finding    int
}

func (p *program) walk(fn *function) {
	if fn.round == p.round || p.nesting == maxNesting {
		return
	}
	p.nesting++
	defer func() { p.nesting-- }()
	fn.round, fn.acts, fn.returned, fn.kept = p.round, nil, nil, nil
	w := &walker{program: p, function: fn, class: fn.class, entry: fn.entry, pinned: fn.pinned, branch: fn.body, result: &fn.returned}
	for i, parameter := range fn.parameters {
		if parameter != nil {
			i = min(i, maxHoles-1)
			fn.variables[parameter.Text] = &variable{value: value{text: string(firstHole + rune(i)), parameters: 1 << i}, branch: fn.body}
		}
	}
	w.eval(fn.body)
}

func (w *walker) line(n *syntax.Node) int {
	return cmp.Or(w.pinned, n.Line)
}

func (w *walker) eval(n *syntax.Node) value {
	if n == nil {
		return value{}
	}
	switch n.Kind {
	case syntax.Name:
		return w.name(n)
	case syntax.Text, syntax.Number:
		return literal(n)
	case syntax.Join:
		return w.join(n)
	case syntax.List:
		return w.list(n)
	case syntax.Pair:
		return w.pair(n)
	case syntax.Member:
		return w.member(w.eval(n.Kid(0)), n.Text)
	case syntax.Index:
		return w.index(n)
	case syntax.Call:
		return w.call(n)
	case syntax.Operator:
		return w.operator(n)
	case syntax.Assign:
		return w.assignment(n)
	case syntax.Import:
		w.bringIn(n)
	case syntax.Function:
		return w.define(n, n.Text)
	case syntax.Class:
		w.defineClass(n)
	case syntax.If:
		v, _ := w.choose(n)
		return v
	case syntax.Return:
		w.leaveWith(w.eval(n.Kid(0)), n.Kid(0))
	default:
		return w.block(n)
	}
	return value{}
}

func (w *walker) each(nodes []*syntax.Node) []value {
	values := make([]value, len(nodes))
	for i, n := range nodes {
		values[i] = w.eval(n)
	}
	return values
}

// block guards its rest by each condition that may leave it.
func (w *walker) block(n *syntax.Node) (v value) {
	around, turns, first := w.waits, w.turns, true
	for _, kid := range n.Kids {
		var one value
		if kid != nil && kid.Kind == syntax.If {
			var rest Branch
			if one, rest = w.choose(kid); rest.Turns != nil || rest.Waits != nil {
				w.waits, w.turns = union(rest.Waits, w.waits), rest.Turns
			}
		} else {
			one = w.eval(kid)
		}
		if first {
			v, first = one, false
		} else {
			v = v.or(one)
		}
	}
	w.waits, w.turns = around, turns
	if len(n.Kids) > 1 {
		v.text = ""
	}
	return v
}

// choose also returns what it takes to get past an If, where one way leaves.
func (w *walker) choose(n *syntax.Node) (v value, rest Branch) {
	test := w.condition(n.Kid(0))
	branch, around, turns, entry := w.branch, w.waits, w.turns, w.entry
	for i, waits := range [][]Wait{test.ifTrue, test.ifFalse} {
		w.branch, w.waits, w.turns, w.entry = n.Kid(i+1), union(waits, around), turns, entry
		if i == 0 && entry == capability.OnLoad && w.asksIfMain(n.Kid(0)) {
			w.entry, w.waits = capability.OnStart, around
		} else {
			w.turns = w.turn(n, i == 0, waits)
		}
		if one := w.eval(w.branch); i == 0 {
			v = one
		} else {
			v = v.or(one)
		}
		if leaves(n.Kid(2 - i)) {
			rest = Branch{Turns: w.turns, Waits: waits}
		}
	}
	w.branch, w.waits, w.turns, w.entry = branch, around, turns, entry
	return v, rest
}

func leaves(n *syntax.Node) bool {
	if n.Kind == syntax.Block && len(n.Kids) > 0 {
		return leaves(n.Kid(len(n.Kids) - 1))
	}
	return n.Kind == syntax.Return || n.Kind == syntax.Leave
}

func (w *walker) asksIfMain(n *syntax.Node) bool {
	isMain := func(kid *syntax.Node) bool {
		return kid != nil && (w.lists("main", kid.Text) || w.lists("main", kid.Kid(0).Text+"."+kid.Text))
	}
	return n.Kind == syntax.Operator && n.Text == "==" && slices.ContainsFunc(n.Kids, isMain)
}

func (w *walker) leaveWith(v value, n *syntax.Node) {
	if v = w.flag(v, n); v.ifTrue != nil && capability.ChecksAccess(w.function.name) {
		w.act(n, capability.Privilege, LetsIn, value{}).Waits = v.ifTrue
	}
	if *w.result != nil {
		v = (*w.result).or(v)
	}
	*w.result = &v
}

func (w *walker) assignment(n *syntax.Node) value {
	target, source := n.Kid(0), n.Kid(1)
	var v value
	if source.Kind == syntax.Function && source.Text == "" {
		v = w.declare(source, cmp.Or(target.Text, nameless))
	} else {
		v = w.flag(w.eval(source), source)
	}
	if hasFallback(source) {
		v.field, v.ifTrue = "", nil
	}
	w.store(target, v)
	return v
}

// hasFallback reports a choice such as that of a variable, or else what a search finds. It is set without the variable too.
func hasFallback(n *syntax.Node) bool {
	isLiteral := func(kid *syntax.Node) bool { return kid.Kind == syntax.Text && kid.Text != "" }
	if n.Kind != syntax.Operator || n.Text != "or" || len(n.Kids) < 2 {
		return false
	}
	last := n.Kid(len(n.Kids) - 1)
	return isLiteral(last) || last.Kind == syntax.Call && searches.MatchString(last.Kid(0).Text) || hasFallback(last)
}

var searches = regexp.MustCompile(`(?i)(^|[._])(which|find|search|detect|guess|locate|default)`)

func (w *walker) store(target *syntax.Node, v value) {
	switch target.Kind {
	case syntax.Name:
		if parent, last := split(target.Text); parent != "" {
			w.bindField(last, v)
		} else if target.Text != "self" {
			w.bind(target.Text, v)
		}
	case syntax.Member:
		w.storeIn(target.Kid(0), v)
		if target.Text == "exports" {
			w.bindField(w.file.owners[0], v)
		}
		if isSelf := target.Kid(0).Text == "self"; isSelf || v.functions != nil || v.names != nil && !v.result || target.Kid(0).Text == "exports" {
			w.bindField(target.Text, v)
		}
	case syntax.Index:
		w.eval(target.Kid(1))
		w.storeIn(target.Kid(0), v)
	case syntax.List, syntax.Block, syntax.Pair:
		for i := range target.Kids {
			switch {
			case len(v.items) == len(target.Kids):
				w.store(target.Kid(i), v.items[i])
			case i == 0: // As in Go, whose last is an error.
				w.store(target.Kid(i), v)
			default:
				w.store(target.Kid(i), v.derived())
			}
		}
	default:
		w.eval(target)
	}
}

// storeIn lets a container hold what is put in it.
func (w *walker) storeIn(container *syntax.Node, v value) {
	w.eval(container)
	if held := w.variables[container.Text]; held != nil && container.Kind == syntax.Name && (held.names == nil || held.result) {
		held.draw(v)
		if v.names != nil && !v.result || v.functions != nil {
			held.items = append(slices.Clip(held.items[:min(len(held.items), maxAliases)]), v)
		}
	}
}

func (w *walker) bringIn(n *syntax.Node) {
	v := w.module(n.Text)
	if len(n.Kids) == 0 {
		w.file.wildcards = union(w.file.wildcards, []string{n.Text})
		return
	}
	w.bind(n.Kid(0).Text, v)
}

// define binds a function to its name.
func (w *walker) define(n *syntax.Node, name string) value {
	v := w.declare(n, cmp.Or(name, nameless))
	switch _, last := split(name); {
	case name == "":
	case w.class != "" && w.class != w.function.class:
		w.bindField(last, v)
		if w.lists("constructor", last) {
			w.bindField("new "+w.class, v)
		}
	default:
		w.bind(last, v)
	}
	return v
}

// declare leaves a function to be walked in its turn, or when it is first called.
func (w *walker) declare(n *syntax.Node, name string) value {
	fn := w.functions[n]
	if fn == nil {
		fn = &function{
			file: w.file, name: name, class: w.class, parameters: n.Kid(0).Kids, body: n.Kid(1), pinned: w.pinned, first: n.Line, last: n.End,
			entry: capability.OnCall, outer: w.function, variables: map[string]*variable{},
		}
		builds := w.file.Builds || w.lists("build", path.Base(w.file.Path))
		if w.class == "" && w.lists("load", name) || w.class != "" && w.lists("load", "."+name) || builds && name == "main" {
			fn.entry = capability.OnLoad
		}
		w.functions[n], w.file.all = fn, append(w.file.all, fn)
	}
	return value{functions: []*function{fn}}
}

func (w *walker) defineClass(n *syntax.Node) {
	bases := w.eval(n.Kid(0))
	around := w.class
	_, name := split(n.Text)
	w.class = name
	w.eval(n.Kid(1))
	w.class = around
	class := value{objects: []string{name}}
	for _, base := range bases.items {
		if m, by := w.lookUp(base.names); m.does != "" || by == "" && base.objects == nil {
			class.names = union(class.names, base.names)
		}
	}
	if constructor := w.file.fields["new "+name]; constructor != nil {
		class.functions = constructor.functions
	}
	// A class may be one of the language's, opened again.
	if class.names = union(class.names, []string{n.Text}); name == n.Text {
		w.bind(name, class)
	} else {
		w.publish(name, &variable{value: class})
	}
}

// inline walks a function without a name where it is written, since whoever is given it will call it.
func (w *walker) inline(n *syntax.Node, arguments []value, rest value, entry capability.Entry) value {
	shadowed := map[string]*variable{}
	for i := range n.Kid(0).Kids {
		name, v := n.Kid(0).Kid(i).Text, rest
		if i < len(arguments) {
			v = arguments[i]
		}
		if _, twice := shadowed[name]; !twice {
			shadowed[name] = w.variables[name]
		}
		w.variables[name] = &variable{value: v, branch: w.branch}
	}
	var returned *value
	aroundResult, aroundEntry := w.result, w.entry
	w.result, w.entry = &returned, entry
	w.eval(n.Kid(1))
	w.result, w.entry = aroundResult, aroundEntry
	for name, v := range shadowed {
		if v != nil { // Any other stays, for the functions that were defined in it.
			w.variables[name] = v
		}
	}
	return *cmp.Or(returned, &value{})
}
