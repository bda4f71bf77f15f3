package c

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

type kind uint8

const (
	punctuation kind = iota
	word
	number
	// text is a string, with its escapes undone.
	text
	character
)

type token struct {
	text string
	// line and last are those that it starts and ends on.
	line, last int32
	kind       kind
	// first says that it starts a line, as the preprocessor counts lines.
	first bool
}

func (t token) is(text string) bool {
	return t.text == text && (t.kind == punctuation || t.kind == word)
}

func (t token) startsDirective() bool {
	return t.first && t.is("#")
}

// tokenizer goes through the text as a compiler does: a backslash joins lines before anything else is looked at.
type tokenizer struct {
	source []byte
	at     int
	line   int32
	lines  []Line
	tokens []token
}

func tokenize(source []byte, isAssembler bool) ([]token, []Line, error) {
	// gcc ends a line at a lone carriage return too. It keeps its number here, as it does in a diff.
	source = bytes.TrimPrefix(source, []byte("\xef\xbb\xbf"))
	t := &tokenizer{source: source, line: 1, lines: make([]Line, bytes.Count(source, []byte("\n"))+1)}
	for i := range t.lines {
		t.lines[i].Blank = true
	}
	if err := checkTrigraphs(source); err != nil {
		return nil, nil, err
	}
	for first := true; t.peek() != end; {
		switch c := t.peek(); {
		case c == '\n' || c == '\r':
			first = true
			t.next()
		case c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == 0:
			t.next()
		case t.accept("/*"):
			if !t.skipPast("*/") {
				return nil, nil, errors.New("a comment has no end")
			}
		case t.accept("//"):
			t.skipLine()
		default:
			t.take(first, isAssembler)
			first = false
		}
	}
	if len(source) == 0 || source[len(source)-1] == '\n' {
		t.lines = t.lines[:len(t.lines)-1]
	}
	return t.tokens, t.lines, nil
}

// checkTrigraphs refuses the two that make comments and directives depend on the compiler's options.
func checkTrigraphs(source []byte) error {
	number := 0
	for line := range bytes.Lines(source) {
		number++
		if line = bytes.TrimSpace(line); bytes.HasSuffix(line, []byte("??/")) || bytes.HasPrefix(line, []byte("??=")) {
			return fmt.Errorf("line %d has a trigraph, which only some compilers act on", number)
		}
	}
	return nil
}

const end = -1

// peek returns the next byte, past any joins of lines.
func (t *tokenizer) peek() int {
	for t.at < len(t.source) && t.source[t.at] == '\\' {
		rest := bytes.TrimLeft(t.source[t.at+1:], " \t\f\v\x00")
		joined := bytes.TrimPrefix(rest, []byte("\r"))
		if after, found := bytes.CutPrefix(joined, []byte("\n")); found {
			t.lines[t.line-1].Blank = false // Joining changes what the next line means.
			joined = after
			t.line++
		} else if len(joined) == len(rest) {
			break
		}
		t.at = len(t.source) - len(joined)
	}
	if t.at == len(t.source) {
		return end
	}
	return int(t.source[t.at])
}

func (t *tokenizer) next() int {
	c := t.peek()
	if c != end {
		t.at++
	}
	if c == '\n' {
		t.line++
	}
	return c
}

func (t *tokenizer) accept(expected string) bool {
	at, line := t.at, t.line
	for i := range len(expected) {
		if t.next() != int(expected[i]) {
			t.at, t.line = at, line
			return false
		}
	}
	return true
}

func (t *tokenizer) skipPast(closing string) bool {
	for !t.accept(closing) {
		if t.next() == end {
			return false
		}
	}
	return true
}

func (t *tokenizer) atLineEnd() bool {
	c := t.peek()
	return c == end || c == '\n' || c == '\r'
}

func (t *tokenizer) skipLine() {
	for !t.atLineEnd() {
		t.next()
	}
}

func isDigit(c int) bool {
	return c >= '0' && c <= '9'
}

func isWordByte(c int) bool {
	return isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_' || c == '$' || c >= 0x80
}

var (
	operators = []string{"->", "::", "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>"}
	digraphs  = [][2]string{{"%:%:", "##"}, {"%:", "#"}, {"<%", "{"}, {"%>", "}"}}
)

func (t *tokenizer) take(first, isAssembler bool) {
	tok := token{line: t.line, first: first}
	switch c := t.peek(); {
	case c == '<' && t.followsInclude():
		tok.kind, tok.text = character, t.until('>')
	case c == '"':
		tok.kind, tok.text = text, unescape(t.until('"'))
	case c == '\'' && !isAssembler:
		tok.kind, tok.text = character, unescape(t.until('\''))
	case isWordByte(c):
		tok.kind, tok.text = t.word()
	default:
		tok.text = t.operator()
	}
	tok.last = t.line
	for line := tok.line; line <= tok.last; line++ {
		t.lines[line-1].Blank = false
	}
	if tok.text != "" || tok.kind != word {
		t.tokens = append(t.tokens, tok)
	}
}

// followsInclude reports whether a header's name comes next, in which /* starts no comment.
func (t *tokenizer) followsInclude() bool {
	n := len(t.tokens)
	if n >= 2 && t.tokens[n-1].is("(") {
		return strings.HasPrefix(t.tokens[n-2].text, "__has_include")
	}
	return n >= 2 && t.tokens[n-2].startsDirective() &&
		(strings.HasPrefix(t.tokens[n-1].text, "include") || t.tokens[n-1].is("import") || t.tokens[n-1].is("embed"))
}

func (t *tokenizer) operator() string {
	for _, pair := range digraphs {
		if t.accept(pair[0]) {
			return pair[1]
		}
	}
	for _, operator := range operators {
		if t.accept(operator) {
			return operator
		}
	}
	return string(rune(t.next()))
}

// until reads what is quoted. Like a compiler, it ends with the line if the closing mark is missing.
func (t *tokenizer) until(closing int) string {
	var quoted []byte
	for t.next(); !t.atLineEnd(); {
		c := t.next()
		if c == closing {
			break
		}
		quoted = append(quoted, byte(c))
		if c == '\\' && closing != '>' && !t.atLineEnd() {
			quoted = append(quoted, byte(t.next()))
		}
	}
	return string(quoted)
}
