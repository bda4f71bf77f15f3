package reach

import (
	"slices"

	"lilygate/internal/lang/syntax"
)

// Routine is a function that can be called by its name, or with no name a file's top level.
type Routine struct {
	File, Class, Name string
	Parameters        int
	First, Last       int
	Branches          []Branch
}

// Branch is one way of an If.
type Branch struct {
	// Turns holds what has to come out how, in order, for a run to get there. The last is its own.
	Turns []Turn
	// Waits holds what its own condition wants.
	Waits []Wait
}

// Turn is a condition, by its bytes in the file, with an outcome.
type Turn struct {
	Line, From, To int
	Holds          bool
	// IsPattern says that those bytes are the patterns of a case, and no expression.
	IsPattern bool
}

// maxTurns is how many conditions deep a branch may lie, and be listed.
const maxTurns = 24

// turn returns the way into one branch of an If, which is the way to the If if that cannot be forced.
func (w *walker) turn(n *syntax.Node, holds bool, waits []Wait) []Turn {
	if len(n.Span) != 2 || w.pinned != 0 || len(w.turns) == maxTurns || w.program.round < rounds {
		return w.turns
	}
	turns := append(slices.Clip(w.turns), Turn{Line: n.Line, From: n.Span[0], To: n.Span[1], Holds: holds, IsPattern: n.Text == syntax.Pattern})
	w.branches = append(w.branches, Branch{Turns: turns, Waits: waits})
	return turns
}

func (fn *function) routine() (r Routine, isCallable bool) {
	r = Routine{
		File: fn.file.Path, Class: fn.class, Name: fn.name, Parameters: len(fn.parameters), First: fn.first, Last: fn.last, Branches: fn.branches,
	}
	return r, fn.pinned == 0 && fn.name != nameless && (fn.outer == nil || fn.outer.outer == nil)
}
