// Package golang owns what is known about Go: how it is parsed, and what its libraries do.
package golang

import (
	_ "embed"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strconv"
	"strings"

	"lilygate/internal/lang"
	"lilygate/internal/lang/syntax"
)

// maxDepth is how deeply a file's constructs may nest.
const maxDepth = 1000

//go:embed library.toml
var library string

// Reader parses with go/parser.
var Reader = lang.Reader{Language: "Go", Parse: parse, Library: library}

var errTooDeep = errors.New("it nests more than " + strconv.Itoa(maxDepth) + " deep")

type translator struct {
	file *token.File
	// imports has the dotted name that each import binds.
	imports map[string]string
	// receiver and results are those of the function that is being read.
	receiver string
	results  *ast.FieldList
	depth    int
	err      error
}

func parse(data []byte) (*syntax.Node, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", data, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	t := &translator{file: files.File(file.Pos()), imports: map[string]string{}}
	top := t.node(syntax.Block, file, "", each(t, file.Decls)...)
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if words := strings.Fields(comment.Text); len(words) > 2 && words[0] == "//go:linkname" {
				top.Kids = append(top.Kids, t.call(comment, "linkname", t.node(syntax.Text, comment, words[2])))
			}
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	top.Steps = t.steps(file)
	return top, nil
}

func (t *translator) steps(file *ast.File) (steps []int) {
	for part := range ast.Preorder(file) {
		var list []ast.Stmt
		switch part := part.(type) {
		case *ast.BlockStmt:
			list = part.List
		case *ast.CaseClause:
			list = part.Body
		case *ast.CommClause:
			list = part.Body
		}
		for _, s := range list {
			switch s.(type) {
			case *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt:
			default:
				steps = append(steps, t.file.Offset(s.Pos()))
			}
		}
	}
	return steps
}

// line pays no heed to "//line" comments, with which a file could send its reader elsewhere.
func (t *translator) line(at token.Pos) int { return t.file.PositionFor(at, false).Line }

func (t *translator) node(kind syntax.Kind, at ast.Node, text string, kids ...*syntax.Node) *syntax.Node {
	return &syntax.Node{Kind: kind, Line: t.line(at.Pos()), Text: text, Kids: kids}
}

func (t *translator) call(at ast.Node, name string, arguments ...*syntax.Node) *syntax.Node {
	return t.node(syntax.Call, at, "", append([]*syntax.Node{t.node(syntax.Name, at, name)}, arguments...)...)
}

func each[T ast.Node](t *translator, trees []T) []*syntax.Node {
	var made []*syntax.Node
	for _, tree := range trees {
		if ast.Node(tree) != nil {
			made = append(made, t.visit(tree))
		}
	}
	return made
}

func (t *translator) visit(tree ast.Node) *syntax.Node {
	if t.depth++; t.depth > maxDepth {
		t.err = errTooDeep
	}
	defer func() { t.depth-- }()
	if t.err != nil {
		return &syntax.Node{Kind: syntax.Block}
	}
	switch tree := tree.(type) {
	case ast.Expr:
		return t.expression(tree)
	case ast.Stmt:
		return t.statement(tree)
	case *ast.FuncDecl:
		return t.declared(tree)
	case *ast.GenDecl:
		return t.group(tree)
	}
	return t.parts(tree)
}

// parts stands for any construct that has no form of its own.
func (t *translator) parts(tree ast.Node) *syntax.Node {
	var parts []*syntax.Node
	ast.Inspect(tree, func(part ast.Node) bool {
		if _, isComment := part.(*ast.CommentGroup); part != nil && part != tree && !isComment {
			parts = append(parts, t.visit(part))
		}
		return part == tree
	})
	if len(parts) == 1 {
		return parts[0]
	}
	return t.node(syntax.Block, tree, "", parts...)
}

func (t *translator) group(group *ast.GenDecl) *syntax.Node {
	made := t.node(syntax.Block, group, "")
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			made.Kids = append(made.Kids, t.imported(spec, group.Doc)...)
		case *ast.ValueSpec:
			made.Kids = append(made.Kids, t.variables(spec)...)
		case *ast.TypeSpec:
			if spec.Assign.IsValid() {
				made.Kids = append(made.Kids, t.node(syntax.Assign, spec, "", t.visit(spec.Name), t.visit(spec.Type)))
			}
		}
	}
	if len(made.Kids) == 1 {
		return made.Kids[0]
	}
	return made
}

func (t *translator) variables(spec *ast.ValueSpec) []*syntax.Node {
	if len(spec.Values) > 0 {
		return []*syntax.Node{t.assign(spec, each(t, spec.Names), each(t, spec.Values))}
	}
	var made []*syntax.Node
	// "var c http.Client" makes one, as http.Client{} does.
	if _, isImported := spec.Type.(*ast.SelectorExpr); isImported {
		for _, name := range spec.Names {
			made = append(made, t.node(syntax.Assign, name, "", t.visit(name), t.node(syntax.Call, name, "", t.visit(spec.Type))))
		}
	}
	return made
}

