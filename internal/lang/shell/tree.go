package shell

import (
	"cmp"
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"lilygate/internal/lang"
	"lilygate/internal/lang/syntax"
)

//go:embed library.toml
var library string

// Reader gives a script's functions and conditions, for forcing. [Read] says what it can do.
var Reader = lang.Reader{Language: lang.Shell, Parse: tree, Library: library}

// translator makes the common tree of a script.
type translator struct {
	// assigned holds the variables that the script sets itself, and fatal its functions that end it.
	assigned, fatal map[string]bool
	depth           int
}

// tree has what comes before the first error, since a shell runs that.
func tree(data []byte) (*syntax.Node, error) {
	statements, _ := parseAs(sh.LangBash, string(data))
	t := &translator{assigned: map[string]bool{}, fatal: map[string]bool{}}
	for _, s := range statements {
		sh.Walk(s, t.survey)
	}
	return t.block(statements), nil
}

func (t *translator) survey(n sh.Node) bool {
	switch n := n.(type) {
	case *sh.Assign:
		if n.Name != nil && !n.Naked {
			t.assigned[n.Name.Value] = true
		}
	case *sh.WordIter:
		t.assigned[n.Name.Value] = true
	case *sh.FuncDecl:
		if body, isBlock := n.Body.Cmd.(*sh.Block); isBlock && len(body.Stmts) > 0 && n.Name != nil {
			t.fatal[n.Name.Value] = isExit(body.Stmts[len(body.Stmts)-1])
		}
	}
	return true
}

func node(at sh.Node, kind syntax.Kind, text string, kids ...*syntax.Node) *syntax.Node {
	return &syntax.Node{Kind: kind, Line: int(at.Pos().Line()), Text: text, Kids: kids}
}

func (t *translator) block(statements []*sh.Stmt) *syntax.Node {
	block := &syntax.Node{Kind: syntax.Block}
	for _, s := range statements {
		block.Kids = append(block.Kids, t.statement(s))
	}
	return block
}

// statement takes && and || for conditions that guard their right side.
func (t *translator) statement(s *sh.Stmt) *syntax.Node {
	if t.depth >= maxDepth {
		return t.block(nil)
	}
	t.depth++
	defer func() { t.depth-- }()
	c, isBinary := s.Cmd.(*sh.BinaryCmd)
	switch {
	case isBinary && c.Op == sh.AndStmt:
		return t.branch([]*sh.Stmt{c.X}, t.block([]*sh.Stmt{c.Y}))
	case isBinary && c.Op == sh.OrStmt:
		return t.branch([]*sh.Stmt{c.X}, t.block(nil), t.block([]*sh.Stmt{c.Y}))
	default:
		return t.value(s, nil)
	}
}

// value returns what a statement prints, or whether it succeeds. Its input is nil unless it is in a pipe.
func (t *translator) value(s *sh.Stmt, input *syntax.Node) (v *syntax.Node) {
	if t.depth >= maxDepth {
		return t.block(nil)
	}
	t.depth++
	defer func() { t.depth-- }()
	for _, r := range s.Redirs {
		switch r.Op {
		case sh.WordHdoc:
			input = t.word(r.Word)
		case sh.RdrIn:
			input = node(r, syntax.Call, "", node(r, syntax.Name, "cat"), t.word(r.Word))
		}
	}
	if v = t.command(s.Cmd, input); s.Negated {
		return node(s, syntax.Operator, "not", v)
	}
	return v
}

func (t *translator) command(c sh.Command, input *syntax.Node) *syntax.Node {
	switch c := c.(type) {
	case *sh.CallExpr:
		if len(c.Args) == 0 {
			return t.assignments(c, c.Assigns)
		}
		return t.call(c, input)
	case *sh.DeclClause:
		return t.assignments(c, c.Args)
	case *sh.BinaryCmd:
		if c.Op == sh.Pipe || c.Op == sh.PipeAll {
			return t.value(c.Y, t.value(c.X, input))
		}
		return node(c, syntax.Operator, operators[c.Op.String()], t.value(c.X, nil), t.value(c.Y, nil))
	case *sh.Block:
		return t.block(c.Stmts)
	case *sh.Subshell:
		return t.block(c.Stmts)
	case *sh.IfClause:
		return t.conditional(c)
	case *sh.CaseClause:
		return t.cases(c)
	case *sh.WhileClause:
		return t.block(slices.Concat(c.Cond, c.Do))
	case *sh.ForClause:
		return t.block(c.Do)
	case *sh.FuncDecl:
		return t.function(c)
	case *sh.TestClause:
		return t.expression(c.X)
	case *sh.ArithmCmd:
		return t.expression(c.X)
	default:
		return cmp.Or(input, t.block(nil))
	}
}

func (t *translator) assignments(at sh.Node, all []*sh.Assign) *syntax.Node {
	block := node(at, syntax.Block, "")
	for _, a := range all {
		if a.Name != nil && a.Value != nil {
			block.Kids = append(block.Kids, node(a, syntax.Assign, "", node(a, syntax.Name, "$"+a.Name.Value), t.word(a.Value)))
		}
	}
	return block
}

