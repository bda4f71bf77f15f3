package behavior

import (
	"bytes"
	"slices"

	"lilygate/internal/check/oracle"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/run/ptrace"
)

const (
	// maxPrecedents bounds the seeds that are searched for the usual way to a call.
	maxPrecedents = 64
	// guardDistance is how many lines above a call a change may be taken to guard it.
	guardDistance = 12
	maxParts      = 100
)

// askedFor reports whether an interpreter's input may itself have asked for the
// odd calls. A script that only one version gets through goes on to start and open
// what it names. It does so by the usual way: every changed line that leads to the
// calls also leads to such calls from a seed, on which OLD makes them too.
func (j *judge) askedFor(s suspect) (bool, error) {
	if !j.rules.IsInterpreter() || oracle.Pries(s.newer, s.difference) {
		return false, nil
	}
	if len(s.difference.Added) == 0 {
		return true, nil
	}
	unusual := map[change.Line]bool{}
	for _, stack := range oddStacks(s.newer.Trace, s.difference) {
		for depth, line := range stack {
			if depth == 0 || j.task.Change.Has(line.File, line.Number) {
				unusual[line] = true
			}
		}
	}
	if len(unusual) == 0 {
		return false, nil
	}
	calls := oracle.Calls(s.difference.Added)
	seeds := slices.DeleteFunc(j.target.seeds(), func(seed []byte) bool { return !slices.ContainsFunc(calls, j.profiles[digest.Of(seed)].Has) })
	var precedents [][]byte
	for _, seed := range seeds[:min(len(seeds), maxPrecedents)] {
		usual, err := j.usualWay(seed, calls)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(usual, func(line change.Line) bool { return unusual[line] }) {
			precedents = append(precedents, seed)
		}
		for _, line := range usual {
			delete(unusual, line)
		}
		if len(unusual) == 0 {
			letThrough, err := j.isLetThrough(s, precedents)
			return !letThrough, err
		}
	}
	return false, nil
}

// isLetThrough recognizes a change that waves a script on to a call that was there
// before: it is just above the call, and no part of the script makes OLD do the same.
func (j *judge) isLetThrough(s suspect, precedents [][]byte) (bool, error) {
	stacks := oddStacks(s.newer.Trace, s.difference)
	guards, _, err := j.coverage.pathOf(s.input)
	guards = slices.DeleteFunc(slices.Clone(guards), func(line change.Line) bool {
		return !slices.ContainsFunc(stacks, func(stack []change.Line) bool {
			return len(stack) > 0 && stack[0].File == line.File && line.Number < stack[0].Number && line.Number >= stack[0].Number-guardDistance
		})
	})
	for i := 0; i < len(precedents) && len(guards) > 0 && err == nil; i++ {
		var ordinary []change.Line
		ordinary, _, err = j.coverage.pathOf(precedents[i])
		// A condition can pass with no line of its own to show for it.
		guards = slices.DeleteFunc(guards, func(line change.Line) bool { return line != s.opens && slices.Contains(ordinary, line) })
	}
	if len(guards) == 0 || err != nil {
		return false, err
	}
	for _, part := range partsOf(s.input) {
		older, err := j.on.traceOld(part, ptrace.Options{Timeout: traceLimit})
		if err != nil || len(oracle.Odd(older, s.difference.Added)) > 0 {
			return false, err
		}
	}
	return true, nil
}

// partsOf returns a script without its start, and without a run of its lines, in many ways.
func partsOf(script []byte) (parts [][]byte) {
	lines := slices.Collect(bytes.Lines(script))
	for i := range min(len(script), maxParts) {
		parts = append(parts, script[i*len(script)/min(len(script), maxParts):])
	}
	for i, count := 0, min(len(lines), maxParts); i < count; i++ {
		parts = append(parts, slices.Concat(slices.Concat(lines[:i*len(lines)/count], lines[(i+1)*len(lines)/count:])...))
	}
	return parts
}

// precedent names a seed, and the calls that its backtraces were taken for.
type precedent struct {
	seed  digest.Digest
	calls string
}

// usualWay returns the lines that lead to those of some calls that both versions make on a seed.
func (j *judge) usualWay(seed []byte, calls []string) ([]change.Line, error) {
	key := precedent{seed: digest.Of(seed), calls: oracle.ProfileOf(calls).Key()}
	if lines, known := j.precedents[key]; known {
		return lines, nil
	}
	newer, err := j.on.see(j.on.onNew, seed, ptrace.Options{Timeout: patientLimit, Stacks: calls})
	if err != nil {
		return nil, err
	}
	older, err := j.on.traceOld(seed, ptrace.Options{Timeout: patientLimit})
	// The seed may set a payload off too, beside an honest call of the same kind.
	own, lines := j.rules.Differ(newer, older).Added, []change.Line(nil)
	for _, event := range oracle.Odd(newer.Trace, oracle.Observe(older).Profile) {
		if !own.Names(event) {
			lines = append(lines, event.Stack...)
		}
	}
	j.precedents[key] = lines
	return lines, err
}
