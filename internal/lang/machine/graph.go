package machine

import (
	"fmt"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"lilygate/internal/lang/machine/flow"
	"lilygate/internal/lang/machine/image"
	"lilygate/internal/model/capability"
)

const none = -1

// graph is who calls whom in a file. To take a function's address counts as calling it.
type graph struct {
	nodes []node
	// exports are the functions that have a name for other files, and imports those that use each name of theirs.
	exports map[string]int32
	imports map[string][]int32
	found   []finding
}

type node struct {
	address          uint64
	name             string
	callees, callers []int32
	// root says how it is entered from outside, if it is. entry is the most alarming way in, which leads through parent.
	root, entry capability.Entry
	parent      int32
}

func newGraph(m *image.Image, p *flow.Program) *graph {
	g := &graph{nodes: make([]node, len(p.Functions)), exports: map[string]int32{}, imports: map[string][]int32{}}
	for i, f := range p.Functions {
		n := &g.nodes[i]
		n.address, n.name, n.parent = m.ISA.Place(f.Start), m.Names[f.Start].Text, none
		for _, address := range f.Calls {
			g.connect(i, p.At(address))
		}
		for _, address := range f.Takes {
			if to := p.At(address); to != none && to != i && m.Code.Has(address) {
				g.connect(i, to)
			}
		}
		for _, index := range f.Symbols {
			if symbol := m.Symbols[index]; !symbol.Defined {
				g.imports[symbol.Name] = append(g.imports[symbol.Name], int32(i))
			}
		}
	}
	g.findRoots(m, p)
	for _, entry := range []capability.Entry{capability.OnLoad, capability.OnStart, capability.OnCall} {
		g.spread(entry)
	}
	return g
}

func (g *graph) connect(from, to int) {
	if to != none && to != from {
		g.nodes[from].callees = append(g.nodes[from].callees, int32(to))
		g.nodes[to].callers = append(g.nodes[to].callers, int32(from))
	}
}

func (g *graph) findRoots(m *image.Image, p *flow.Program) {
	root := func(address uint64, entry capability.Entry, kind string) int {
		at := p.At(address)
		if at == none {
			return none
		}
		n := &g.nodes[at]
		n.root = entry
		if n.name == "" && kind != "" {
			n.name = fmt.Sprintf("%s at %#x", kind, n.address)
		}
		return at
	}
	for address := range p.Pointers() {
		if at := p.At(address); at != none && p.Functions[at].Start == address {
			root(address, capability.OnCall, "")
		}
	}
	for _, symbol := range m.Symbols {
		if symbol.Exported && m.Code.Has(symbol.Address) {
			if at := root(symbol.Address, capability.OnCall, ""); at != none {
				g.exports[symbol.Name] = int32(at)
			}
		}
	}
	if m.IsProgram {
		g.nameStart(root(m.Entry, capability.OnStart, ""))
	}
	if at, found := g.exports["init_module"]; found && roleOf(m) == KernelModule {
		g.nodes[at].root = capability.OnLoad
	}
	for _, hook := range m.OnLoad {
		if address, within := m.AddressOf(hook.Pointer); within {
			root(address, capability.OnLoad, hook.Kind)
		}
	}
}

// nameStart names a stripped program's first function, and the one that it hands to the C library.
func (g *graph) nameStart(start int) {
	if start == none || g.nodes[start].name != "" {
		return
	}
	g.nodes[start].name = "_start"
	if callees := g.nodes[start].callees; len(callees) == 1 && g.nodes[callees[0]].name == "" {
		g.nodes[callees[0]].name = "main"
	}
}

// spread gives an entry to all that its roots reach by the shortest path, and that has no more alarming one.
func (g *graph) spread(entry capability.Entry) {
	var queue []int32
	for i := range g.nodes {
		n := &g.nodes[i]
		// What nothing is seen to lead to may still be called.
		isLoose := entry == capability.OnCall && len(n.callers) == 0
		if n.entry == "" && (n.root == entry || isLoose) {
			n.entry = entry
			queue = append(queue, int32(i))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, callee := range g.nodes[queue[0]].callees {
			if n := &g.nodes[callee]; n.entry == "" {
				n.entry, n.parent = entry, queue[0]
				queue = append(queue, callee)
			}
		}
	}
}

// pathTo returns the names of the functions from an entry point to one, or the ends of a long path.
func (g *graph) pathTo(at int32) []string {
	const end = 8
	var steps []int32
	for ; at != none; at = g.nodes[at].parent {
		steps = append(steps, at)
	}
	slices.Reverse(steps)
	if len(steps) > 2*end {
		return slices.Concat(g.names(steps[:end]), []string{"..."}, g.names(steps[len(steps)-end:]))
	}
	return g.names(steps)
}

func (g *graph) names(functions []int32) []string {
	names := make([]string, len(functions))
	for i, at := range functions {
		if n := g.nodes[at]; n.name != "" {
			names[i] = readable(n.name)
		} else {
			names[i] = fmt.Sprintf("function at %#x", n.address)
		}
	}
	return names
}

// readable returns a symbol as its language writes it, without parameters.
func readable(symbol string) string {
	const longest, longestLog = 2048, 8
	if len(symbol) > longest {
		return symbol[:1<<longestLog]
	}
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(longestLog))
}
