package c

import (
	"regexp"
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
	for i, t := range tokens {
		if !t.startsDirective() {
			continue
		}
		directive := tokens[i+1:]
		if end := slices.IndexFunc(directive, func(t token) bool { return t.first }); end >= 0 {
			directive = directive[:end]
		}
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

var privilege = regexp.MustCompile(`(?i)(^|_)((e|r|s|fs)?[ug]id|root|admin|priv(ileged?|s)?|superuser|auth(enticated|orized|ed)?|cap_effective)$`)

// Grant is an assignment of a constant to a privilege inside a condition, where it passes for a comparison.
type Grant struct {
	Line int
	Name string
}

// Grants returns those of a file.
func Grants(source []byte) (grants []Grant) {
	tokens, _, _ := tokenize(source, false)
	depth := 0
	for i, t := range tokens {
		switch {
		case t.is("(") && (depth > 0 || i > 0 && (tokens[i-1].is("if") || tokens[i-1].is("while"))):
			depth++
		case t.is(")") && depth > 0:
			depth--
		case t.is(";"):
			depth = 0
		case depth > 0 && t.is("=") && i+2 < len(tokens) && privilege.MatchString(tokens[i-1].text):
			value, next := tokens[i+1], tokens[i+2]
			isConstant := value.kind == number || value.is("true") || value.is("TRUE")
			if isConstant && (next.is(")") || next.is("&&") || next.is("||") || next.is(",")) {
				grants = append(grants, Grant{Line: int(t.line), Name: tokens[i-1].text})
			}
		}
	}
	return grants
}
