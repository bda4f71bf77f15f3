package c

import (
	"slices"
	"strings"

	"lilygate/internal/lang/libc"
	"lilygate/internal/model/capability"
)

// scope follows which function the code is in, by its brackets alone.
type scope struct {
	position
	// branches are the positions at each open #if, since every branch starts from there.
	branches []position
	onLoad   map[string]bool
	// variables are those that the function declares under a name that the C library has too.
	variables []string
}

type position struct {
	function string
	// braces counts within a function or an initializer, and brackets anywhere.
	braces, brackets int
	// declared is the name before the first bracket of the present declaration.
	declared              string
	inInitializer, isHook bool
}

var attributeWords = []string{"__attribute__", "__attribute", "__declspec", "alignas", "asm", "__asm__", "decltype", "typeof"}

func (s *scope) branch(directive string) {
	last := len(s.branches) - 1
	switch {
	case strings.HasPrefix(directive, "if"):
		s.branches = append(s.branches, s.position)
	case last < 0:
	case strings.HasPrefix(directive, "el"):
		s.position = s.branches[last]
	case directive == "endif":
		s.branches = s.branches[:last]
	}
}

func (s *scope) see(tokens []token, i int) {
	t, previous := tokens[i], before(tokens, i, 1)
	switch {
	case t.kind == word:
		s.word(tokens, i)
	case t.is("("):
		if s.declared == "" && s.brackets == 0 && previous.kind == word && !slices.Contains(attributeWords, previous.text) {
			s.declared = previous.text
		}
		s.brackets++
	case t.is(")"):
		s.brackets = max(s.brackets-1, 0)
	case t.is("{") && (s.function != "" || s.inInitializer):
		s.braces++
	case t.is("{") && s.declared != "":
		s.noteHook()
		s.function, s.braces = s.declared, 1
	case t.is("}") && s.braces > 1, t.is("}") && s.inInitializer && s.braces == 1:
		s.braces--
	case t.is("=") && s.function == "" && s.brackets == 0 && !previous.is("operator"):
		s.inInitializer = true
	case t.is("}"), t.is(";") && s.braces == 0:
		s.noteHook()
		s.position, s.variables = position{}, nil
	}
}

func (s *scope) word(tokens []token, i int) {
	t, previous := tokens[i], before(tokens, i, 1)
	if name := strings.Trim(t.text, "_"); s.function == "" && (name == "constructor" || name == "destructor") {
		s.isHook = s.isHook || s.brackets >= 2 || previous.is("::")
	}
	if t.is("ifunc") && i+2 < len(tokens) && tokens[i+2].kind == text {
		s.onLoad[tokens[i+2].text] = true
	}
	followsType := previous.kind == word && !slices.Contains(statementWords, previous.text) ||
		previous.is("*") && before(tokens, i, 2).kind == word
	isCalled := i+1 < len(tokens) && tokens[i+1].is("(")
	if followsType && !isCalled && libc.Matters(t.text) && !s.shadows(t.text) {
		s.variables = append(s.variables, t.text)
	}
}

func (s *scope) noteHook() {
	if s.isHook && s.declared != "" {
		s.onLoad[s.declared] = true
	}
}

func (s *scope) shadows(name string) bool {
	return slices.Contains(s.variables, name)
}

func (s *scope) entryOf(function string) capability.Entry {
	switch {
	case s.onLoad[function]:
		return capability.OnLoad
	case function == "main":
		return capability.OnStart
	default:
		return capability.OnCall
	}
}
