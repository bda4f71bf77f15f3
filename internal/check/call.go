package check

import (
	"lilygate/internal/lang"
	"lilygate/internal/lang/reach"
)

// Call is a run of a script that reading asks for: a function with made-up arguments, and some of its conditions forced.
type Call struct {
	Language      lang.Language
	Package, Path string
	// With no Function, the file is only loaded.
	Class, Function string
	Parameters      int
	Turns           []reach.Turn
	// Secret is a clause that starts with "if", where the last turn waits for one. IsKeyword says that it may be merely undocumented.
	Secret    string
	IsKeyword bool
	// Opaque holds the function's new lines that call or evaluate what reading cannot name.
	Opaque []int
}

// Promise is 0 if the run can make no finding, and only tells the ledger what ran.
func (c Call) Promise() int {
	switch {
	case c.Secret != "":
		return 2
	case len(c.Opaque) > 0:
		return 1
	default:
		return 0
	}
}

// Scripts is what reading a release's scripts leaves for running them.
type Scripts struct {
	Calls []Call
	// Steps gives, for each file with a call that must be compiled, the bytes at which its statements begin.
	Steps map[string][]int
	// Origins gives, for a shipped file, the changed file of the source that has the same lines.
	Origins map[string]string
}
