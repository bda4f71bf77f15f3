package campaign

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lilygate/internal/check/locate"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/probe"
)

// maxUnfuzzed is how many stretches of such code a report names.
const maxUnfuzzed = 8

// noteUnfuzzed tells of changed code that the genuine build has, and the fuzzer's
// has not. That is how a payload keeps out of a fuzzer's sight.
func (c *campaign) noteUnfuzzed(ctx context.Context, targets []*target) {
	if !c.aims() || len(targets) == 0 {
		return
	}
	stretches, err := c.unfuzzed(ctx, targets)
	if err != nil {
		c.noteFailure("", "The search for code that the fuzzer's build lacks", err)
	}
	for _, s := range stretches[:min(len(stretches), maxUnfuzzed)] {
		c.result.Report.Notes = append(c.result.Report.Notes, report.Note{
			Kind: report.Unfuzzed, Locations: []report.Location{{File: s.First.File, Line: s.First.Number, Zone: report.Trigger}},
			Text: fmt.Sprintf("Only the real build compiles %s:%d to %d, so the fuzzer never saw those lines.", s.First.File, s.First.Number, s.Last.Number),
		})
	}
}

func (c *campaign) unfuzzed(ctx context.Context, targets []*target) ([]locate.Stretch, error) {
	var fuzzed, around []change.Line
	for i, t := range targets {
		// The package's own binaries are the same for each, but a harness holds what it inlines or links.
		program := t.fuzzable.Program
		if program.Binaries = t.newer.Binaries; i > 0 {
			program.Binaries = program.Binaries[len(c.newer.installation.Traced):]
		}
		coverage, err := probe.NewCoverage(ctx, c.workshop.Sandbox, program, c.change, false)
		if err == nil {
			fuzzed, err = append(fuzzed, coverage.Code...), coverage.Close()
		}
		if err != nil {
			return nil, err
		}
	}
	stretches := locate.Apart(slices.Collect(maps.Keys(c.code)), fuzzed)
	for _, s := range stretches {
		around = append(append(around, s.Above...), s.Below...)
	}
	if len(stretches) == 0 {
		return nil, nil
	}
	texts, err := diff.Excerpt(ctx, c.workshop.Sandbox, c.newer.subject().tree, around)
	return slices.DeleteFunc(stretches, func(s locate.Stretch) bool {
		// What a header defines may be inlined by one compiler, and dropped by the other.
		return !s.IsConditional(texts) && (!s.WholeFile || !literal.IsSource(s.First.File))
	}), err
}
