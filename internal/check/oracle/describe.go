package oracle

import (
	"slices"

	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
)

const (
	// maxOrdinaryCalls and maxOddCalls bound what a report shows of one run.
	maxOrdinaryCalls = 60
	maxOddCalls      = 60
)

// OddCalls names the calls of the odd kinds as the program made them, in order.
func OddCalls(run trace.Trace, odd Profile) []string {
	names := []string{}
	for _, event := range Odd(run, odd) {
		if !slices.Contains(names, event.Call) {
			names = append(names, event.Call)
		}
	}
	return names
}

// Describe returns a run as a report shows it.
func Describe(run trace.Trace, odd Profile) report.Run {
	described := report.Run{
		Profile: append([]string{}, Observe(run).Profile...),
		Calls:   []report.Call{},
		Ending:  run.Ending.String(),
	}
	room := map[bool]int{false: maxOrdinaryCalls, true: maxOddCalls}
	shown := map[string]bool{}
	for _, event := range Shown(run, odd) {
		call := report.Call{Process: event.Process, Name: event.Call, Args: event.Args, Odd: odd.Names(event)}
		// Backtraces can set apart events that read the same here.
		again := slices.ContainsFunc(described.Calls, call.Equal)
		if !again && (room[call.Odd] > 0 || call.Odd && !shown[call.Name]) {
			room[call.Odd]--
			shown[call.Name] = true
			described.Calls = append(described.Calls, call)
		}
	}
	return described
}
