package solve

import (
	"bytes"
	"slices"

	"lilygate/internal/check/solve/layout"
	"lilygate/internal/model/trace"
)

const (
	maxLayouts = 256
	// maxGrowth is the most that a record is made longer by.
	maxGrowth = 8 << 10
	// maxRefitBytes bounds the inputs that one stage makes in full.
	maxRefitBytes, maxRefits = 4 << 20, 768
)

func (a *Aim) layoutOf(input []byte) *layout.Layout {
	if len(a.layouts) == maxLayouts {
		clear(a.layouts)
	}
	if a.layouts[string(input)] == nil {
		a.layouts[string(input)] = layout.Of(input)
	}
	return a.layouts[string(input)]
}

// layOut reads an attempt's input. A field that may be a checksum is one if a change needs its repair to get to the test.
func (a *Aim) layOut(l *lock, at *attempt, probe Prober) (hits []Hit, err error) {
	if at.layout = a.layoutOf(at.input); !l.isPerilous() {
		return nil, nil
	}
	if plain := layout.Unpacked(at.input); plain != nil {
		l.attempts = append(l.attempts, &attempt{input: plain, cursor: nowhere, rank: at.rank, passed: at.passed})
	}
	if len(at.seen) == 0 || at.isDeep() {
		return nil, nil
	}
	for _, doubt := range at.layout.Doubts() {
		repairing, inputs := at.layout.With(doubt), [][]byte(nil)
		for _, offset := range []int{doubt.Of.To - 1, (doubt.Of.From + doubt.Of.To) / 2, (doubt.Of.From + 3*doubt.Of.To) / 4} {
			inputs = append(inputs, at.flip(offset, 0).apply(at.layout), at.flip(offset, 0).apply(repairing))
		}
		paths, more, err := a.fire(l, probe, volley{inputs: inputs})
		if hits = append(hits, more...); err != nil {
			return hits, err
		}
		for i := 1; i < len(paths); i += 2 {
			if paths[i].Visits > paths[i-1].Visits {
				at.layout, a.layouts[string(at.input)] = repairing, repairing
			}
		}
	}
	return hits, nil
}

// resizings take a test of two small numbers for one of a length.
func resizings(l *lock, at *attempt) (edits []edit) {
	for _, c := range at.missed[:min(len(at.missed), 2*widest)] {
		for _, pair := range l.sides.pairs(c) {
			got, wanted := unsigned(pair[0]), unsigned(pair[1])
			if c.Kind != trace.Integer || got > 1<<16 || wanted > got+maxGrowth {
				continue
			}
			// It may be for more or for less.
			for _, near := range []int{0, 1, -1} {
				for _, input := range at.layout.Resized(int(got), int(wanted)+near-int(got)) {
					edits = at.addRewrite(edits, input, at.cursor)
				}
			}
		}
	}
	return edits
}

func (at *attempt) addRewrite(edits []edit, input []byte, cursor int) []edit {
	if len(edits) >= min(maxRefits, maxRefitBytes/max(1, len(input))) {
		return edits
	}
	return append(edits, at.rewrite(input, cursor))
}

// refits makes the exchanges again: with nothing repaired, and with what only may be a length.
func refits(l *lock, at *attempt) (edits []edit) {
	const most = 48
	all := stage{edits: exchanges}.distinct(l, at)
	for _, e := range all[:min(len(all), most)] {
		if raw := slices.Concat(at.input[:e.from], []byte(e.with), at.input[min(e.to, len(at.input)):]); !bytes.Equal(raw, e.apply(at.layout)) {
			edits = at.addRewrite(edits, raw, e.cursor())
		}
		for _, input := range at.layout.Refits(e.span(), []byte(e.with)) {
			edits = at.addRewrite(edits, input, e.cursor()+len(input)-len(at.input)-len(e.with)+min(e.to, len(at.input))-e.from)
		}
	}
	return edits
}
