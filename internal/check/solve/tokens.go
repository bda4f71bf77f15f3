package solve

import (
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/lang/literal"
	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
)

const (
	// span is how many lines a condition is taken to run over.
	span = 8
	// maxTokensPerLine keeps a table from taking all the time.
	maxTokensPerLine = 12
)

var (
	definition = regexp.MustCompile(`#\s*define\s+(\w+)|(\w{3,})\s*(?:\[\w*\]\s*)?=[^=]`)
	identifier = regexp.MustCompile(`[A-Za-z_]\w{2,}`)
	// goesOn matches the end of a line whose condition is not over, and wentOn the start of the next.
	goesOn = regexp.MustCompile(`(&&|\|\||[(,=])\s*$`)
	wentOn = regexp.MustCompile(`^\s*(&&|\|\|)`)
)

// source is the text of the changed lines.
type source struct {
	texts map[change.Line]string
	// defined holds the constants that the change gives a name to.
	defined map[string][]literal.Literal
	// suggested holds what some lines are known to want, though their text may not show it.
	suggested map[change.Line][]string
}

func newSource(texts map[change.Line]string) source {
	s := source{texts: texts, defined: map[string][]literal.Literal{}, suggested: map[change.Line][]string{}}
	for line, text := range texts {
		if match := definition.FindStringSubmatch(text); match != nil {
			name := line.File + " " + match[1] + match[2]
			if constants := literal.Scan(text); len(s.defined[name]) < len(constants) {
				s.defined[name] = constants
			}
		}
	}
	return s
}

// statement returns a line's text, and that of the changed lines which continue it.
func (s source) statement(line change.Line) []string {
	texts := []string{s.texts[line]}
	for len(texts) < span {
		line.Number++
		next, changed := s.texts[line]
		if !changed || !goesOn.MatchString(texts[len(texts)-1]) && !wentOn.MatchString(next) {
			break
		}
		texts = append(texts, next)
	}
	return texts
}

// condition returns the whole of the condition that a line is part of.
func (s source) condition(line change.Line) string {
	for range span {
		above := change.Line{File: line.File, Number: line.Number - 1}
		if text, changed := s.texts[above]; !changed || !goesOn.MatchString(text) && !wentOn.MatchString(s.texts[line]) {
			break
		}
		line = above
	}
	return strings.Join(strings.Fields(strings.Join(s.statement(line), " ")), " ")
}

// tokens returns what an input might have to hold, to get past a line.
func (s source) tokens(line change.Line) []string {
	var constants []literal.Literal
	for _, text := range s.statement(line) {
		constants = append(constants, literal.Scan(text)...)
		for _, name := range identifier.FindAllString(text, -1) {
			if !definition.MatchString(text) || !strings.Contains(definition.FindString(text), name) {
				constants = append(constants, s.defined[line.File+" "+name]...)
			}
		}
	}
	var tokens []string
	var bytewise []byte
	for _, constant := range constants {
		switch {
		case constant.Kind == literal.String:
			tokens = append(tokens, spellings(constant.Text)...)
		case constant.Value > math.MaxUint8:
			tokens = append(tokens, encodings(constant.Value)...)
		case constant.Telling && constant.Value != 0:
			bytewise = append(bytewise, byte(constant.Value))
		}
	}
	var distinct []string
	for _, token := range slices.Concat(s.suggested[line], []string{string(bytewise)}, tokens) {
		if len(token) > 1 && len(token) <= recipe.MaxTokenSize && len(distinct) < maxTokensPerLine && !slices.Contains(distinct, token) {
			distinct = append(distinct, token)
		}
	}
	return distinct
}

// spellings leaves out a message, and adds a name without the prefix that a
// program may have put before what it read.
func spellings(text string) []string {
	const mostBlanks = 3
	if strings.Count(text, " ") > mostBlanks || strings.Contains(text, "%s") || strings.Contains(text, "%d") {
		return nil
	}
	if i := strings.IndexAny(text, "_.:/"); i >= 0 {
		return []string{text, text[i+1:]}
	}
	return []string{text}
}

func encodings(value uint64) []string {
	size := 8
	for size > 2 && value>>(size*4) == 0 {
		size /= 2
	}
	return []string{
		string(binary.LittleEndian.AppendUint64(nil, value)[:size]),
		string(binary.BigEndian.AppendUint64(nil, value)[8-size:]),
		strconv.FormatUint(value, 10),
	}
}
