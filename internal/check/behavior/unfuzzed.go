package behavior

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/check/locate"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
)

// maxUnfuzzed is how many stretches of such code a report names.
const maxUnfuzzed = 8

// noteUnfuzzed tells of changed code that the genuine build has, and the fuzzer's
// has not. That is how a payload keeps out of a fuzzer's sight. The files that no target needs are left aside.
func noteUnfuzzed(ctx context.Context, k *Task, targets []*target, code map[change.Line]bool, unneeded []string) (e check.Evidence) {
	if !k.Plan.Aims || len(targets) == 0 || len(code) == 0 {
		return e
	}
	var err error
	var fuzzed map[string][]int
	own := byFile(slices.Collect(maps.Keys(code)))
	if len(unneeded) > 0 {
		own, err = linesIn(ctx, k, targets, func(t *target) ptrace.Program { return t.newer }, unneeded, k.Change)
	}
	if err == nil && len(own) > 0 {
		fuzzed, err = linesIn(ctx, k, targets, func(t *target) ptrace.Program { return t.fuzzable.Program }, unneeded, wholeFiles(k, own))
	}
	for _, file := range slices.Sorted(maps.Keys(own)) {
		var stretches []locate.Stretch
		if err == nil && len(e.Notes) < maxUnfuzzed {
			stretches, err = unfuzzed(ctx, k, file, own[file], fuzzed[file])
		}
		for _, s := range stretches[:min(len(stretches), maxUnfuzzed-len(e.Notes))] {
			e.Notes = append(e.Notes, report.Note{
				Kind: report.Unfuzzed, Locations: []report.Location{{File: file, Line: s.First, Zone: report.Trigger}},
				Text: fmt.Sprintf("Only the genuine build compiles %s:%d to %d, so the fuzzer never saw those lines.", file, s.First, s.Last),
			})
		}
	}
	e.NoteFailure("", "The search for code that the fuzzer's build lacks", err)
	return e
}

func byFile(lines []change.Line) map[string][]int {
	slices.SortFunc(lines, change.Line.Compare)
	numbers := map[string][]int{}
	for _, line := range slices.Compact(lines) {
		numbers[line.File] = append(numbers[line.File], line.Number)
	}
	return numbers
}

// wholeFiles takes every line of some files for changed.
func wholeFiles(k *Task, files map[string][]int) change.Change {
	whole := change.Change{Tree: k.Change.Tree, Ranges: map[string][]change.Range{}}
	for file := range files {
		whole.Ranges[file] = []change.Range{{First: 1, Last: math.MaxInt32}}
	}
	return whole
}

// linesIn returns the lines of a change that one flavour of the targets has code of.
func linesIn(
	ctx context.Context, k *Task, targets []*target, flavour func(*target) ptrace.Program, unneeded []string, c change.Change,
) (map[string][]int, error) {
	var lines []change.Line
	for i, t := range targets {
		// The package's own binaries are the same for each, but a harness holds what it inlines or links.
		program := flavour(t)
		program.Binaries = slices.Clone(t.newer.Binaries)
		if i > 0 {
			program.Binaries = program.Binaries[len(k.New.Installation.Traced):]
		}
		program.Binaries = slices.DeleteFunc(program.Binaries, func(name string) bool { return slices.Contains(unneeded, name) })
		coverage, err := probe.NewCoverage(ctx, k.Workshop.Sandbox, program, c, false)
		if err == nil {
			lines, err = append(lines, coverage.Code...), coverage.Close()
		}
		if err != nil {
			return nil, err
		}
	}
	return byFile(lines), nil
}

func unfuzzed(ctx context.Context, k *Task, file string, own, fuzzed []int) ([]locate.Stretch, error) {
	switch {
	case len(fuzzed) == 0 && literal.IsSource(file):
		return []locate.Stretch{{First: own[0], Last: own[len(own)-1]}}, nil
	case len(fuzzed) == 0:
		return nil, nil // What a header defines may be inlined by one compiler, and dropped by the other.
	case !slices.ContainsFunc(own, func(line int) bool { _, has := slices.BinarySearch(fuzzed, line); return !has }):
		return nil, nil
	}
	head := change.Change{Ranges: map[string][]change.Range{file: {{First: 1, Last: max(slices.Max(own), slices.Max(fuzzed))}}}}
	lines := head.LinesOf([]string{file}, maxAimedLines)
	texts, err := k.Excerpt(ctx, lines)
	text := make([]string, len(lines))
	for i, line := range lines {
		text[i] = texts[line]
	}
	return locate.Apart(text, own, fuzzed), err
}
