// Package locate owns the choice of the few lines that a reviewer should read.
// It is pure: coverage and backtraces go in, and ranked lines come out.
package locate

import (
	"cmp"
	"slices"

	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

// MaxLines is the most lines that a finding shows.
const MaxLines = 12

const (
	// reach is how far from a telling line its changed neighbours still count.
	// The test that guards a payload also runs on harmless inputs, but is close by.
	reach = 8
	// maxFrames is how many frames of one backtrace are worth a place each.
	maxFrames = 3
	// firstSites and maxSites keep a long payload from crowding out its trigger.
	firstSites = 2
	maxSites   = 6
)

// Evidence is what is known of one suspicious input.
type Evidence struct {
	Change change.Change
	// Executed is the trigger zone: the changed lines that the input runs, in order.
	Executed []change.Line
	// Stacks is the impact zone: the backtraces of its odd calls, innermost first.
	Stacks [][]change.Line
	// Ordinary holds the changed lines that harmless inputs run too.
	Ordinary map[change.Line]bool
	// Opened is the condition that the input was made to pass, if it was made for one.
	Opened change.Line
}

// Sites returns, for each backtrace, the line that answers for the call: the
// innermost changed one, or failing that the innermost. Inputs that share a
// site share a cause.
func Sites(source change.Change, stacks [][]change.Line) []change.Line {
	var sites []change.Line
	for _, stack := range stacks {
		if len(stack) == 0 {
			continue
		}
		changed := slices.IndexFunc(stack, func(l change.Line) bool { return source.Has(l.File, l.Number) })
		if site := stack[max(changed, 0)]; !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// Rank returns at most MaxLines lines, the likeliest first:
//
//  1. changed lines that make the odd calls, or lead to them, for this input alone;
//  2. changed lines that make the odd calls, though harmless inputs run them too;
//  3. the changed line that runs just before the input's path departs from all others,
//     which is shown third at the latest;
//  4. other changed lines that this input alone runs;
//  5. changed lines that it runs near any of those;
//  6. unchanged lines that make the odd calls.
//
// Only if all that yields no changed line is the rest of the trigger zone shown.
func Rank(e Evidence) []report.Location {
	var onStack, inner []change.Line
	for _, stack := range e.Stacks {
		onStack = append(onStack, stack...)
		inner = append(inner, stack[:min(len(stack), maxFrames)]...)
	}
	changed := func(l change.Line) bool { return e.Change.Has(l.File, l.Number) }
	peculiar := func(l change.Line) bool { return changed(l) && !e.Ordinary[l] }

	impact := distinct(filter(onStack, peculiar), filter(Sites(e.Change, e.Stacks), changed))
	alone := filter(e.Executed, peculiar)
	slices.SortStableFunc(alone, e.byDistanceFrom(impact))
	telling := distinct(impact, alone[:min(len(alone), MaxLines)])
	near := filter(e.Executed, func(l change.Line) bool { return e.distance(l, telling) <= reach })
	slices.SortStableFunc(near, e.byDistanceFrom(telling))

	guard := e.guard(near)
	if len(alone) == 0 && slices.Contains(e.Executed, e.Opened) {
		// A trigger need not branch: it can pick an argument, or a result.
		guard = []change.Line{e.Opened}
	}
	lines := distinct(impact[:min(len(impact), firstSites)], guard, impact[:min(len(impact), maxSites)], telling, near)
	if len(lines) == 0 {
		// What ran last is nearest to what went wrong.
		lines = slices.Clone(e.Executed[max(0, len(e.Executed)-MaxLines+maxFrames):])
		slices.Reverse(lines)
	}
	if !slices.ContainsFunc(impact, peculiar) {
		lines = distinct(lines, inner)
	}

	locations := make([]report.Location, min(len(lines), MaxLines))
	for i := range locations {
		zone := report.Trigger
		if slices.Contains(onStack, lines[i]) {
			if zone = report.Impact; changed(lines[i]) {
				zone = report.Both
			}
		}
		locations[i] = report.Location{File: lines[i].File, Line: lines[i].Number, Zone: zone}
	}
	return locations
}

// guard returns the last of the candidates to run before the first line that
// only this input runs.
func (e Evidence) guard(candidates []change.Line) []change.Line {
	for i, line := range e.Executed {
		if i > 0 && !e.Ordinary[line] && slices.Contains(candidates, line) {
			return filter(e.Executed[i-1:i], func(l change.Line) bool { return slices.Contains(candidates, l) })
		}
	}
	return nil
}

// distance counts the lines to the nearest anchor in the same run of changed lines.
func (e Evidence) distance(line change.Line, anchors []change.Line) int {
	const far = 1 << 30
	hunk, _ := e.Change.Hunk(line.File, line.Number)
	least := far
	for _, anchor := range anchors {
		if anchor.File == line.File && hunk.First <= anchor.Number && anchor.Number <= hunk.Last {
			least = min(least, max(anchor.Number-line.Number, line.Number-anchor.Number))
		}
	}
	return least
}

func (e Evidence) byDistanceFrom(anchors []change.Line) func(a, b change.Line) int {
	return func(a, b change.Line) int { return cmp.Compare(e.distance(a, anchors), e.distance(b, anchors)) }
}

func filter(lines []change.Line, keep func(change.Line) bool) []change.Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l change.Line) bool { return !keep(l) })
}

// distinct joins lists, and keeps the first place of each line.
func distinct(lists ...[]change.Line) []change.Line {
	seen := map[change.Line]bool{}
	return filter(slices.Concat(lists...), func(l change.Line) bool {
		defer func() { seen[l] = true }()
		return !seen[l]
	})
}
