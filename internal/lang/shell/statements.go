package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"lilygate/internal/model/capability"
)

// maxRepeatedLoops is how deeply loops may nest and still be followed twice, for what one turn leaves to the next.
const maxRepeatedLoops = 2

func (r *reader) statements(all []*syntax.Stmt) {
	for _, s := range all {
		r.statement(s)
	}
}

func (r *reader) statement(s *syntax.Stmt) {
	if s == nil || !r.enter() {
		return
	}
	line, input, isFed := r.line, r.input, r.isFed
	if !r.pinned {
		r.line = int(s.Pos().Line())
	}
	var targets values
	for _, redirection := range s.Redirs {
		targets = append(targets, r.redirect(redirection)...)
	}
	switch {
	case s.Cmd == nil:
		r.print(r.input) // As in $(<file).
	case targets != nil:
		r.store(targets, r.capture(func() { r.command(s.Cmd) }))
	case s.Background:
		r.subshell(func() { r.command(s.Cmd) })
	default:
		r.command(s.Cmd)
	}
	r.line, r.input, r.isFed = line, input, isFed
	r.depth--
}

var socket = regexp.MustCompile(`^/dev/(tcp|udp)/`)

// redirect returns the files to which standard output goes.
func (r *reader) redirect(to *syntax.Redirect) (targets values) {
	switch to.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		r.input = r.document(to)
		return nil
	case syntax.WordHdoc:
		r.input = r.text(to.Word, whole)
		return nil
	}
	names, via := r.text(to.Word, whole), to.Op.String()
	reads := to.Op == syntax.RdrIn || to.Op == syntax.RdrInOut || to.Op == syntax.DplIn
	var read []values
	for _, name := range names {
		switch places := r.places(name); {
		case slices.ContainsFunc(places, socket.MatchString):
			r.use(capability.Network, via, name)
			read = append(read, values{fetched})
		case reads:
			r.reads(via, name)
			read = append(read, r.get(contentOf+name))
		}
		if !reads || to.Op == syntax.RdrInOut {
			r.writes(via, name)
		}
	}
	switch {
	case reads:
		r.input = r.either(read...)
	case to.N == nil || to.N.Value == "1":
		return names
	}
	return nil
}

func (r *reader) document(to *syntax.Redirect) values {
	if to.Hdoc == nil {
		return nothing
	}
	if delimiter := to.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return values{to.Hdoc.Lit()}
	}
	return r.text(to.Hdoc, inQuotes)
}

var stream = regexp.MustCompile(`^(\d*-?|/dev/\w+)$`)

// store notes what some files may hold, for when the script runs them.
func (r *reader) store(names, content values) {
	for _, name := range names {
		// Files whose names are unknown are all taken for one, so only what is alarming is kept of them.
		if !stream.MatchString(name) && (name != unknown || originOf(content...) > reworked) {
			r.put(contentOf+name, r.either(r.variables[contentOf+name], content))
		}
	}
}

func (r *reader) subshell(body func()) {
	left := r.mayHaveLeft
	r.maybe(body)
	r.mayHaveLeft = left
}

func (r *reader) command(c syntax.Command) {
	switch c := c.(type) {
	case *syntax.CallExpr:
		r.call(c)
	case *syntax.DeclClause:
		for _, a := range c.Args {
			r.declare(c.Variant.Value, a)
		}
	case *syntax.Block:
		r.statements(c.Stmts)
	case *syntax.Subshell:
		r.subshell(func() { r.statements(c.Stmts) })
	case *syntax.BinaryCmd:
		r.binary(c)
	case *syntax.IfClause:
		r.conditional(c)
	case *syntax.CaseClause:
		r.cases(c)
	case *syntax.WhileClause:
		r.loop(slices.Concat(c.Cond, c.Do))
	case *syntax.ForClause:
		r.iterate(c.Loop)
		r.loop(c.Do)
	case *syntax.FuncDecl:
		r.define(c)
	default:
		syntax.Walk(c, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Stmt:
				r.statement(node)
			case *syntax.Word:
				r.text(node, whole)
			default:
				return true
			}
			return false
		})
	}
}

