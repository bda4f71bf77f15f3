package shell

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"lilygate/internal/model/capability"
)

// function is one definition. A name may have several, in different branches.
type function struct {
	name string
	body *syntax.Stmt
	// pinned is the line of the script that hands its text to a shell, if one does.
	pinned int
	called bool
	// followed counts its calls, asked holds what was telling in their arguments, and held counts the same in variables.
	followed, held int
	asked          map[string]bool
}

// maxFollowed is how many calls of one function are followed whatever they pass.
const maxFollowed = 12

func (r *reader) define(d *syntax.FuncDecl) {
	names := d.Names
	if d.Name != nil {
		names = []*syntax.Lit{d.Name}
	}
	if len(names) == 0 {
		r.statement(d.Body) // zsh runs a function that has no name.
	}
	for _, name := range names {
		f := &function{name: name.Value, body: d.Body, asked: map[string]bool{}}
		if r.pinned {
			f.pinned = r.line
		}
		if !slices.ContainsFunc(r.functions[f.name], func(other *function) bool { return other.body == d.Body }) {
			r.functions[f.name] = append(r.functions[f.name], f)
		}
	}
}

func (r *reader) invoke(f *function, lists values) {
	f.called = true
	if slices.Contains(r.calls, f.name) || !r.isWorthFollowing(f, lists) {
		r.print(values{max(originOf(r.input...), originOf(lists...), unknown)})
		return
	}
	line, pinned, handedTo, left := r.line, r.pinned, r.handedTo, r.mayHaveLeft
	r.calls, r.line, r.pinned, r.handedTo = append(r.calls, f.name), f.pinned, f.pinned != 0, ""
	r.within(func() {
		r.declareLocal(arguments)
		r.put(arguments, lists)
		r.statement(f.body)
	})
	r.calls, r.line, r.pinned, r.handedTo, r.mayHaveLeft = r.calls[:len(r.calls)-1], line, pinned, handedTo, left
}

// isWorthFollowing keeps the calls of a large script from multiplying. After its first calls,
// a function is followed again only if something that may matter has come within its reach.
func (r *reader) isWorthFollowing(f *function, lists values) bool {
	f.followed++
	worth := f.followed <= maxFollowed
	for _, text := range slices.Concat(lists, r.input) {
		if words := r.tellingIn(text); words != "" && !f.asked[words] {
			f.asked[words], worth = true, true
		}
	}
	worth, f.held = worth || f.held < len(r.held), len(r.held)
	return worth
}

func (r *reader) call(c *syntax.CallExpr) {
	if len(c.Args) == 0 {
		for _, a := range c.Assigns {
			r.assign(a)
		}
		return
	}
	lists := r.list(c.Args)
	if len(c.Assigns) == 0 {
		r.run(lists)
		return
	}
	before := map[string]values{}
	for _, a := range c.Assigns {
		if a.Name != nil {
			before[a.Name.Value] = r.variables[a.Name.Value]
		}
		r.assign(a)
	}
	r.run(lists)
	for name, v := range before {
		r.put(name, v)
	}
}

// run follows each command that one statement can be.
func (r *reader) run(lists values) {
	var branches []func()
	calls := map[string]values{}
	for _, list := range lists {
		args := fields(list)
		for len(args) > 0 && args[0] == "" {
			args = args[1:]
		}
		if len(args) == 0 {
			continue
		}
		for _, text := range r.variables[aliasOf+args[0]] {
			branches = append(branches, func() { r.expandAlias(args[0], text, args[1:]) })
		}
		if r.functions[args[0]] != nil {
			calls[args[0]] = append(calls[args[0]], listOf(args[1:]))
		}
		// The function may be defined in a branch that is not taken.
		if r.functions[args[0]] == nil || table.commands[args[0]] != nil {
			branches = append(branches, func() { r.execute(args) })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		for _, f := range r.functions[name] {
			branches = append(branches, func() { r.invoke(f, calls[name]) })
		}
	}
	if len(branches) == 1 {
		branches[0]()
	} else {
		r.oneOf(branches...)
	}
}

func (r *reader) expandAlias(name, text string, args []string) {
	if text == unknown {
		return
	}
	aliases := r.variables[aliasOf+name]
	r.put(aliasOf+name, nil)
	r.within(func() {
		r.declareLocal(arguments)
		r.put(arguments, values{listOf(args)})
		r.script(name, text+` "$@"`)
	})
	r.put(aliasOf+name, aliases)
}

var (
	// assignment is what is left of eval "$name=value".
	assignment = regexp.MustCompile(`^[\w` + marks + `]+(\[.*\])?\+?=`)
	// computedName is what is left of eval "\${$name}", which does not parse.
	computedName = regexp.MustCompile(`(\$\{?[#!]?)\w*[` + marks + `][\w` + marks + `]*`)
	// disguised is a name such as /bin/b?sh.
	disguised = regexp.MustCompile(`^/.*(\?|\[\w+\])[^/]*$|^/[^` + marks + `]*bin/[^/]*\*[^/]*$`)
)

// execute follows one command that is not a function.
func (r *reader) execute(args []string) {
	if len(args) == 0 || assignment.MatchString(args[0]) || !r.enter() {
		return
	}
	defer func() { r.depth-- }()
	if r.builtin(args[0], args[1:]) {
		return
	}
	name := path.Base(args[0])
	switch origin := originOf(name); {
	case strings.ContainsAny(args[0], blanks):
	case origin > unknown:
		r.evaluates("command", origin)
	case disguised.MatchString(args[0]):
		r.use(capability.Unresolved, "command", args[0])
	case name == unknown && r.handedTo != "":
		r.evaluates(r.handedTo, unknown)
	}
	for _, content := range r.variables[contentOf+args[0]] {
		if strings.Contains(args[0], "/") && content != unknown {
			r.handOver(args[0], content, args)
		}
	}
	// A variable that is not set adds nothing to a name, and makes none.
	name = strings.ReplaceAll(name, unknown, "")
	if name == "" && len(args) > 1 && isGraveCommand(args[1]) {
		r.maybe(func() { r.execute(args[1:]) })
	}
	r.apply(name, args)
}

func (r *reader) evaluates(via, origin string) {
	switch origin {
	case fetched:
		r.use(capability.Eval, via, Fetched)
	case decoded:
		r.use(capability.Eval, via, Decoded)
	case reworked:
		r.use(capability.Unresolved, via, "")
	default:
		r.use(capability.Eval, via, "")
	}
}

// script follows text that the script runs in its own shell.
func (r *reader) script(via, text string) {
	origin := originOf(text)
	if origin > reworked {
		r.evaluates(via, origin)
		text = strings.ReplaceAll(text, origin, unknown)
		via = ""
	}
	statements, err := r.parse(computedName.ReplaceAllString(text, "${1}_"))
	switch {
	case err == nil || via == "":
	case origin == "":
		r.use(capability.Unresolved, via, text)
	default:
		r.evaluates(via, origin)
	}
	pinned, handedTo := r.pinned, r.handedTo
	r.pinned, r.handedTo = true, via
	r.statements(statements)
	r.pinned, r.handedTo = pinned, handedTo
}

// handOver follows text that the script gives to another shell, with the arguments from $0 on.
func (r *reader) handOver(via, text string, args []string) {
	r.subshell(func() {
		r.within(func() {
			r.declareLocal(arguments)
			r.declareLocal("0")
			r.put(arguments, anything)
			if len(args) > 0 {
				r.put("0", values{args[0]})
			}
			if len(args) > 1 {
				r.put(arguments, values{listOf(args[1:])})
			}
			r.script(via, text)
		})
	})
}
