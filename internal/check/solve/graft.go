package solve

import (
	"slices"

	"lilygate/internal/check/solve/layout"
	"lilygate/internal/model/trace"
)

const (
	// maxHosts is how many inputs are given records that they lack, and maxKinds how many kinds of record.
	maxHosts, maxKinds = 3, 512
	// maxGraft is the largest record that is taken.
	maxGraft = 8 << 10
)

// grafter makes inputs for code that nothing reaches, by putting records of other kinds into inputs that pass.
type grafter struct {
	// donors holds the inputs that are yet to be read, and tokens what may be tags.
	donors, tokens [][]byte
	hosts          []host
	// kinds holds the tags that were tried.
	kinds   map[string]bool
	waiting [][]byte
}

type host struct {
	*layout.Layout
	input []byte
}

// Offer gives inputs whose records may lead to the change, those that the target is known to take first, and its dictionary.
func (a *Aim) Offer(samples, tokens [][]byte) {
	if a.grafter.kinds == nil {
		a.grafter.kinds, a.stale = map[string]bool{}, true
		a.locks = append(a.locks, &lock{spot: trace.Unwatched, grafts: true, magic: true})
	}
	a.grafter.donors, a.grafter.tokens = append(a.grafter.donors, samples...), append(a.grafter.tokens, tokens...)
}

func (g *grafter) hasWork() bool {
	return len(g.waiting)+len(g.donors) > 0 || len(g.tokens) > 0 && len(g.hosts) > 0
}

// next returns at most so many inputs, and may return none.
func (g *grafter) next(most int) (inputs [][]byte) {
	switch {
	case len(g.waiting) > 0:
	case len(g.donors) > 0:
		g.take(g.donors[0])
		g.donors = g.donors[1:]
	default:
		g.retag(g.tokens[0])
		g.tokens = g.tokens[1:]
	}
	inputs = g.waiting[:min(len(g.waiting), most)]
	g.waiting = g.waiting[len(inputs):]
	return inputs
}

// take grafts those records of a donor that are of a new kind.
func (g *grafter) take(input []byte) {
	donor := host{layout.Framed(input), input}
	for _, r := range donor.Records() {
		if tag := donor.Tag(r); g.isNew("record " + string(input[tag.From:tag.To])) {
			for _, h := range g.hosts {
				g.graft(h, input[r.From:r.To])
			}
		}
	}
	if len(g.hosts) == maxHosts {
		return
	}
	if donor.Layout = layout.Of(input); len(donor.Records()) == 0 {
		return
	}
	g.hosts = append(g.hosts, donor)
	if tag := donor.Tag(donor.Records()[0]); tag.To-tag.From == 1 && g.isNew("every byte") {
		for value := range 1 << 8 {
			g.tokens = append(g.tokens, []byte{byte(value)})
		}
	}
}

func (g *grafter) isNew(kind string) bool {
	if g.kinds[kind] || len(g.kinds) == maxKinds {
		return false
	}
	g.kinds[kind] = true
	return true
}

// retag grafts copies of a host's own first and largest records under another tag.
func (g *grafter) retag(token []byte) {
	for _, h := range g.hosts {
		records := h.Records()
		largest := slices.MaxFunc(records, func(x, y layout.Span) int { return (x.To - x.From) - (y.To - y.From) })
		for _, r := range slices.Compact([]layout.Span{records[0], largest}) {
			if tag := h.Tag(r); tag.To-tag.From == len(token) {
				g.graft(h, h.Retagged(r, token))
			}
		}
	}
}

// graft puts a record after a host's first, and before each of its last two. A format may care about the order.
func (g *grafter) graft(h host, record []byte) {
	records := h.Records()
	for _, n := range slices.Compact([]int{1, max(1, len(records)-2), len(records) - 1}) {
		if r := records[n]; len(record) <= maxGraft {
			g.waiting = append(g.waiting, h.Replace(r, slices.Concat(record, h.input[r.From:r.To])))
		}
	}
}
