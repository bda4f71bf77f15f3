package machine

import (
	"maps"
	"slices"

	"lilygate/internal/lang/machine/flow"
)

// deepestWrapper bounds the functions through which an argument is followed. Beyond it, it counts as computed.
const deepestWrapper = 6

// settle judges a call whose arguments a function gives, and keeps any other for that function's callers.
func (s *searcher) settle(c *call, owner int32) {
	if s.isFull() {
		return
	}
	place, n := finding{owner: owner, at: c.at, chain: c.chain}, s.graph.nodes[owner]
	if !c.inherits() || len(n.callers) == 0 || len(c.chain) == deepestWrapper {
		s.add(s.judge(c), place)
		return
	}
	if key := c.key(owner); !s.asked[key] {
		s.asked[key] = true
		s.open[owner] = append(s.open[owner], c)
		if n.root != "" {
			place.outside = true
			s.add(s.judge(c), place)
		}
	}
}

func (s *searcher) askCallers() {
	open, callers := s.open, map[int32]bool{}
	s.open = map[int32][]*call{}
	for wrapper := range open {
		for _, caller := range s.graph.nodes[wrapper].callers {
			callers[caller] = true
		}
	}
	answered := map[int32]bool{}
	for _, caller := range slices.Sorted(maps.Keys(callers)) {
		s.ask(caller, open, answered)
	}
	for _, wrapper := range slices.Sorted(maps.Keys(open)) {
		if !answered[wrapper] {
			s.giveUp(open[wrapper], wrapper)
		}
	}
}

// ask finds the arguments that one function gives to wrappers.
func (s *searcher) ask(caller int32, open map[int32][]*call, answered map[int32]bool) {
	f, called := s.program.Functions[caller], map[int32]bool{}
	startingAt := func(address uint64) int32 {
		if at := s.program.At(address); at != none && s.program.Functions[at].Start == address {
			return int32(at)
		}
		return none
	}
	s.program.Sites(f, func(site *flow.Site) {
		wrapper := startingAt(site.Address)
		if site.Kind == flow.Escape {
			s.giveUp(open[wrapper], wrapper)
		} else if site.Kind == flow.Call && len(open[wrapper]) > 0 {
			called[wrapper], answered[wrapper] = true, true
			for _, c := range open[wrapper] {
				s.settle(c.from(site, wrapper), caller)
			}
		}
	})
	for _, address := range f.Takes {
		if wrapper := startingAt(address); !called[wrapper] {
			s.giveUp(open[wrapper], wrapper)
		}
	}
}

// giveUp judges the calls of a wrapper that may be called with anything.
func (s *searcher) giveUp(calls []*call, wrapper int32) {
	for _, c := range calls {
		if !c.judged {
			c.judged = true
			s.add(s.judge(c), finding{owner: wrapper, at: c.at, chain: c.chain})
		}
	}
}