func (r *reader) binary(c *syntax.BinaryCmd) {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		r.input, r.isFed = r.printedBy([]*syntax.Stmt{c.X}), true
		r.subshell(func() { r.statement(c.Y) })
		return
	}
	r.statement(c.X)
	r.maybe(func() { r.statement(c.Y) })
}

func (r *reader) conditional(c *syntax.IfClause) {
	if c == nil || !r.enter() {
		return
	}
	r.capture(func() { r.statements(c.Cond) })
	if len(c.Cond) == 0 {
		r.statements(c.Then)
	} else {
		r.oneOf(func() { r.statements(c.Then) }, func() { r.conditional(c.Else) })
	}
	r.depth--
}

func (r *reader) cases(c *syntax.CaseClause) {
	r.text(c.Word, whole)
	branches := []func(){func() {}}
	for i, item := range c.Items {
		r.list(item.Patterns)
		branches = append(branches, func() {
			for _, next := range c.Items[i:] {
				if r.statements(next.Stmts); next.Op == syntax.Break || r.pastLimit != nil {
					break
				}
			}
		})
	}
	r.oneOf(branches...)
}

func (r *reader) iterate(loop syntax.Loop) {
	switch over, isList := loop.(*syntax.WordIter); {
	case !isList || over.Name == nil: // zsh takes several names.
		r.substitutions(loop)
	case over.InPos.IsValid():
		var all []values
		for _, word := range over.Items {
			all = append(all, r.list([]*syntax.Word{word}))
		}
		r.put(over.Name.Value, r.items(slices.Concat(all...)))
	default:
		r.put(over.Name.Value, r.items(r.get(arguments)))
	}
}

func (r *reader) loop(body []*syntax.Stmt) {
	r.loops++
	turn := func() { r.statements(body) }
	if r.maybe(turn) && r.loops <= maxRepeatedLoops {
		r.maybe(turn)
	}
	r.loops--
}

func (r *reader) declare(how string, a *syntax.Assign) {
	if a.Name == nil {
		for _, word := range r.items(r.list([]*syntax.Word{a.Value})) {
			r.declareWord(how, word)
		}
		return
	}
	if how != "export" && how != "readonly" {
		r.declareLocal(a.Name.Value)
	}
	if !a.Naked {
		r.assign(a)
	}
}

// declareWord is for a declaration that the parser takes for a command's argument.
func (r *reader) declareWord(how, word string) {
	name, value, assigns := strings.Cut(word, "=")
	if how == "local" {
		r.declareLocal(name)
	}
	if assigns && syntax.ValidName(name) {
		r.setVariable(name, values{value})
	}
}

func (r *reader) assign(a *syntax.Assign) {
	if a.Name == nil {
		r.substitutions(a)
		return
	}
	name, v := a.Name.Value, r.text(a.Value, whole)
	if a.Array != nil {
		var words []*syntax.Word
		for _, element := range a.Array.Elems {
			if element.Index != nil {
				r.substitutions(element.Index)
			}
			if element.Value != nil {
				words = append(words, element.Value)
			}
		}
		v = r.join(values{gap}, r.list(words))
	}
	switch {
	case a.Index != nil:
		r.substitutions(a.Index)
		v = r.either(r.get(name), v)
	case a.Append:
		v = r.join(r.get(name), v)
	}
	r.setVariable(name, v)
}

func (r *reader) setVariable(name string, v values) {
	r.set(name, v)
	for _, text := range v {
		if word := r.tellingIn(text); word != "" {
			r.held[name+"="+word] = true
		}
		switch {
		case strings.Trim(text, unknown+": ") == "":
		case slices.Contains(table.Variables.Load, name):
			r.use(capability.Load, name, text)
		case slices.Contains(table.Variables.Script, name):
			r.maybe(func() { r.script(name, text) })
		}
	}
}
