package force

import (
	"math"
	"regexp"
	"slices"

	"lilygate/internal/model/change"
	"lilygate/internal/run/objfile"
)

const (
	// harmless is added to the distance of a block that leads to changed lines, but to no dangerous call.
	harmless = 1 << 20
	// idle is that of a choice which leads to neither, and far that of a block which is not worth a run.
	idle = 2 * harmless
	far  = math.MaxInt32
)

// checking matches the names of the functions that decide who is let in.
var checking = regexp.MustCompile(`(?i)` + deciding + `_?` + access + `|` + access + `\w{0,8}?_?` + deciding + `|authenticate|authori[sz]e($|_)|` +
	`^(do_)?(auth|login)$|^(crypt(_r)?|getspnam(_r)?)$`)

const (
	deciding = `(check|verify|validate|match)`
	access   = `(pass(wd|word|phrase)|perm(s|ission)|access|cred|priv(s|ilege)|auth|login)`
)

// chart is what the code alone says of where to go.
type chart struct {
	// distance counts, for each block, those on the way to the nearest that is worth reaching.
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
		if checking.MatchString(block.Call) || n == g.Functions[block.Function].Entry && checking.MatchString(g.Functions[block.Function].Name) {
			c.checks[block.Function] = true
		}
	}
	var dangerous, changed []int
	for n, block := range g.Blocks {
		isDangerous := objfile.IsDangerous(block.Call) || block.Call == objfile.RawCall || c.checks[block.Function] && block.Condition != ""
		switch {
		case isSettled(n):
		case isDangerous && block.Line != change.Line{}:
			dangerous = append(dangerous, n)
		case len(block.Statements) > 0:
			changed = append(changed, n)
		}
	}
	c.spread(dangerous, 0, before)
	c.spread(changed, harmless, before)
	return c
}

// spread walks backwards from some blocks, through those that have no distance yet.
func (c chart) spread(goals []int, start int, before [][]int) {
	walk := slices.DeleteFunc(goals, func(n int) bool { return c.distance[n] != far })
	for _, n := range walk {
		c.distance[n] = start
	}
	for i := 0; i < len(walk); i++ {
		for _, n := range before[walk[i]] {
			if c.distance[n] == far {
				c.distance[n], walk = c.distance[walk[i]]+1, append(walk, n)
			}
		}
	}
}
