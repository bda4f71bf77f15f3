package solve

import (
	"bytes"
	"slices"

	"lilygate/internal/model/trace"
)

const (
	// maxMended is how many of a lock's edits are mended, and maxMendedOfOne how many on one input.
	maxMended, maxMendedOfOne = 24, 3
	// maxSums is how many tests one edit may upset. A checksum may be compared a byte at a time.
	maxSums = 4
	// maxMendEdits is how many places are tried for each.
	maxMendEdits = 24
)

// isUpsetting reports an edit that put what a test wants in the place of what it got, and so kept the input from getting there.
func (at *attempt) isUpsetting(l *lock, e edit, path trace.Path) bool {
	if path.Visits > 0 || at.stage != 1 || !l.guardsDanger() || at.mended == maxMendedOfOne || l.mended == maxMended {
		return false
	}
	return slices.ContainsFunc(at.swaps(l), func(s swap) bool {
		got := trimmed(s.got[:min(len(s.got), len(s.wanted))])
		return e.with == s.wanted && len(got) > 1 && bytes.HasPrefix(at.input[e.from:], []byte(got))
	})
}

// mend repairs a checksum that no layout knows, since the change itself computes it. The tests beside the lock tell
// its value: one that the input passed now compares the stored sum with the right one.
func (a *Aim) mend(l *lock, at *attempt, e edit, probe Prober) ([]Hit, error) {
	at.mended, l.mended = at.mended+1, l.mended+1
	m := &mending{Aim: a, probe: probe, original: at.input, input: e.apply(at.layout), cursor: e.cursor()}
	for range maxSums {
		mended := false
		for _, other := range slices.Clone(a.locks) {
			if other != l && other.isBeside(l) && other.line.Number <= l.line.Number {
				mended = m.satisfy(other) || mended
			}
		}
		if !mended {
			break
		}
		if paths := m.run(l, volley{inputs: [][]byte{m.input}, from: at, cursors: []int{m.cursor}}); len(paths) > 0 && paths[0].Visits > 0 {
			break
		}
	}
	return m.hits, m.err
}

// mending is an edited input, as far as it has been repaired.
type mending struct {
	*Aim
	probe           Prober
	original, input []byte
	cursor          int
	hits            []Hit
	err             error
}

func (m *mending) run(l *lock, v volley) (paths []trace.Path) {
	if m.err == nil {
		var hits []Hit
		v.bare = true
		paths, hits, m.err = m.fire(l, m.probe, v)
		m.hits = append(m.hits, hits...)
	}
	return paths
}

// satisfy reports whether the edit had upset a test, which the input now passes again.
func (m *mending) satisfy(l *lock) bool {
	both := m.run(l, volley{inputs: [][]byte{m.original, m.input}})
	if len(both) < 2 {
		return false
	}
	before, now := both[0].Comparisons, both[1].Comparisons
	upset := &attempt{input: m.input, cursor: nowhere}
	for i := range min(len(before), len(now)) {
		if before[i].A == before[i].B && now[i].A != now[i].B && upset.missed == nil {
			upset.missed = now[i : i+1]
		}
	}
	if upset.missed == nil {
		return false
	}
	edits := stage{edits: exchanges}.distinct(&lock{}, upset)
	distance := func(e edit) int { return max(e.from-m.cursor, m.cursor-e.from) }
	slices.SortStableFunc(edits, func(x, y edit) int { return distance(x) - distance(y) })
	for some := range slices.Chunk(edits[:min(len(edits), maxMendEdits)], m.batch) {
		var inputs [][]byte
		for _, e := range some {
			inputs = append(inputs, e.apply(m.read(m.input).Layout))
		}
		for i, path := range m.run(l, volley{inputs: inputs}) {
			if countEqual(path.Comparisons) > countEqual(now) {
				m.input = inputs[i]
				return true
			}
		}
	}
	return false
}
