package lang

import (
	"bytes"
	"text/template"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/recipe"
)

// Fuzzer says how the harnesses of one language are written, known and built.
// The files of a harness are by name, and the harness itself is "harness" with the toolchain's suffix.
type Fuzzer struct {
	Language Language
	recipe.Toolchain
	// Unit names the module or package of an installed file, the same in every version. It is empty if no harness can use the file.
	Unit func(installed string) string
	// Call says how a harness calls a function, given the others of its file. It is empty unless that is public, and may take text or bytes.
	Call func(f syntax.Declared, beside []syntax.Declared) string
	// Generate returns a harness that makes some calls of the unit that a file is in.
	Generate func(installed string, calls []string) map[string][]byte
	// Adopt returns nil unless a file is a harness of upstream's. A file of its folder is installed as neighbour, if any is.
	Adopt func(content []byte, neighbour string) map[string][]byte
	// Respell, if set, writes the constants of a line as C does, for check/solve.
	Respell func(line string) string
}

// Fill is for a template that is part of the program, and whose data are strings.
func Fill(t *template.Template, data any) []byte {
	var out bytes.Buffer
	if err := t.Execute(&out, data); err != nil {
		panic(err)
	}
	return out.Bytes()
}
