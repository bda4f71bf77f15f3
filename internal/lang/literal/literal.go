// Package literal owns the reading of constants out of C and C++ source. It
// looks at one line at a time and understands no more than it needs to.
package literal

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind is a sort of constant.
type Kind uint8

// The kinds. A character is a Number.
const (
	String Kind = iota
	Number
)

// Literal is one constant.
type Literal struct {
	Kind  Kind
	Text  string
	Value uint64
	// Telling marks a number that is written as a character, or tested for equality.
	Telling bool
}

// IsSource reports whether a file's name is that of C or C++ that is compiled by itself.
func IsSource(name string) bool {
	return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".c++", ".C"}, path.Ext(name))
}

// IsHeader reports whether a file's name is that of a header.
func IsHeader(name string) bool {
	return slices.Contains([]string{".h", ".hh", ".hpp", ".hxx"}, path.Ext(name))
}

// lexeme matches comments and names too, so that what is inside them is passed over.
var lexeme = regexp.MustCompile(`//.*|/\*.*?(?:\*/|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|\w+|[=!]=|\S`)

// Scan returns the constants on a line, in order.
func Scan(line string) []Literal {
	var found []Literal
	lexemes := lexeme.FindAllString(line, -1)
	if len(lexemes) > 1 && lexemes[0] == "#" && lexemes[1] == "include" {
		return nil
	}
	compares := func(i int) bool {
		return 0 <= i && i < len(lexemes) && slices.Contains([]string{"==", "!=", "case"}, lexemes[i])
	}
	for i, word := range lexemes {
		switch quoted := len(word) > 2; {
		case word[0] == '"' && quoted:
			found = append(found, Literal{Kind: String, Text: unescape(word[1 : len(word)-1])})
		case word[0] == '\'' && quoted:
			if text := unescape(word[1 : len(word)-1]); len(text) == 1 {
				found = append(found, Literal{Kind: Number, Value: uint64(text[0]), Telling: true})
			}
		case '0' <= word[0] && word[0] <= '9':
			if value, err := strconv.ParseUint(strings.TrimRight(word, "uUlL"), 0, 64); err == nil {
				found = append(found, Literal{Kind: Number, Value: value, Telling: compares(i-1) || compares(i+1)})
			}
		}
	}
	return found
}

var escape = regexp.MustCompile(`\\(?:x[[:xdigit:]]{1,2}|[0-7]{1,3}|.)`)

// unescape is not strconv's, which refuses C's short octal and hexadecimal escapes.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		body := sequence[1:]
		if i := strings.Index("abefnrtv", body); i >= 0 {
			return "\a\b\x1b\f\n\r\t\v"[i : i+1]
		}
		if value, err := strconv.ParseUint("0"+body, 0, 16); err == nil {
			return string([]byte{byte(value)})
		}
		return body
	})
}

// BecomesCode reports whether a file's name is that of one that a C compiler, an assembler or a parser generator is given.
func BecomesCode(name string) bool {
	return IsSource(name) || IsHeader(name) || slices.Contains([]string{".inc", ".inl", ".y", ".l", ".re", ".s", ".S"}, path.Ext(name))
}
