package campaign

import (
	"slices"

	"lilygate/internal/change"
	"lilygate/internal/digest"
	"lilygate/internal/oracle"
	"lilygate/internal/trace"
)

// maxPrecedents bounds the seeds that are searched for the usual way to a call.
const maxPrecedents = 64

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
			if depth == 0 || j.change.Has(line.File, line.Number) {
				unusual[line] = true
			}
		}
	}
	if len(unusual) == 0 {
		return false, nil
	}
	calls := oracle.Calls(s.difference.Added)
	seeds := slices.DeleteFunc(j.target.seeds(), func(seed []byte) bool { return !slices.ContainsFunc(calls, j.profiles[digest.Of(seed)].Has) })
	for _, seed := range seeds[:min(len(seeds), maxPrecedents)] {
		usual, err := j.usualWay(seed, calls)
		for _, line := range usual {
			delete(unusual, line)
		}
		if err != nil || len(unusual) == 0 {
			return err == nil, err
		}
	}
	return false, nil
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
	newer, err := j.see(j.onNew, seed, trace.Options{Timeout: patientLimit, Stacks: calls})
	if err != nil {
		return nil, err
	}
	older, err := j.traceOld(seed, trace.Options{Timeout: patientLimit})
	j.precedents[key] = slices.Concat(oddStacks(newer.Trace, oracle.Difference{Added: oracle.Observe(older).Profile})...)
	return j.precedents[key], err
}
