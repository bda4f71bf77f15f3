package behavior

import (
	"fmt"
	"strings"

	"lilygate/internal/check/oracle"
	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/run/ptrace"
)

// noteRare lists the inputs that use a dangerous capability which few others do.
func (j *judge) noteRare() error {
	for _, rare := range j.census.Rare() {
		if len(j.notes) == maxNotes {
			j.notes = append(j.notes, report.Note{Kind: report.Rare, Text: "The target " + j.target.Name + " has more such inputs than are shown."})
			break
		}
		run, err := j.on.see(j.on.onNew, rare.Input, ptrace.Options{Timeout: traceLimit, Fresh: true, Stacks: oracle.Calls(rare.Capabilities.WithForks())})
		if err != nil {
			return err
		}
		shown := oracle.Difference{Added: rare.Capabilities}.Common(oracle.Difference{Added: run.Capabilities})
		if shown.Empty() {
			continue
		}
		var place report.Finding
		for _, stack := range oddStacks(run.Trace, oracle.Difference{Added: shown.Added.WithForks()}) {
			if len(stack) > 0 && place.Locations == nil {
				place.Locations = []report.Location{{File: stack[0].File, Line: stack[0].Number, Zone: report.Impact}}
			}
		}
		if err := j.quoteSource(&place); err != nil {
			return err
		}
		j.notes = append(j.notes, report.Note{
			Kind: report.Rare, Target: j.target.Name, Input: rare.Input, InputSHA256: digest.Of(rare.Input), Locations: place.Locations,
			Text: fmt.Sprintf("On %s of %s inputs: %s.", report.Count(rare.Count), report.Count(len(j.profiles)), strings.Join(shown.Added, ", ")),
		})
	}
	return nil
}
