package c

import (
	"slices"
	"strings"

	"lilygate/internal/lang/libc"
)

// longestCall bounds the tokens in which a call's arguments are looked for. Those beyond count as computed.
const longestCall = 512

// flags are the macros of the C library whose bits the rules look at.
var flags = map[string]uint64{
	"NULL": 0, "nullptr": 0, "O_RDONLY": 0, "O_WRONLY": 1, "O_RDWR": 2, "S_ISUID": 0o4000, "S_ISGID": 0o2000,
	"S_IWOTH": 2, "S_IRWXO": 7, "PROT_NONE": 0, "PROT_READ": 1, "PROT_WRITE": 2, "PROT_EXEC": 4,
}

// splitArguments takes tokens that start with a bracket.
func splitArguments(tokens []token) [][]token {
	tokens = tokens[:min(len(tokens), longestCall)]
	var arguments [][]token
	start, depth := 1, 0
	for i, t := range tokens {
		switch {
		case t.is("("), t.is("{"), t.is("["):
			depth++
		case t.is(")"), t.is("}"), t.is("]"):
			depth--
		}
		if depth == 0 || depth == 1 && t.is(",") {
			arguments, start = append(arguments, tokens[start:max(i, start)]), i+1
		}
		if depth == 0 {
			break
		}
	}
	return arguments
}

// argument works out one that is made of strings, or of numbers and flags joined by |.
func (r *reader) argument(tokens []token) libc.Argument {
	var a libc.Argument
	var joined strings.Builder
	var bits uint64
	var hasText, hasNumber bool
	for _, t := range r.expand(tokens) {
		n, isNumber := numberOf(t)
		switch {
		case t.kind == text:
			joined.WriteString(t.text)
			hasText = true
		case isNumber:
			bits, hasNumber = bits|n, true
		case !t.is("|") && !t.is("(") && !t.is(")"):
			a.Computed = true
		}
	}
	if hasText {
		constant, _, _ := strings.Cut(joined.String(), "\x00")
		a.Texts = []string{constant}
	}
	if hasNumber {
		a.Numbers = []uint64{bits}
	}
	return a
}

func numberOf(t token) (uint64, bool) {
	switch {
	case t.kind == number:
		return integer(t.text)
	case t.kind != word:
		return 0, false
	case strings.HasPrefix(t.text, "AF_"), strings.HasPrefix(t.text, "PF_"):
		n, known := libc.Families[t.text[len("AF_"):]]
		return n, known
	}
	n, known := flags[t.text]
	return n, known
}

// expand replaces the macros that the file defines once, as constants.
func (r *reader) expand(tokens []token) []token {
	var expanded []token
	for _, t := range tokens {
		if body := r.constants[t.text]; t.kind == word && body != nil {
			expanded = append(expanded, body...)
		} else {
			expanded = append(expanded, t)
		}
	}
	return expanded
}

func constantsOf(statements []statement) map[string][]token {
	const longest = 8
	constants := map[string][]token{}
	for _, s := range statements {
		if s.directive() != "define" || len(s.tokens) < 2 {
			continue
		}
		name, body := s.tokens[1].text, s.tokens[2:]
		_, again := constants[name]
		isConstant := !slices.ContainsFunc(body, func(t token) bool { return t.kind != text && t.kind != number })
		if again || !isConstant || len(body) == 0 || len(body) > longest {
			body = nil
		}
		constants[name] = body
	}
	return constants
}
