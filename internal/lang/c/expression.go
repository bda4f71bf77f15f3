package c

import "slices"

// term is the value of a part of a condition: a number, or no more than whether it is 0.
type term struct {
	truth   truth
	n       uint64
	isExact bool
}

func exact(n uint64) term {
	if n == 0 {
		return term{never, 0, true}
	}
	return term{always, n, true}
}

func ofTruth(t truth) term {
	if t == maybe {
		return term{}
	}
	return exact(uint64(max(t, 0)))
}

// levels are the binary operators, the loosest first. Those that are not worked out give maybe.
var levels = [][]string{
	{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", ">", "<=", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
}

type expression struct {
	tokens []token
	known  macros
	depth  int
	failed bool
}

// evaluate gives maybe for whatever it does not understand.
func evaluate(tokens []token, known macros) truth {
	e := &expression{tokens: tokens, known: known}
	result := e.binary(0)
	if e.failed || len(e.tokens) > 0 {
		return maybe
	}
	return result.truth
}

func (e *expression) accept(text string) bool {
	found := len(e.tokens) > 0 && e.tokens[0].is(text)
	if found {
		e.tokens = e.tokens[1:]
	}
	return found
}

func (e *expression) binary(level int) term {
	if level == len(levels) {
		return e.unary()
	}
	left := e.binary(level + 1)
	for !e.failed {
		at := slices.IndexFunc(levels[level], e.accept)
		if at < 0 {
			break
		}
		left = apply(levels[level][at], left, e.binary(level+1))
	}
	return left
}

func apply(operator string, a, b term) term {
	switch {
	case operator == "||":
		return ofTruth(max(a.truth, b.truth))
	case operator == "&&":
		return ofTruth(min(a.truth, b.truth))
	case !a.isExact || !b.isExact:
		return term{}
	}
	holds, isComparison := map[string]bool{
		"==": a.n == b.n, "!=": a.n != b.n, "<": a.n < b.n, ">": a.n > b.n, "<=": a.n <= b.n, ">=": a.n >= b.n,
	}[operator]
	switch {
	case !isComparison:
		return term{}
	case holds:
		return exact(1)
	default:
		return exact(0)
	}
}

func (e *expression) unary() term {
	e.depth++
	defer func() { e.depth-- }()
	e.failed = e.failed || e.depth > MaxDepth || len(e.tokens) == 0
	switch {
	case e.failed:
		return term{}
	case e.accept("!"):
		return ofTruth(-e.unary().truth)
	case e.accept("("):
		inner := e.binary(0)
		e.failed = e.failed || !e.accept(")")
		return inner
	case e.accept("defined"):
		return e.defined()
	}
	first := e.tokens[0]
	e.tokens = e.tokens[1:]
	if n, isInteger := integer(first.text); isInteger && first.kind == number {
		return exact(n)
	}
	e.failed = first.kind != word
	if len(e.tokens) > 0 && e.tokens[0].is("(") {
		e.tokens = e.tokens[min(closing(e.tokens)+1, len(e.tokens)):]
		return term{}
	}
	if e.known[first.text] == never {
		return exact(0)
	}
	return term{truth: e.known[first.text]}
}

func (e *expression) defined() term {
	bracketed := e.accept("(")
	if len(e.tokens) == 0 {
		e.failed = true
		return term{}
	}
	name := e.tokens[0].text
	e.tokens = e.tokens[1:]
	e.failed = bracketed && !e.accept(")")
	return ofTruth(e.known[name])
}

// closing returns the index of the bracket that closes the one which tokens start with, or their number.
func closing(tokens []token) int {
	depth := 0
	for i, t := range tokens {
		if t.is("(") {
			depth++
		} else if t.is(")") {
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return len(tokens)
}
