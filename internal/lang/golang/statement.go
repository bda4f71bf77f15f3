package golang

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"

	"lilygate/internal/lang/syntax"
)

func (t *translator) statement(tree ast.Stmt) *syntax.Node {
	switch s := tree.(type) {
	case *ast.BlockStmt:
		return t.node(syntax.Block, s, "", each(t, s.List)...)
	case *ast.AssignStmt:
		targets, values := each(t, s.Lhs), each(t, s.Rhs)
		if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
			values[0] = t.binary(s.TokPos, strings.TrimSuffix(s.Tok.String(), "="), t.again(targets[0]), values[0])
		}
		return t.assign(s, targets, values)
	case *ast.SendStmt:
		return t.node(syntax.Assign, s, "", t.visit(s.Chan), t.visit(s.Value))
	case *ast.ReturnStmt:
		return t.returned(s)
	case *ast.BranchStmt:
		if s.Tok == token.FALLTHROUGH {
			return t.node(syntax.Block, s, "")
		}
		return t.node(syntax.Leave, s, "")
	case *ast.LabeledStmt:
		return t.visit(s.Stmt)
	case *ast.IfStmt:
		made := t.node(syntax.If, s, "", t.visit(s.Cond), t.visit(s.Body))
		if s.Else != nil {
			made.Kids = append(made.Kids, t.node(syntax.Block, s.Else, "", t.visit(s.Else)))
		}
		made.Span = t.span(s.Cond)
		return t.after(s.Init, made)
	case *ast.ForStmt:
		made := t.node(syntax.Block, s, "", each(t, []ast.Stmt{s.Body, s.Post})...)
		if s.Cond != nil {
			made = t.node(syntax.If, s, "", t.visit(s.Cond), made)
		}
		return t.after(s.Init, made)
	case *ast.RangeStmt:
		step := t.node(syntax.Block, s, "", t.visit(s.X))
		for _, target := range each(t, []ast.Expr{s.Value, s.Key}) {
			step = t.node(syntax.Assign, s, "", target, step)
		}
		return t.node(syntax.Block, s, "", step, t.visit(s.Body))
	case *ast.SwitchStmt:
		return t.after(s.Init, t.switched(s))
	case *ast.CaseClause: // That of a switch by type.
		return t.arm(s, t.node(syntax.Name, s, "type"), s.Body)
	case *ast.CommClause:
		return t.arm(s, t.node(syntax.Block, s, "", each(t, []ast.Stmt{s.Comm})...), s.Body)
	}
	return t.parts(tree)
}

// again returns a target for use as a value too. One that holds code is not repeated, or nested ones would double at each level.
func (t *translator) again(target *syntax.Node) *syntax.Node {
	switch target.Kind {
	case syntax.Name, syntax.Number, syntax.Text:
		return target
	case syntax.Member, syntax.Index:
		made := &syntax.Node{Kind: target.Kind, Line: target.Line, Text: target.Text}
		for _, kid := range target.Kids {
			made.Kids = append(made.Kids, t.again(kid))
		}
		return made
	}
	return &syntax.Node{Kind: syntax.Block, Line: target.Line}
}

func (t *translator) span(test ast.Expr) []int {
	return []int{t.file.Offset(test.Pos()), t.file.Offset(test.End())}
}

func (t *translator) after(first ast.Stmt, rest *syntax.Node) *syntax.Node {
	if first == nil {
		return rest
	}
	return t.node(syntax.Block, first, "", t.visit(first), rest)
}

func (t *translator) several(at ast.Node, parts []*syntax.Node) *syntax.Node {
	if len(parts) == 1 {
		return parts[0]
	}
	return t.node(syntax.List, at, "", parts...)
}

func (t *translator) assign(at ast.Node, targets, values []*syntax.Node) *syntax.Node {
	return t.node(syntax.Assign, at, "", t.several(at, targets), t.several(at, values))
}

func (t *translator) returned(s *ast.ReturnStmt) *syntax.Node {
	values := each(t, s.Results)
	if values == nil && t.results != nil {
		for _, field := range t.results.List {
			values = append(values, each(t, field.Names)...)
		}
	}
	if values == nil {
		return t.node(syntax.Return, s, "")
	}
	return t.node(syntax.Return, s, "", t.several(s, values))
}

func (t *translator) arm(at ast.Node, test *syntax.Node, body []ast.Stmt) *syntax.Node {
	return t.node(syntax.If, at, "", test, t.node(syntax.Block, at, "", each(t, body)...))
}

func (t *translator) switched(s *ast.SwitchStmt) *syntax.Node {
	made, subject := t.node(syntax.Block, s, ""), fmt.Sprint("switch ", s.Pos())
	if s.Tag != nil {
		made.Kids = append(made.Kids, t.node(syntax.Assign, s, "", t.node(syntax.Name, s, subject), t.visit(s.Tag)))
	}
	for _, statement := range s.Body.List {
		clause, is := statement.(*ast.CaseClause)
		if !is {
			continue
		}
		tests := each(t, clause.List)
		for i := range tests {
			if s.Tag != nil {
				tests[i] = t.node(syntax.Operator, clause, "==", t.node(syntax.Name, clause, subject), tests[i])
			}
		}
		arm := t.arm(clause, t.node(syntax.Operator, clause, "or", tests...), clause.Body)
		switch len(tests) {
		case 0:
			arm.Kids[0] = t.node(syntax.Name, clause, "default")
		case 1:
			arm.Kids[0] = tests[0]
			if s.Tag == nil {
				arm.Span = t.span(clause.List[0])
			}
		}
		made.Kids = append(made.Kids, arm)
	}
	return made
}
