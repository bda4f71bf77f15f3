package recipe

import (
	"embed"
	"path"
	"slices"
)

// Toolchain makes programs of the harnesses in a language other than C and C++.
type Toolchain struct {
	// Suffix is that of its harnesses, and of the package's own sources.
	Suffix string
	// Scripts is a folder with lilygate-build.sh, whose arguments are the flavour and the harness. That leaves the
	// program /opt/harness. It, or /opt/harness.so, has the lines of the package's source in its debug information.
	Scripts embed.FS
	// Env is for the program, and AddressSpace too if its runtime reserves more than C's.
	Env          []string
	AddressSpace uint64
}

func hasToolchain(name string) bool {
	return slices.Contains([]string{".py", ".go", ".rs"}, path.Ext(name))
}

// HasToolchain reports whether a target is a harness in Python, Go or Rust.
func (t Target) HasToolchain() bool {
	return hasToolchain(t.Harness)
}

// IsHarness reports whether a name suits a harness in any language.
func IsHarness(name string) bool {
	return IsSource(name) || IsPlain(name) && hasToolchain(name)
}