func (t *translator) imported(spec *ast.ImportSpec, around *ast.CommentGroup) []*syntax.Node {
	from := unquote(spec.Path.Value)
	if from == "C" {
		return append(t.preamble(around), t.preamble(spec.Doc)...)
	}
	if version, is := strings.CutPrefix(path.Base(from), "v"); is && version != "" && strings.Trim(version, "0123456789") == "" {
		from = path.Dir(from)
	}
	// By custom, the package in go-yaml or yaml.v3 is yaml.
	bound, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(path.Base(from), "go-"), "-go"), ".")
	if spec.Name != nil {
		bound = spec.Name.Name
	}
	made := t.node(syntax.Import, spec, strings.ReplaceAll(from, "/", "."))
	if bound != "." {
		made.Kids = []*syntax.Node{t.node(syntax.Name, spec, bound)}
		t.imports[bound] = made.Text
	}
	return []*syntax.Node{made}
}

// preamble returns a call for the C that cgo compiles, unless that only names headers and flags.
func (t *translator) preamble(comments *ast.CommentGroup) []*syntax.Node {
	if comments == nil {
		return nil
	}
	var code []string
	for _, comment := range comments.List {
		text := comment.Text[2:]
		if comment.Text[1] == '*' {
			text = strings.TrimSuffix(text, "*/")
		}
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if line != "" && !strings.HasPrefix(line, "#include") && !strings.HasPrefix(line, "#cgo") {
				code = append(code, line)
			}
		}
	}
	if code == nil {
		return nil
	}
	return []*syntax.Node{t.call(comments, "cgo", t.node(syntax.Text, comments, strings.Join(code, "\n")))}
}

func (t *translator) declared(tree *ast.FuncDecl) *syntax.Node {
	if tree.Recv.NumFields() == 0 {
		return t.function(tree, tree.Name.Name, tree.Type, tree.Body)
	}
	receiver, class := tree.Recv.List[0], ""
	ast.Inspect(receiver.Type, func(part ast.Node) bool {
		if name, is := part.(*ast.Ident); is && class == "" {
			class = name.Name
		}
		return class == ""
	})
	if len(receiver.Names) > 0 && receiver.Names[0].Name != "_" {
		t.receiver = receiver.Names[0].Name
	}
	method := t.function(tree, tree.Name.Name, tree.Type, tree.Body)
	t.receiver = ""
	return t.node(syntax.Class, tree, class, t.node(syntax.List, tree, ""), t.node(syntax.Block, tree, "", method))
}

func (t *translator) function(at ast.Node, name string, signature *ast.FuncType, body *ast.BlockStmt) *syntax.Node {
	parameters, steps := t.node(syntax.List, at, ""), t.node(syntax.Block, at, "")
	for _, field := range signature.Params.List {
		for _, parameter := range field.Names {
			typed := t.visit(parameter)
			typed.Kids = []*syntax.Node{t.node(syntax.Text, parameter, spell(field.Type))}
			parameters.Kids = append(parameters.Kids, typed)
			if t.isRequest(field.Type) {
				request := t.node(syntax.Name, parameter, "net.http.Request")
				steps.Kids = append(steps.Kids, t.node(syntax.Assign, parameter, "", t.visit(parameter), request))
			}
		}
	}
	if body != nil {
		around := t.results
		t.results = signature.Results
		steps.Kids = append(steps.Kids, each(t, body.List)...)
		t.results = around
	}
	made := t.node(syntax.Function, at, name, parameters, steps)
	made.End = t.line(at.End())
	return made
}

// spell is empty for a type that is more than a name, or a slice of one.
func spell(kind ast.Expr) string {
	prefix := ""
	if slice, is := kind.(*ast.ArrayType); is && slice.Len == nil {
		prefix, kind = "[]", slice.Elt
	} else if rest, is := kind.(*ast.Ellipsis); is {
		prefix, kind = "[]", rest.Elt
	}
	if member, is := kind.(*ast.SelectorExpr); is {
		prefix, kind = prefix+spell(member.X)+".", member.Sel
	}
	if name, is := kind.(*ast.Ident); is {
		return prefix + name.Name
	}
	return ""
}

func (t *translator) isRequest(kind ast.Expr) bool {
	if pointer, is := kind.(*ast.StarExpr); is {
		kind = pointer.X
	}
	member, is := kind.(*ast.SelectorExpr)
	if !is || member.Sel.Name != "Request" {
		return false
	}
	from, is := member.X.(*ast.Ident)
	return is && t.imports[from.Name] == "net.http"
}
