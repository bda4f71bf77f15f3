package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/model/report"
)

// Gap is the changed lines of one file that never ran.
type Gap struct {
	report.Lines
	// Excerpt has no hunks if their text is not kept, and Partly says that it lacks some.
	Excerpt excerpt
	Partly  bool
}

func (g Gap) has(line int) bool {
	_, found := slices.BinarySearchFunc(g.Ranges, line, func(r [2]int, line int) int { return min(max(line, r[0]), r[1]) - line })
	return found
}

// Gaps lists the changed lines that never ran, by file.
func (r Report) Gaps() []Gap {
	gaps, index := make([]Gap, len(r.Change.NeverRan)), map[string]int{}
	for i, lines := range r.Change.NeverRan {
		gaps[i], index[lines.File] = Gap{Lines: lines}, i
	}
	var hunks []report.Hunk
	_ = r.Blobs.ReadJSON(r.Change.NeverRanDiff, &hunks) // Without the text, the page gives the numbers.
	marked := map[string]int{}
	for _, e := range excerpts(hunks, func(file string, line int) (string, string) {
		if i, listed := index[file]; !listed || !gaps[i].has(line) {
			return "", ""
		}
		marked[file]++
		return "unrun", "never ran"
	}) {
		if i, listed := index[e.File]; listed {
			gaps[i].Excerpt = e
		}
	}
	for i, g := range gaps {
		gaps[i].Partly = marked[g.File] < g.Count()
	}
	return gaps
}

// Unnamed counts the lines that never ran beyond those that the report names.
func (r Report) Unnamed() int {
	count := cmp.Or(r.Change.CodeLines, r.Change.Lines) - r.Change.CodeLinesCovered
	for _, lines := range r.Change.NeverRan {
		count -= lines.Count()
	}
	return max(0, count)
}

// Plot is one figure of a target over time, in a box of 100 by 100.
type Plot struct {
	Title, Line string
	Last, Top   int
	Seconds     float64
}

// Plots draws a target's coverage over time.
func (Report) Plots(t report.Target) (plots []Plot) {
	if len(t.Timeline) < 2 {
		return nil
	}
	if t.ChangedLines > 0 {
		plots = append(plots, draw("Changed lines that ran", t.Timeline, t.ChangedLines, func(s report.Sample) int { return s.ChangedLinesCovered }))
	}
	return append(plots, draw("Branches of the program reached", t.Timeline, 1, func(s report.Sample) int { return s.Edges }))
}

func draw(title string, timeline report.Timeline, top int, value func(report.Sample) int) Plot {
	p := Plot{Title: title, Top: top, Seconds: 0.001}
	for _, s := range timeline {
		p.Top, p.Last, p.Seconds = max(p.Top, value(s)), value(s), max(p.Seconds, s.Seconds)
	}
	var line strings.Builder
	line.WriteString("M0 100")
	for _, s := range timeline {
		fmt.Fprintf(&line, "L%.2f %.2f", 100*s.Seconds/p.Seconds, 100-100*float64(value(s))/float64(p.Top))
	}
	p.Line = line.String()
	return p
}
