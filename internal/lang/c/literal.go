package c

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

var stringPrefixes = []string{"", "L", "u", "U", "u8"}

// word reads a name or a number. It drops the prefix of a string, and reads a raw string whole.
func (t *tokenizer) word() (kind, string) {
	isNumber := isDigit(t.peek())
	var read []byte
	isSeparator := func(c int) bool { // As in 1'000.
		return isNumber && c == '\'' && t.at+1 < len(t.source) && isWordByte(int(t.source[t.at+1]))
	}
	for c := t.peek(); isWordByte(c) || isNumber && c == '.' || isSeparator(c); c = t.peek() {
		if t.next() != '\'' {
			read = append(read, byte(c))
		}
	}
	name := string(read)
	prefix, isRaw := strings.CutSuffix(name, "R")
	switch {
	case isNumber:
		return number, name
	case t.peek() != '"' || !slices.Contains(stringPrefixes, prefix):
		return word, name
	case !isRaw:
		return word, ""
	}
	if content, found := t.raw(); found {
		return text, content
	}
	return word, name
}

func (t *tokenizer) raw() (string, bool) {
	const longestDelimiter = 16
	rest := t.source[t.at+1:]
	opening := bytes.IndexByte(rest[:min(len(rest), longestDelimiter+1)], '(')
	if opening < 0 || bytes.ContainsAny(rest[:opening], " )\\\t\r\n") {
		return "", false
	}
	content, after, _ := bytes.Cut(rest[opening+1:], []byte(")"+string(rest[:opening])+`"`))
	t.line += int32(bytes.Count(content, []byte("\n")))
	t.at = len(t.source) - len(after)
	return string(content), true
}

func unescape(quoted string) string {
	var plain []byte
	for {
		before, after, found := strings.Cut(quoted, `\`)
		plain = append(plain, before...)
		if !found || after == "" {
			return string(plain)
		}
		var c byte
		c, quoted = escape(after)
		plain = append(plain, c)
	}
}

// escape reads what follows a backslash.
func escape(after string) (c byte, rest string) {
	digits, base, most := "01234567", 8, 3
	switch {
	case strings.IndexByte("abfnrtv", after[0]) >= 0:
		return "\a\b\f\n\r\t\v"[strings.IndexByte("abfnrtv", after[0])], after[1:]
	case after[0] == 'x':
		after, digits, base, most = after[1:], "0123456789abcdefABCDEF", 16, len(after)
	case strings.IndexByte(digits, after[0]) < 0:
		return after[0], after[1:]
	}
	count := min(most, len(after)-len(strings.TrimLeft(after, digits)))
	value, _ := strconv.ParseUint(after[max(0, count-3):count], base, 16)
	return byte(value), after[count:]
}

// integer reads a number as C writes it.
func integer(literal string) (uint64, bool) {
	n, err := strconv.ParseUint(strings.TrimRight(literal, "uUlL"), 0, 64)
	return n, err == nil
}
