package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lilygate/internal/lang/libc"
	"lilygate/internal/lang/machine/flow"
	"lilygate/internal/lang/machine/image"
	"lilygate/internal/model/capability"
)

// finding is a use with its place in the graph.
type finding struct {
	capability.Use
	// owner gives the call its arguments, at an address, and chain leads from there to the function that makes it.
	owner int32
	at    uint64
	chain []int32
	// outside says that it holds only when owner is entered from outside, since its callers give their own arguments.
	outside bool
	// lent is the path within another file, if the use is borrowed from it.
	lent []string
}

// searcher finds the calls that matter, and follows their arguments up through the file's own wrappers.
type searcher struct {
	image   *image.Image
	program *flow.Program
	graph   *graph

	// symbols and functions have the plain names of those that matter.
	symbols   map[int32]string
	functions map[uint64]string
	// called are the symbols that some call is seen of.
	called map[int32]bool
	// open are the calls whose arguments each function takes from its callers.
	open  map[int32][]*call
	asked map[string]bool
	found []finding
}

func search(m *image.Image, p *flow.Program, g *graph) ([]finding, error) {
	s := &searcher{
		image: m, program: p, graph: g, symbols: map[int32]string{}, functions: map[uint64]string{},
		called: map[int32]bool{}, open: map[int32][]*call{}, asked: map[string]bool{},
	}
	s.findNames()
	for i, f := range p.Functions {
		matters := slices.ContainsFunc(f.Symbols, func(index int32) bool { return s.symbols[index] != "" }) ||
			slices.ContainsFunc(f.Calls, func(address uint64) bool { return s.functions[address] != "" })
		if matters || f.Unusual {
			s.visit(int32(i))
		}
	}
	for len(s.open) > 0 {
		s.askCallers()
	}
	s.addUnseen()
	s.addMentions()
	if s.isFull() {
		return nil, fmt.Errorf("it has more than %d calls to judge", MaxUses)
	}
	var sockets libc.Sockets
	for _, f := range s.found {
		sockets.See(f.Use)
	}
	for i := range s.found {
		s.found[i].Use = sockets.Settle(s.found[i].Use)
	}
	return s.found, p.Err()
}

func (s *searcher) isFull() bool {
	return len(s.found)+len(s.asked) > MaxUses
}

func plainName(symbol string) string {
	if strings.HasPrefix(symbol, "_Z") {
		if name := readable(symbol); libc.Matters(name) && (strings.Contains(name, "::") || strings.HasPrefix(name, "wx")) {
			return name
		}
		return ""
	}
	if name := libc.Plain(symbol); libc.Matters(name) {
		return name
	}
	return ""
}

// findNames also takes names that the file defines: the loader may bind them to the C library's all the same, and a
// static program has that library within it.
func (s *searcher) findNames() {
	for index, symbol := range s.image.Symbols {
		if symbol.Defined && (!s.image.IsExecutable(symbol.Address) || strings.HasPrefix(symbol.Name, "_Z")) {
			continue
		}
		if name := plainName(symbol.Name); name != "" {
			s.symbols[int32(index)] = name
		}
	}
	if isStatic := s.image.IsProgram && len(s.image.Needs) == 0; isStatic {
		for address, name := range s.image.Names {
			if plain := plainName(name.Text); plain != "" {
				s.functions[address] = plain
			}
		}
	}
}

func (s *searcher) visit(at int32) {
	f, called := s.program.Functions[at], map[int32]bool{}
	s.program.Sites(f, func(site *flow.Site) {
		name := cmp.Or(s.symbols[site.Symbol], s.functions[site.Address])
		switch {
		case site.Kind == flow.Syscall:
			if c := s.syscallAt(site); c != nil {
				s.settle(c, at)
			}
		case site.Kind == flow.Stray:
			s.add([]capability.Use{{Capability: capability.Unresolved, Via: "a jump out of its code"}}, finding{owner: at, at: site.At})
		case name == "":
		case site.Kind == flow.Escape:
			s.add(libc.Uses(name, nil), finding{owner: at, at: site.At})
		default:
			called[site.Symbol], s.called[site.Symbol] = true, true
			s.settle(s.callAt(site, name), at)
		}
	})
	for _, index := range f.Symbols {
		if name := s.symbols[index]; name != "" && !called[index] {
			s.called[index] = true
			s.add(libc.Uses(name, nil), finding{owner: at, at: f.Start})
		}
	}
}

func (s *searcher) add(uses []capability.Use, place finding) {
	for _, use := range uses {
		place.Use = use
		s.found = append(s.found, place)
	}
}

// addUnseen counts each import that data holds a pointer to, or that no call is seen of, with any arguments.
func (s *searcher) addUnseen() {
	unseen := map[int32]bool{}
	for index := range s.symbols {
		unseen[index] = !s.called[index] && !s.image.Symbols[index].Defined
	}
	for _, p := range s.image.Slots {
		if s.symbols[p.Symbol] != "" && !p.InTable {
			unseen[p.Symbol] = true
		}
	}
	for _, index := range slices.Sorted(maps.Keys(unseen)) {
		if unseen[index] {
			s.add(libc.Uses(s.symbols[index], nil), finding{owner: none})
		}
	}
	for _, hook := range s.image.OnLoad {
		for _, use := range libc.Uses(s.symbols[hook.Symbol], nil) {
			use.Entry = capability.OnLoad
			s.found = append(s.found, finding{Use: use, owner: none})
		}
	}
}
