package machine

import (
	"cmp"
	"slices"

	"lilygate/internal/model/capability"
)

var entryOrder = []capability.Entry{capability.OnLoad, capability.OnStart, capability.OnCall}

// describe fills in the uses and the exports from the graph.
func (f *File) describe() {
	type identity struct {
		capability.Capability
		via, subject string
		entry        capability.Entry
		at           uint64
	}
	g, seen := f.graph, map[identity]bool{}
	f.Uses, f.Borrowed = nil, nil
	for _, found := range g.found {
		id := identity{found.Capability, found.Via, found.Subject, g.entryOf(found), found.at}
		if !found.Capability.IsGrave() {
			id.subject, id.at = "", 0
		}
		if seen[id] {
			continue
		}
		seen[id] = true
		if use := g.use(found); found.lent == nil {
			f.Uses = append(f.Uses, use)
		} else {
			f.Borrowed = append(f.Borrowed, use)
		}
	}
	slices.SortStableFunc(f.Uses, byAlarm)
	slices.SortStableFunc(f.Borrowed, byAlarm)
	f.Exports = make(map[string][]capability.Capability, len(g.exports))
	for name := range g.exports {
		f.Exports[name] = nil
	}
	for _, c := range capability.All() {
		if reach := g.reach(c); reach != nil {
			for name, at := range g.exports {
				if reach[at].found != none {
					f.Exports[name] = append(f.Exports[name], c)
				}
			}
		}
	}
}

func byAlarm(a, b capability.Use) int {
	return cmp.Or(a.Capability.Compare(b.Capability), slices.Index(entryOrder, a.Entry)-slices.Index(entryOrder, b.Entry))
}

func (g *graph) entryOf(f finding) capability.Entry {
	switch {
	case f.owner == none:
		return cmp.Or(f.Entry, capability.OnCall)
	case f.outside:
		return g.nodes[f.owner].root
	default:
		return cmp.Or(g.nodes[f.owner].entry, capability.OnCall)
	}
}

func (g *graph) use(f finding) capability.Use {
	use := f.Use
	use.Entry = g.entryOf(f)
	if f.outside {
		use.Path = g.names([]int32{f.owner})
	} else {
		use.Path = g.pathTo(f.owner)
	}
	use.Path = slices.Concat(use.Path, g.names(f.chain), f.lent)
	return use
}

// hop is a function's first step to its nearest finding.
type hop struct{ found, next int32 }

// reach returns each function's way to a grave capability, or nil if the file has none.
func (g *graph) reach(c capability.Capability) []hop {
	if !c.IsGrave() || !slices.ContainsFunc(g.found, func(f finding) bool { return f.Capability == c }) {
		return nil
	}
	hops := slices.Repeat([]hop{{none, none}}, len(g.nodes))
	var queue []int32
	start := func(outside bool) {
		for i, f := range g.found {
			if f.Capability == c && f.owner != none && f.outside == outside && hops[f.owner].found == none {
				hops[f.owner].found = int32(i)
				queue = append(queue, f.owner)
			}
		}
	}
	for start(false); len(queue) > 0; queue = queue[1:] {
		for _, caller := range g.nodes[queue[0]].callers {
			if hops[caller].found == none {
				hops[caller] = hop{hops[queue[0]].found, queue[0]}
				queue = append(queue, caller)
			}
		}
	}
	start(true)
	return hops
}
