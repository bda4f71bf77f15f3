package campaign

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lilygate/internal/change"
	"lilygate/internal/locate"
	"lilygate/internal/report"
	"lilygate/internal/trace"
)

// maxUnfuzzed is how many stretches of such code a report names.
const maxUnfuzzed = 8

// noteUnfuzzed tells of changed code that the genuine build has, and the fuzzer's
// has not. That is how a payload keeps out of a fuzzer's sight.
func (c *campaign) noteUnfuzzed(ctx context.Context, targets []*target) {
	if !c.aims() || len(targets) == 0 {
		return
	}
	// A harness holds only what it inlines or links, so all targets count.
	var fuzzed []change.Line
	for _, t := range targets {
		program := t.fuzzable.Program
		if program.Binaries = t.newer.Binaries; len(fuzzed) > 0 {
			program.Binaries = program.Binaries[len(c.newer.installation.Binaries):]
		}
		coverage, err := trace.NewCoverage(ctx, c.workshop.Sandbox, program, c.change, false)
		if err == nil {
			fuzzed, err = append(fuzzed, coverage.Code...), coverage.Close()
		}
		if err != nil {
			c.noteFailure(t.Name, "The search for code that the fuzzer's build lacks", err)
			return
		}
	}
	stretches := locate.Apart(slices.Collect(maps.Keys(c.code)), fuzzed)
	for _, lines := range stretches[:min(len(stretches), maxUnfuzzed)] {
		first, last := lines[0], lines[len(lines)-1]
		c.result.Report.Notes = append(c.result.Report.Notes, report.Note{
			Kind: report.Unfuzzed, Locations: []report.Location{{File: first.File, Line: first.Number, Zone: report.Trigger}},
			Text: fmt.Sprintf("Only the real build compiles %s:%d to %d, so the fuzzer never saw those lines.", first.File, first.Number, last.Number),
		})
	}
}
