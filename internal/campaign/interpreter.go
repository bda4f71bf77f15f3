package campaign

import (
	"fmt"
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
func (j *judge) askedFor(newRun trace.Trace, difference oracle.Difference) (bool, error) {
	if !j.isInterpreter() {
		return false, nil
	}
	if len(difference.Added) == 0 {
		return true, nil
	}
	stacks := slices.DeleteFunc(oddStacks(newRun, difference), func(stack []change.Line) bool { return len(stack) == 0 })
	unusual := map[change.Line]bool{}
	for _, stack := range stacks {
		for depth, line := range stack {
			if depth == 0 || j.change.Has(line.File, line.Number) {
				unusual[line] = true
			}
		}
	}
	calls := oracle.Calls(difference.Added)
	precedents := slices.DeleteFunc(j.target.seeds(), func(seed []byte) bool { return !slices.ContainsFunc(calls, j.profiles[digest.Of(seed)].Has) })
	for _, seed := range precedents[:min(len(precedents), maxPrecedents)] {
		onNew, err := j.onNew.Trace(seed, trace.Options{Timeout: backtraceLimit, Stacks: calls})
		if err != nil {
			return false, fmt.Errorf("replay a seed: %w", err)
		}
		onOld, err := j.onOld.Trace(seed, trace.Options{Timeout: patientLimit})
		if err != nil {
			return false, fmt.Errorf("replay a seed: %w", err)
		}
		for _, stack := range oddStacks(onNew, oracle.Difference{Added: oracle.Observe(onOld).Profile}) {
			for _, line := range stack {
				delete(unusual, line)
			}
		}
		if len(unusual) == 0 {
			return len(stacks) > 0, nil
		}
	}
	return false, nil
}
