package machine

import (
	"maps"
	"slices"

	"lilygate/internal/model/capability"
)

// Link follows calls from one file into another, and fills in Borrowed and the Exports that reach a capability so.
// Give it all the files of one version of a source, as Read returned them: their graphs do not survive encoding.
func Link(files []*File) {
	files = slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f.graph == nil })
	bindings := bind(files)
	for _, c := range capability.All() {
		lendAll(files, bindings, c)
	}
	for _, f := range files {
		f.describe()
	}
}

// binding is an import of one file that another exports.
type binding struct {
	borrower *File
	name     string
}

// bind returns the bindings by the file that lends. A library that is named as needed comes before any other file.
func bind(files []*File) map[*File][]binding {
	type name struct{ architecture, symbol string }
	exporters := map[name][]*File{}
	for _, f := range files {
		for symbol := range f.graph.imports {
			exporters[name{f.Architecture, symbol}] = nil
		}
	}
	for _, f := range files {
		for symbol := range f.graph.exports {
			if others, imported := exporters[name{f.Architecture, symbol}]; imported {
				exporters[name{f.Architecture, symbol}] = append(others, f)
			}
		}
	}
	bindings := map[*File][]binding{}
	for _, f := range files {
		for _, symbol := range slices.Sorted(maps.Keys(f.graph.imports)) {
			lenders := exporters[name{f.Architecture, symbol}]
			if len(lenders) == 0 || plainName(symbol) != "" {
				continue
			}
			if at := slices.IndexFunc(lenders, func(l *File) bool { return slices.Contains(f.Needs, l.Soname) }); at >= 0 {
				lenders = lenders[at : at+1]
			}
			for _, lender := range lenders {
				bindings[lender] = append(bindings[lender], binding{f, symbol})
			}
		}
	}
	return bindings
}

// lendAll passes one capability on, until no file learns of another way to it.
func lendAll(files []*File, bindings map[*File][]binding, c capability.Capability) {
	lent := map[binding]bool{}
	for queue := slices.Clone(files); len(queue) > 0; queue = queue[1:] {
		lender := queue[0]
		if len(bindings[lender]) == 0 {
			continue
		}
		hops := lender.graph.reach(c)
		for _, b := range bindings[lender] {
			export := lender.graph.exports[b.name]
			if hops == nil || hops[export].found == none || lent[b] {
				continue
			}
			lent[b] = true
			b.borrower.graph.borrow(b.name, lender.graph, hops, export)
			if !slices.Contains(queue[1:], b.borrower) {
				queue = append(queue, b.borrower)
			}
		}
	}
}

func (g *graph) borrow(name string, lender *graph, hops []hop, export int32) {
	const longest = 16
	var steps []int32
	for at := export; at != none && len(steps) < longest; at = hops[at].next {
		steps = append(steps, at)
	}
	theirs := lender.found[hops[export].found]
	path := slices.Concat(lender.names(steps), lender.names(theirs.chain), theirs.lent)
	path = path[:min(len(path), 2*longest)]
	for _, caller := range g.imports[name] {
		g.found = append(g.found, finding{Use: theirs.Use, owner: caller, at: g.nodes[caller].address, lent: path})
	}
}