// call leaves options out, and takes the input for one more operand.
func (t *translator) call(c *sh.CallExpr, input *syntax.Node) *syntax.Node {
	var words []*syntax.Node
	for _, w := range c.Args[1:] {
		words = append(words, t.word(w))
	}
	name := path.Base(c.Args[0].Lit())
	switch {
	case name == "[" && len(words) > 0:
		return test(c, words[:len(words)-1])
	case name == "test":
		return test(c, words)
	case name == "exit", name == "break", name == "continue", t.fatal[name]:
		return node(c, syntax.Leave, "")
	case name == "return" && len(words) == 1 && words[0].Text == "0":
		return node(c, syntax.Return, "", node(c, syntax.Name, "true"))
	case name == "return":
		return node(c, syntax.Return, "")
	case name == "uname" && len(words) == 1 && words[0].Text == "-n":
		name = "hostname"
	}
	words = slices.DeleteFunc(words, func(w *syntax.Node) bool { return w.Kind == syntax.Text && strings.HasPrefix(w.Text, "-") })
	if input != nil {
		words = append(words, input)
	}
	return node(c, syntax.Call, "", slices.Insert(words, 0, node(c, syntax.Name, name))...)
}

func (t *translator) conditional(c *sh.IfClause) *syntax.Node {
	switch {
	case c == nil:
		return t.block(nil)
	case len(c.Cond) == 0:
		return t.block(c.Then)
	default:
		return t.branch(c.Cond, t.block(c.Then), node(c, syntax.Block, "", t.conditional(c.Else)))
	}
}

// branch goes by the last statement of a condition. One that a here document follows cannot be forced.
func (t *translator) branch(condition []*sh.Stmt, ways ...*syntax.Node) *syntax.Node {
	last := condition[len(condition)-1]
	n, end := node(last, syntax.If, "", slices.Insert(ways, 0, t.value(last, nil))...), last.End()
	if last.Semicolon.IsValid() {
		end = last.Semicolon
	}
	if !slices.ContainsFunc(last.Redirs, func(r *sh.Redirect) bool { return r.Hdoc != nil }) {
		n.Span = []int{int(last.Pos().Offset()), int(end.Offset())}
	}
	return n
}

func (t *translator) cases(c *sh.CaseClause) *syntax.Node {
	subject := node(c, syntax.Name, "$ case at "+strconv.Itoa(int(c.Pos().Offset())))
	block := node(c, syntax.Block, "", node(c, syntax.Assign, "", subject, t.word(c.Word)))
	for _, item := range c.Items {
		patterns := node(item, syntax.List, "")
		for _, w := range item.Patterns {
			pattern := t.word(w)
			pattern.Text = strings.Trim(pattern.Text, "*")
			patterns.Kids = append(patterns.Kids, pattern)
		}
		arm := node(item, syntax.If, syntax.Pattern, node(item, syntax.Operator, "==", subject, patterns), t.block(item.Stmts))
		arm.Span = []int{int(item.Patterns[0].Pos().Offset()), int(item.Patterns[len(item.Patterns)-1].End().Offset())}
		block.Kids = append(block.Kids, arm)
	}
	return block
}

// function returns what its last command does.
func (t *translator) function(c *sh.FuncDecl) *syntax.Node {
	parameters, body := node(c, syntax.List, ""), t.statement(c.Body)
	for _, name := range []string{"$1", "$2", "$3"} {
		parameters.Kids = append(parameters.Kids, node(c, syntax.Name, name))
	}
	if body.Kind == syntax.Block && len(body.Kids) > 0 {
		if last := len(body.Kids) - 1; body.Kid(last).Kind == syntax.Call || body.Kid(last).Kind == syntax.Operator {
			body.Kids[last] = node(c, syntax.Return, "", body.Kids[last])
		}
	}
	n := node(c, syntax.Function, cmp.Or(c.Name, &sh.Lit{}).Value, parameters, body)
	n.End = int(c.End().Line())
	return n
}

var digits = regexp.MustCompile(`^\d+$`)

// word is never a Join: scripts put words together all the time, so that is no sign of hiding one.
func (t *translator) word(w *sh.Word) *syntax.Node {
	text, others := t.parts(w.Parts)
	switch {
	case len(others) > 0:
		return node(w, syntax.Block, "", others...)
	case digits.MatchString(text):
		return node(w, syntax.Number, text)
	default:
		return node(w, syntax.Text, text)
	}
}

func (t *translator) parts(parts []sh.WordPart) (_ string, others []*syntax.Node) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *sh.Lit:
			text.WriteString(part.Value)
		case *sh.SglQuoted:
			text.WriteString(part.Value)
		case *sh.DblQuoted:
			inner, more := t.parts(part.Parts)
			text.WriteString(inner)
			others = append(others, more...)
		case *sh.CmdSubst:
			others = append(others, t.block(part.Stmts))
		case *sh.ArithmExp:
			others = append(others, t.expression(part.X))
		case *sh.ParamExp:
			if part.Param == nil || part.Length {
				others = append(others, t.block(nil))
			} else {
				others = append(others, t.variable(part, part.Param.Value))
			}
		default:
			others = append(others, t.block(nil))
		}
	}
	return text.String(), others
}

var (
	exported = regexp.MustCompile(`^[A-Z][A-Z\d_]+$`)
	// shellsOwn holds the variables that the shell sets, and those that name the user, which many an honest script tests.
	shellsOwn = strings.Fields("RANDOM SRANDOM EPOCHSECONDS REPLY OPTARG OPTIND UID EUID USER LOGNAME")
)

// variable takes one in capitals that the script never sets for the environment's.
func (t *translator) variable(at sh.Node, name string) *syntax.Node {
	if exported.MatchString(name) && !t.assigned[name] && !slices.Contains(shellsOwn, name) {
		return node(at, syntax.Index, "", node(at, syntax.Name, "ENV"), node(at, syntax.Text, name))
	}
	return node(at, syntax.Name, "$"+name)
}
