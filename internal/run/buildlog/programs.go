package buildlog

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Kind is a set of programs.
type Kind struct {
	names *regexp.Regexp
	// known saves matching a name again at each file that a step opens.
	known sync.Map
}

// Programs matches names, with any target triplet before them and any version after.
func Programs(names string) *Kind {
	const triplet, version = `(?:(?:[\w.]+-){2,4})?`, `(?:-?\d[\d.]*)?(?:\.genuine)?`
	oneOf := "(?:" + strings.Join(strings.Fields(names), "|") + ")"
	return &Kind{names: regexp.MustCompile("^" + triplet + oneOf + version + "$")}
}

// Toolchain holds what turns source into machine code, and not the drivers that start it.
// ccache stands in for all that.
var Toolchain = Programs(`cc1\w* f951 gnat1 d21 go1 crab1 lto1 clang llc tcc zig rustc ldc2 ppc(?:x64|a64)
	compile asm cgo link ccache as nasm yasm ld(?:\.\w+)? gold lld mold`)

// Is never holds for a program that the package brought, whatever that calls itself.
func (s *Step) Is(k *Kind) bool {
	holds, known := k.known.Load(s.Program)
	if !known {
		holds = k.names.MatchString(s.Program)
		k.known.Store(s.Program, holds)
	}
	return holds == true
}

// HasOption looks for any of some letters among the short options, and for long options.
func (s *Step) HasOption(letters string, long ...string) bool {
	return slices.ContainsFunc(s.Arguments(), func(arg string) bool {
		isShort := len(arg) > 1 && arg[0] == '-' && arg[1] != '-'
		return slices.Contains(long, arg) || isShort && strings.ContainsAny(arg[1:], letters)
	})
}

// Arguments leaves out the program's name.
func (s *Step) Arguments() []string {
	return s.Args[min(1, len(s.Args)):]
}

// Packs reports whether the step makes a .deb.
func (s *Step) Packs() bool {
	return s.Program == "dpkg-deb" && s.HasOption("", "-b", "--build")
}
