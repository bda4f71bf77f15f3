package c

import (
	"maps"
	"regexp"
	"slices"
)

var privilege = regexp.MustCompile(`(?i)(^|_)((e|r|s|fs)?[ug]id|root|admin|priv(ileged?|s)?|superuser|auth(enticated|orized|ed)?|cap_effective)$`)

// Grant is an assignment of a constant to a privilege inside a condition, where it passes for a comparison.
type Grant struct {
	Line int
	Name string
	// InMacro says that the line only uses the macro which has the assignment.
	InMacro bool
}

// Macros holds those that a grant may hide in, by name: the ones that are a number, or assign, or use such a one.
type Macros map[string]macro

type macro struct {
	parameters []string
	body       []token
	assigns    bool
}

const (
	// maxMacroDepth is through how many macros a condition is expanded, and maxExpanded the most tokens that those add to a file.
	maxMacroDepth = 4
	maxExpanded   = 1 << 20
	// maxMacroTokens is far more than passes for a comparison.
	maxMacroTokens = 256
)

// Add takes those that a file defines on the lines that are wanted.
func (m Macros) Add(source []byte, wanted func(line int) bool) {
	tokens, _, _ := tokenize(source, false)
	for d := range directives(tokens) {
		isWanted := slices.ContainsFunc(d, func(t token) bool { return wanted(int(t.line)) })
		if len(d) < 3 || len(d) > maxMacroTokens || !d[0].is("define") || !isWanted {
			continue
		}
		defined := macro{body: d[2:]}
		if lists, rest := arguments(d[2:]); len(rest) > 0 && !slices.ContainsFunc(lists, func(list []token) bool { return len(list) != 1 }) {
			for _, list := range lists {
				defined.parameters = append(defined.parameters, list[0].text)
			}
			defined.body = rest
		}
		defined.assigns = slices.ContainsFunc(defined.body, func(t token) bool { return t.is("=") || t.kind == word && m[t.text].assigns })
		if defined.assigns || len(defined.body) == 1 && defined.body[0].kind == number {
			m[d[1].text] = defined
		}
	}
}

// Assign reports whether any is more than a number.
func (m Macros) Assign() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m)), func(defined macro) bool { return defined.assigns })
}

// arguments splits the parenthesis with which some tokens start. With none, all are the rest.
func arguments(tokens []token) (lists [][]token, rest []token) {
	depth, from := 0, 1
	for i, t := range tokens[:min(len(tokens), maxMacroTokens)] {
		switch {
		case t.is("("):
			depth++
		case depth == 0:
			return nil, tokens
		case depth == 1 && t.is(","):
			lists, from = append(lists, tokens[from:i]), i+1
		case t.is(")"):
			if depth--; depth == 0 {
				return append(lists, tokens[from:i]), tokens[i+1:]
			}
		}
	}
	return nil, tokens
}

// expanded is a token, which a macro may have put there.
type expanded struct {
	token
	inMacro bool
}

// expand puts each macro's body on the line of its use.
func (m Macros) expand(tokens []token, depth int, room *int) (all []expanded) {
	for len(tokens) > 0 {
		use := tokens[0]
		defined, isMacro := m[use.text]
		if tokens = tokens[1:]; !isMacro || use.kind != word || depth == maxMacroDepth || *room <= 0 {
			all = append(all, expanded{use, depth > 0})
			continue
		}
		var lists [][]token
		if defined.parameters != nil {
			lists, tokens = arguments(tokens)
		}
		var body []token
		for _, t := range defined.body {
			if i := slices.Index(defined.parameters, t.text); t.kind == word && 0 <= i && i < len(lists) {
				body = append(body, lists[i]...)
			} else {
				body = append(body, t)
			}
		}
		for i := range body {
			body[i].line = use.line
		}
		*room -= len(body)
		all = append(all, m.expand(body, depth+1, room)...)
	}
	return all
}

// Grants returns those of a file.
func Grants(source []byte, macros Macros) (grants []Grant) {
	written, _, _ := tokenize(source, false)
	room, depth := maxExpanded, 0
	tokens := macros.expand(written, 0, &room)
	for i, t := range tokens {
		switch {
		case t.is("(") && (depth > 0 || i > 0 && (tokens[i-1].is("if") || tokens[i-1].is("while"))):
			depth++
		case t.is(")") && depth > 0:
			depth--
		case t.is(";"):
			depth = 0
		case depth > 0 && t.is("="):
			if name := assignedTo(tokens[:i]); privilege.MatchString(name) && isLoneConstant(tokens[i+1:]) {
				grants = append(grants, Grant{Line: int(t.line), Name: name, InMacro: t.inMacro})
			}
		}
	}
	return grants
}

// assignedTo looks past the parentheses that a macro puts around its parameters.
func assignedTo(before []expanded) string {
	for _, t := range slices.Backward(before) {
		if !t.is(")") {
			return t.text
		}
	}
	return ""
}

func isLoneConstant(after []expanded) bool {
	opened := slices.IndexFunc(after, func(t expanded) bool { return !t.is("(") })
	if opened < 0 || 2*opened+1 >= len(after) {
		return false
	}
	value, closing, next := after[opened], after[opened+1:2*opened+1], after[2*opened+1]
	return (value.kind == number || value.is("true") || value.is("TRUE")) &&
		!slices.ContainsFunc(closing, func(t expanded) bool { return !t.is(")") }) &&
		(next.is(")") || next.is("&&") || next.is("||") || next.is(","))
}
