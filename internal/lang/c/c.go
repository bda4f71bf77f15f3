// Package c reads C, C++ and assembler source that no build here has compiled. It is pure.
//
// It sees one file, and expands no macro but those that stand for a constant. A name that is dangerous counts where
// it is written, so a macro's use counts at its definition.
package c

import (
	"fmt"
	"path"
	"slices"

	"lilygate/internal/model/capability"
)

// Past these limits a file is refused.
const (
	MaxSize = 64 << 20
	// MaxDepth bounds the nesting of conditions, and of the expression in one.
	MaxDepth = 256
	MaxUses  = 100_000
)

// File is what reading shows.
type File struct {
	// Lines has the first at index 0. #line has no effect on them.
	Lines []Line
	// Uses are in the order of their lines, foreign ones included. Each has Line, and a Path if it is in a function.
	Uses []capability.Use
}

// Line says whether one can act.
type Line struct {
	// Blank says that it holds only space and comments.
	Blank bool
	// Foreign says that its conditions hold only on systems that Debian does not build for, or never.
	Foreign bool
	// Conditional says that it lies under some condition other than an include guard, and Processor that one of
	// those names a processor, a word size or a byte order.
	Conditional, Processor bool
}

// Line returns one by its number, from 1.
func (f *File) Line(number int) Line {
	if number < 1 || number > len(f.Lines) {
		return Line{}
	}
	return f.Lines[number-1]
}

var (
	assemblerSuffixes = []string{".s", ".S", ".sx", ".asm"}
	cSuffixes         = []string{".c", ".h", ".i", ".inc", ".def"}
	cxxSuffixes       = []string{".cc", ".cpp", ".cxx", ".c++", ".C", ".hh", ".hpp", ".hxx", ".h++", ".H", ".ipp", ".tcc", ".inl"}
)

// IsSource reports whether a path is named as such source is.
func IsSource(name string) bool {
	return slices.Contains(slices.Concat(assemblerSuffixes, cSuffixes, cxxSuffixes), path.Ext(name))
}

// Read reads a file's text. Its name only tells assembler and C++ from C, and becomes each use's File.
func Read(name string, text []byte) (*File, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: it is larger than %d bytes", name, MaxSize)
	}
	isAssembler := slices.Contains(assemblerSuffixes, path.Ext(name))
	tokens, lines, err := tokenize(text, isAssembler)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	statements := split(tokens)
	if err := markConditions(statements, lines); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r := newReader(statements, slices.Contains(cxxSuffixes, path.Ext(name)))
	uses := r.read(statements, isAssembler)
	if len(uses) > MaxUses {
		return nil, fmt.Errorf("%s: it has more than %d calls to judge", name, MaxUses)
	}
	for i := range uses {
		uses[i].File = name
	}
	return &File{Lines: lines, Uses: uses}, nil
}

// statement is a directive without its #, or all the code between two.
type statement struct {
	isDirective bool
	tokens      []token
	first, last int
}

func (s statement) directive() string {
	if !s.isDirective || len(s.tokens) == 0 {
		return ""
	}
	return s.tokens[0].text
}

func split(tokens []token) []statement {
	var statements []statement
	for len(tokens) > 0 {
		isDirective, end := tokens[0].startsDirective(), 1
		for end < len(tokens) && !tokens[end].startsDirective() && (!isDirective || !tokens[end].first) {
			end++
		}
		s := statement{isDirective, tokens[:end], int(tokens[0].line), int(tokens[end-1].last)}
		if isDirective {
			s.tokens = s.tokens[1:]
		}
		statements, tokens = append(statements, s), tokens[end:]
	}
	return statements
}
