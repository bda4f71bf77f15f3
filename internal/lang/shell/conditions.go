package shell

import (
	"slices"

	sh "mvdan.cc/sh/v3/syntax"

	"lilygate/internal/lang/syntax"
)

// operators gives the common tree's name for those of test, [[ and ((.
var operators = map[string]string{
	"=": "==", "==": "==", "-eq": "==", "!=": "!=", "-ne": "!=", "=~": "match",
	"<": "<", ">": "<", "<=": "<", ">=": "<", "-lt": "<", "-gt": "<", "-le": "<", "-ge": "<",
	"&&": "and", "-a": "and", "||": "or", "-o": "or", "!": "not", "-z": "not",
}

// test reads the arguments of that command. One that asks about a file waits for nothing.
func test(at sh.Node, words []*syntax.Node) *syntax.Node {
	const mostWords = 64
	for _, joint := range []string{"-o", "-a"} {
		i := slices.IndexFunc(words, func(w *syntax.Node) bool { return w.Text == joint })
		if i > 0 && len(words) <= mostWords {
			return node(at, syntax.Operator, operators[joint], test(at, words[:i]), test(at, words[i+1:]))
		}
	}
	switch {
	case len(words) == 1:
		return words[0]
	case len(words) == 3 && operators[words[1].Text] != "":
		return node(at, syntax.Operator, operators[words[1].Text], words[0], words[2])
	case len(words) > 1 && len(words) <= mostWords && words[0].Text == "!":
		return node(at, syntax.Operator, "not", test(at, words[1:]))
	case len(words) == 2:
		return unary(at, words[0].Text, words[1])
	default:
		return node(at, syntax.Block, "")
	}
}

func unary(at sh.Node, operator string, operand *syntax.Node) *syntax.Node {
	switch {
	case operator == "-n":
		return operand
	case operators[operator] == "not":
		return node(at, syntax.Operator, "not", operand)
	default:
		return node(at, syntax.Block, "")
	}
}

// expression reads what is between [[ and ]], or (( and )).
func (t *translator) expression(e sh.Node) *syntax.Node {
	if t.depth >= maxDepth {
		return t.block(nil)
	}
	t.depth++
	defer func() { t.depth-- }()
	switch e := e.(type) {
	case *sh.BinaryTest:
		return node(e, syntax.Operator, operators[e.Op.String()], t.expression(e.X), t.expression(e.Y))
	case *sh.BinaryArithm:
		return node(e, syntax.Operator, operators[e.Op.String()], t.number(e.X), t.number(e.Y))
	case *sh.UnaryTest:
		return unary(e, e.Op.String(), t.expression(e.X))
	case *sh.UnaryArithm:
		return unary(e, e.Op.String(), t.number(e.X))
	case *sh.ParenTest:
		return t.expression(e.X)
	case *sh.ParenArithm:
		return t.number(e.X)
	case *sh.Word:
		return t.word(e)
	default:
		return t.block(nil)
	}
}

// number reads an operand of arithmetic, where a variable needs no dollar.
func (t *translator) number(e sh.ArithmExpr) *syntax.Node {
	if w, isWord := e.(*sh.Word); isWord && sh.ValidName(w.Lit()) {
		return t.variable(w, w.Lit())
	}
	return t.expression(e)
}
