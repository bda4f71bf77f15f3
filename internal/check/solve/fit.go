package solve

import (
	"bytes"
	"slices"

	"lilygate/internal/check/solve/layout"
	"lilygate/internal/model/trace"
)

const (
	maxLayouts = 256
	// trimmedSize is the most bytes that an input has before a shorter one is looked for.
	trimmedSize = 384
	// maxGrowth is the most that a record is made longer by.
	maxGrowth = 8 << 10
	// maxRefitBytes bounds the inputs that one stage makes in full.
	maxRefitBytes, maxRefits = 4 << 20, 768
)

// reading is what is known of an input's format. Many locks edit the same input.
type reading struct {
	*layout.Layout
	// studied says that unpacked is known, and vouched that its doubts have been tried.
	studied, vouched bool
	unpacked         []byte
}

func (a *Aim) read(input []byte) *reading {
	if len(a.readings) == maxLayouts {
		clear(a.readings)
	}
	if a.readings[string(input)] == nil {
		a.readings[string(input)] = &reading{Layout: layout.Of(input)}
	}
	return a.readings[string(input)]
}

// layOut readies an attempt's input for editing.
func (a *Aim) layOut(l *lock, at *attempt, probe Prober) (hits []Hit, err error) {
	r := a.read(at.input)
	if at.layout = r.Layout; !l.guardsDanger() || at.isDeep() {
		return nil, nil
	}
	if len(at.missed) > 0 && !r.vouched {
		if hits, err = a.vouch(l, at, probe); err != nil {
			return hits, err
		}
		r.Layout, r.vouched = at.layout, true
	}
	if len(at.missed) > 0 && len(at.input) > trimmedSize && !at.trimmed && !at.busy {
		more, err := a.trim(l, at, probe)
		if hits = append(hits, more...); at.trimmed || err != nil {
			return hits, err
		}
	}
	if !r.studied && at.cursor == nowhere {
		r.studied, r.unpacked = true, layout.Unpacked(at.input)
	}
	if r.unpacked != nil {
		l.attempts = append(l.attempts, &attempt{input: r.unpacked, cursor: nowhere, rank: at.rank, passed: at.passed, trimmed: true})
	}
	return hits, nil
}

// vouch takes a field for a checksum if a change of the input needs its repair to get to the test.
func (a *Aim) vouch(l *lock, at *attempt, probe Prober) (hits []Hit, _ error) {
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
				at.layout = repairing
			}
		}
	}
	return hits, nil
}

// trim starts on a copy of a long input, without the records that make no difference to the test. It has fewer
// places to try, and runs sooner. The input itself waits, in case the code past the test needs them.
func (a *Aim) trim(l *lock, at *attempt, probe Prober) (hits []Hit, _ error) {
	const most, waits = 24, 8
	small, cuts := at.input, slices.Clone(at.layout.Records())
	slices.SortStableFunc(cuts, func(x, y layout.Span) int { return (y.To - y.From) - (x.To - x.From) })
	cuts = cuts[:min(len(cuts), most)]
	for size := len(at.input) / 2; len(cuts) < most && len(at.layout.Records()) == 0 && size > trimmedSize/2; size /= 2 {
		cuts = append(cuts, layout.Span{From: size, To: 2 * size})
	}
	var made []layout.Span
	for _, cut := range cuts {
		input := at.layout.Without(append(made, cut))
		paths, more, err := a.fire(l, probe, volley{inputs: [][]byte{input}, bare: true})
		if hits = append(hits, more...); err != nil {
			return hits, err
		}
		if len(paths) > 0 && paths[0].Ending.Finished() && slices.Contains(paths[0].Comparisons, at.missed[0]) {
			small, made = input, append(made, cut)
		}
	}
	if at.trimmed = len(small) < len(at.input)*3/4; at.trimmed {
		l.attempts = append(l.attempts, &attempt{input: small, cursor: nowhere, rank: at.rank, passed: at.passed, trimmed: true})
		at.rank += waits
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
		if raw := e.raw(at.input); !bytes.Equal(raw, e.apply(at.layout)) {
			edits = at.addRewrite(edits, raw, e.cursor())
		}
		for _, input := range at.layout.Refits(e.span(), []byte(e.with)) {
			edits = at.addRewrite(edits, input, e.cursor()+len(input)-len(at.input)-len(e.with)+min(e.to, len(at.input))-e.from)
		}
	}
	return edits
}
