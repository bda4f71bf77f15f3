package lang

import (
	"embed"

	"lilygate/internal/lang/syntax"
)

// ParserDir is where a reader's scripts are in the sandbox.
const ParserDir = "/opt/parser"

// Reader says how the files of one language become syntax trees, and what its libraries do.
type Reader struct {
	Language Language
	// Packages are those of Debian's that the parser needs.
	Packages []string
	// Scripts go to ParserDir. Setup, if set, names the one that bash runs there once, as root, to compile the parser.
	Scripts embed.FS
	Setup   string
	// Parser is a command that is given the path of a file on each line of its input. For each it prints a line with
	// a [syntax.Node], and flushes that. It never runs what it reads.
	Parser []string
	// Parse takes its place for a language whose parser is a library for Go.
	Parse func(data []byte) (*syntax.Node, error)
	// Library is in TOML. Python's explains the form.
	Library string
}
