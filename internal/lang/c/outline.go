package c

import (
	"iter"
	"slices"
)

// Outline is what some lines of a file do to the code of others.
type Outline struct {
	// Macros holds those that they define, in whole or in part, with a condition or a call.
	Macros map[string]bool
	// Renumbers says that they have a #line directive, and Claims holds the files that those name.
	Renumbers bool
	Claims    []string
}

// OutlineOf looks at the lines that are wanted. It is empty for a file that cannot be read.
func OutlineOf(source []byte, wanted func(line int) bool) Outline {
	o := Outline{Macros: map[string]bool{}}
	tokens, _, _ := tokenize(source, false)
	for directive := range directives(tokens) {
		switch {
		case !slices.ContainsFunc(directive, func(t token) bool { return wanted(int(t.line)) }):
		case directive[0].is("line"), directive[0].kind == number:
			o.Renumbers = true
			if at := slices.IndexFunc(directive, func(t token) bool { return t.kind == text }); at >= 0 && !slices.Contains(o.Claims, directive[at].text) {
				o.Claims = append(o.Claims, directive[at].text)
			}
		case directive[0].is("define") && len(directive) > 2 && acts(directive[2:]):
			o.Macros[directive[1].text] = true
		}
	}
	return o
}

// directives yields the tokens of each, less its "#".
func directives(tokens []token) iter.Seq[[]token] {
	return func(yield func([]token) bool) {
		for i, t := range tokens {
			if !t.startsDirective() {
				continue
			}
			directive := tokens[i+1:]
			if end := slices.IndexFunc(directive, func(t token) bool { return t.first }); end >= 0 {
				directive = directive[:end]
			}
			if !yield(directive) {
				return
			}
		}
	}
}

func acts(body []token) bool {
	for i, t := range body {
		if t.is("?") || t.is("&&") || t.is("||") || t.is("==") || i > 0 && t.is("(") && body[i-1].kind == word {
			return true
		}
	}
	return false
}

// LinesWith returns the lines that have one of some words, in order.
func LinesWith(source []byte, words map[string]bool) (lines []int) {
	tokens, _, _ := tokenize(source, false)
	for _, t := range tokens {
		if t.kind == word && words[t.text] {
			lines = append(lines, int(t.line))
		}
	}
	return slices.Compact(lines)
}
