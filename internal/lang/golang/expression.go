package golang

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
	"strconv"
	"unicode/utf8"

	"lilygate/internal/lang/syntax"
)

var operators = map[string]string{"&&": "and", "||": "or", "!": "not", "<=": "<", ">": "<", ">=": "<"}

func (t *translator) expression(tree ast.Expr) *syntax.Node {
	switch e := tree.(type) {
	case *ast.Ident:
		if e.Name == t.receiver {
			return t.node(syntax.Name, e, "self")
		}
		return t.node(syntax.Name, e, e.Name)
	case *ast.BasicLit:
		if e.Kind == token.STRING {
			return t.node(syntax.Text, e, unquote(e.Value))
		}
		if e.Kind == token.INT || e.Kind == token.CHAR {
			return t.node(syntax.Number, e, constant.MakeFromLiteral(e.Value, e.Kind, 0).ExactString())
		}
		return t.node(syntax.Number, e, e.Value)
	case *ast.SelectorExpr:
		return t.node(syntax.Member, e.Sel, e.Sel.Name, t.visit(e.X))
	case *ast.IndexExpr:
		return t.node(syntax.Index, e, "", t.visit(e.X), t.visit(e.Index))
	case *ast.IndexListExpr:
		return t.visit(e.X)
	case *ast.TypeAssertExpr:
		return t.visit(e.X)
	case *ast.SliceExpr:
		return t.call(e, "slice", each(t, []ast.Expr{e.X, e.Low, e.High, e.Max})...)
	case *ast.CallExpr:
		return t.called(e)
	case *ast.FuncLit:
		return t.function(e, "", e.Type, e.Body)
	case *ast.CompositeLit:
		return t.composite(e)
	case *ast.UnaryExpr:
		if e.Op == token.AND || e.Op == token.ARROW {
			return t.visit(e.X)
		}
		return t.node(syntax.Operator, e, cmp.Or(operators[e.Op.String()], e.Op.String()), t.visit(e.X))
	case *ast.BinaryExpr:
		return t.chain(e)
	case *ast.ArrayType:
		return t.node(syntax.Name, e, "[]"+t.visit(e.Elt).Text)
	case *ast.StructType, *ast.InterfaceType, *ast.FuncType, *ast.MapType, *ast.ChanType:
		return t.node(syntax.Name, e, "type")
	}
	return t.parts(tree)
}

// unquote makes a character of each byte, unless the text is UTF-8.
func unquote(literal string) string {
	text, _ := strconv.Unquote(literal) // The parser has checked it.
	if utf8.ValidString(text) {
		return text
	}
	characters := make([]rune, len(text))
	for i := range len(text) {
		characters[i] = rune(text[i])
	}
	return string(characters)
}

func (t *translator) called(e *ast.CallExpr) *syntax.Node {
	callee, arguments := t.visit(e.Fun), each(t, e.Args)
	switch {
	case callee.Kind == syntax.Name && callee.Text == "panic":
		return t.node(syntax.Leave, e, "", arguments...)
	case callee.Kind == syntax.Name && callee.Text == "new" && len(arguments) == 1:
		return t.node(syntax.Call, e, "", arguments...)
	case callee.Text == "CommandContext" && len(arguments) > 1: // What it acts on comes first in every other call.
		arguments = append(arguments[1:], t.node(syntax.Pair, e, "context", arguments[0]))
	}
	return &syntax.Node{Kind: syntax.Call, Line: t.line(e.Lparen), Kids: append([]*syntax.Node{callee}, arguments...)}
}

// chain reads a + b + c in a loop, since generated code has thousands of terms.
func (t *translator) chain(last *ast.BinaryExpr) *syntax.Node {
	var steps []*ast.BinaryExpr
	for e := last; e != nil && e.Op == last.Op; e, _ = e.X.(*ast.BinaryExpr) {
		steps = append(steps, e)
	}
	made := t.visit(steps[len(steps)-1].X)
	for i, e := range slices.Backward(steps) {
		next := t.binary(e.OpPos, e.Op.String(), made, t.visit(e.Y))
		if i < len(steps)-1 {
			next.Line, next.Kids = made.Line, slices.Concat(made.Kids, next.Kids[1:2])
		}
		made = next
	}
	return made
}

func (t *translator) binary(at token.Pos, sign string, sides ...*syntax.Node) *syntax.Node {
	if sign == "+" {
		return &syntax.Node{Kind: syntax.Join, Line: t.line(at), Kids: sides}
	}
	return &syntax.Node{Kind: syntax.Operator, Line: t.line(at), Text: cmp.Or(operators[sign], sign), Kids: sides}
}

func (t *translator) composite(e *ast.CompositeLit) *syntax.Node {
	made := t.node(syntax.List, e, "")
	_, isMap := e.Type.(*ast.MapType)
	switch e.Type.(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.IndexListExpr:
		made = t.node(syntax.Call, e, "", t.visit(e.Type))
	}
	for _, element := range e.Elts {
		entry, isEntry := element.(*ast.KeyValueExpr)
		if !isEntry {
			made.Kids = append(made.Kids, t.visit(element))
			continue
		}
		key, value := t.visit(entry.Key), t.visit(entry.Value)
		if field, is := entry.Key.(*ast.Ident); is && !isMap {
			made.Kids = append(made.Kids, t.node(syntax.Pair, entry, field.Name, value))
		} else if key.Kind == syntax.Text {
			made.Kids = append(made.Kids, t.node(syntax.Pair, entry, key.Text, value))
		} else {
			made.Kids = append(made.Kids, t.node(syntax.Block, entry, "", key, value))
		}
	}
	return made
}
