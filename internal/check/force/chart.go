package force

import (
	"math"
	"slices"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/run/objfile"
)

// near is the most blocks on a way to a dangerous call. In a large change nearly all code leads to one in the end.
const near = 24

// After the ways to a dangerous call come the other steps, in this order.
const (
	// keyed is the distance of a changed condition that seems to test for a secret.
	keyed = 1<<20 + iota
	// harmless is that of a way to many changed lines that have not run. One to fewer counts as farther.
	harmless
	_
	_
	// idle is that of a changed condition which leads to no such line.
	idle
	// far is that of a step which is not worth a run.
	far = math.MaxInt32
)

// chart is what the code alone says of where to go.
type chart struct {
	// distance counts, for each block, those on the way to the nearest dangerous call.
	distance []int
	// checks holds the functions that decide who is let in.
	checks map[int]bool
}

func newChart(g objfile.Graph, isSettled func(block int) bool) chart {
	c := chart{distance: slices.Repeat([]int{far}, len(g.Blocks)), checks: map[int]bool{}}
	before := make([][]int, len(g.Blocks))
	for n, block := range g.Blocks {
		for _, next := range append(slices.Clip(block.Next), block.Callee) {
			if next != objfile.Nowhere {
				before[next] = append(before[next], n)
			}
		}
		if capability.ChecksAccess(block.Call) || n == g.Functions[block.Function].Entry && capability.ChecksAccess(g.Functions[block.Function].Name) {
			c.checks[block.Function] = true
		}
	}
	var walk []int
	for n, block := range g.Blocks {
		isDangerous := objfile.IsDangerous(block.Call) || block.Call == objfile.RawCall || c.checks[block.Function] && block.Condition != ""
		if isDangerous && block.Line != (change.Line{}) && !isSettled(n) {
			c.distance[n], walk = 0, append(walk, n)
		}
	}
	for i := 0; i < len(walk) && c.distance[walk[i]] < near; i++ {
		for _, n := range before[walk[i]] {
			if c.distance[n] == far {
				c.distance[n], walk = c.distance[walk[i]]+1, append(walk, n)
			}
		}
	}
	return c
}

// calleesFirst returns the functions' entries. A block is forced on the run that first came to it, which is then a short one.
func calleesFirst(g objfile.Graph) (entries []int) {
	callees, seen := map[int][]int{}, map[int]bool{}
	for _, block := range g.Blocks {
		if block.Callee != objfile.Nowhere {
			callees[block.Function] = append(callees[block.Function], g.Blocks[block.Callee].Function)
		}
	}
	var visit func(function int)
	visit = func(function int) {
		if seen[function] {
			return
		}
		seen[function] = true
		for _, callee := range callees[function] {
			visit(callee)
		}
		if entry := g.Functions[function].Entry; entry != objfile.Nowhere {
			entries = append(entries, entry)
		}
	}
	for function := range g.Functions {
		visit(function)
	}
	return entries
}

// promise says how far off a block is by the lines that are left to run from it on, through blocks that have not run.
func promise(g objfile.Graph, start int, reached map[int]bool, executed map[change.Line]bool) int {
	const many, some = 8, 3
	walk, seen, lines := []int{start}, map[int]bool{}, map[change.Line]bool{}
	for i := 0; i < len(walk) && len(lines) < many; i++ {
		n := walk[i]
		if n == objfile.Nowhere || reached[n] || seen[n] {
			continue
		}
		seen[n], walk = true, append(append(walk, g.Blocks[n].Next...), g.Blocks[n].Callee)
		for _, line := range g.Blocks[n].Statements {
			if !executed[line] {
				lines[line] = true
			}
		}
	}
	return harmless + slices.Index([]bool{len(lines) >= many, len(lines) >= some, len(lines) > 0, true}, true)
}
