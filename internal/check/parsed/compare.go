package parsed

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/lang/reach"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

// little is how many bytes of new lines a release may have, and still have barely changed.
const little = 4096

// comparison is OLD against NEW.
type comparison struct {
	older, newer *version
	Task
	before, after      tally
	oldLines, newLines map[string]int
	// isSmall says that little has changed.
	isSmall bool
	// partnered holds the fresh acts whose functions also reach out to a new address.
	partnered map[place]bool
}

// site is what stays the same of an act when lines and files move.
type site struct {
	capability.Capability
	via, subject, function string
	from                   reach.Source
	hidden, onLoad         bool
}

func siteOf(a reach.Act) site {
	return site{a.Capability, a.Via, a.Subject, a.Path[0], a.From, a.Hidden, a.Entry == capability.OnLoad}
}

type place struct {
	site
	file string
	line int
}

func placeOf(a reach.Act) place {
	return place{siteOf(a), a.File, a.Line}
}

// tally counts what a version can do. Its tests and examples are no precedent, but for themselves.
type tally struct {
	sites, aside map[site]bool
	// calls counts those that it makes itself, and signs the sites that have each.
	calls  map[capability.Capability]int
	onLoad map[capability.Capability]bool
	signs  map[string]int
	// waits holds each kind with each value, and guards each kind with the functions and capabilities that are behind one.
	waits  map[reach.Wait]bool
	guards map[guard]bool
}

type guard struct {
	report.Wait
	capability.Capability
	function string
}

func tallyOf(v *version) tally {
	t := tally{
		sites: map[site]bool{}, aside: map[site]bool{}, calls: map[capability.Capability]int{}, onLoad: map[capability.Capability]bool{},
		signs: map[string]int{}, waits: map[reach.Wait]bool{}, guards: map[guard]bool{},
	}
	for _, a := range v.Acts {
		if v.isAside(a.File) {
			t.aside[siteOf(a)] = true
			continue
		}
		if !t.sites[siteOf(a)] {
			t.signs[signOf(a)]++
		}
		t.sites[siteOf(a)], t.sites[site{Capability: a.Capability, subject: a.Subject}] = true, true
		for _, wait := range a.Waits {
			t.waits[reach.Wait{Kind: wait.Kind, Value: wait.Value}], t.guards[guard{wait.Kind, a.Capability, a.Path[0]}] = true, true
		}
		if a.Via != reach.LetsIn && (len(a.Path) == 1 || t.calls[a.Capability] == 0) {
			t.calls[a.Capability]++
		}
		t.onLoad[a.Capability] = t.onLoad[a.Capability] || a.Entry == capability.OnLoad
	}
	for _, a := range slices.Concat(v.Near...) {
		t.sites[siteOf(a)] = t.sites[siteOf(a)] || !v.isAside(a.File)
	}
	return t
}

func newComparison(older, newer *version, task Task) *comparison {
	c := &comparison{
		older: older, newer: newer, Task: task, before: tallyOf(older), after: tallyOf(newer),
		oldLines: older.lines(), newLines: newer.lines(), partnered: map[place]bool{},
	}
	added := 0
	for line := range c.newLines {
		if c.oldLines[line] == 0 {
			added += len(line)
		}
	}
	c.isSmall = added <= little && !task.Busy
	for _, near := range newer.Near {
		fresh := slices.DeleteFunc(slices.Clone(near), func(a reach.Act) bool { return c.before.sites[siteOf(a)] })
		if slices.ContainsFunc(fresh, c.isNewHost) {
			for _, a := range fresh {
				c.partnered[placeOf(a)] = true
			}
		}
	}
	return c
}

// isFresh reports an act that OLD lacks. One that reads like another of its function's is so if its line is new, and there are more.
func (c *comparison) isFresh(a reach.Act) bool {
	return !c.before.sites[siteOf(a)] || c.hasNewLine(a) && c.after.calls[a.Capability] > c.before.calls[a.Capability]
}

// hasNewLine counts one more copy of an old line too.
func (c *comparison) hasNewLine(a reach.Act) bool {
	text, exists := c.textOf(a.File, a.Line)
	return !exists || c.newLines[text] > c.oldLines[text]
}

func (c *comparison) isNew(file string, line int) bool {
	text, exists := c.textOf(file, line)
	return !exists || c.oldLines[text] == 0
}

func (c *comparison) textOf(file string, line int) (text string, exists bool) {
	lines := c.newer.linesOf(file)
	if line < 1 || line > len(lines) {
		return "", false
	}
	return string(bytes.TrimSpace(lines[line-1])), true
}

// verdict is what the rules say of an act.
type verdict struct {
	reach.Act
	reason string
	holds  bool
	// rank is that of the rule, from 0 for the most alarming.
	rank int
	// guard is the condition that the reason speaks of, if it does.
	guard *reach.Wait
}

// gains returns one for each capability and file that holds the release, and one for each other capability that is news.
func (c *comparison) gains() (held, noted []report.Gain) {
	var verdicts []verdict
	for _, a := range slices.Concat(c.newer.Acts, slices.Concat(c.newer.Near...)) {
		if v := c.judge(a); v.reason != "" {
			verdicts = append(verdicts, v)
		}
	}
	slices.SortStableFunc(verdicts, func(a, b verdict) int {
		return cmp.Or(a.rank-b.rank, a.Capability.Compare(b.Capability), len(a.Path)-len(b.Path), strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	for _, v := range verdicts {
		if v.holds {
			held = c.add(held, v, func(g report.Gain) bool {
				return g.Capability == v.Capability && (g.Path == v.File || g.Why == v.reason)
			})
		}
	}
	for _, v := range verdicts {
		isAlike := func(g report.Gain) bool { return g.Capability == v.Capability }
		if !slices.ContainsFunc(held, isAlike) {
			noted = c.add(noted, v, isAlike)
		}
	}
	return held, noted
}

// maxUses is how many places a gain keeps. Its Sites answer for all.
const maxUses = 20

func (c *comparison) add(gains []report.Gain, v verdict, isAlike func(report.Gain) bool) []report.Gain {
	i := slices.IndexFunc(gains, isAlike)
	if i < 0 {
		i, gains = len(gains), append(gains, report.Gain{Capability: v.Capability, Package: c.newer.files[v.File].Package, Path: v.File, Why: v.reason})
		gains[i].Another = c.before.calls[v.Capability] > 0
	}
	g, use := &gains[i], v.Use
	if slices.ContainsFunc(g.Uses, func(u capability.Use) bool { return u.File == use.File && u.Line == use.Line && u.Call() == use.Call() }) {
		return gains
	}
	g.AddScope(use, waivableFunction(v.Act), path.Base(use.File))
	use.Text = c.newer.line(use.File, use.Line)
	g.Sites = digest.Key(string(g.Sites), use.Call(), use.Function(), v.reason)
	if len(g.Uses) < maxUses {
		g.Uses = append(g.Uses, use)
	}
	if v.guard != nil && g.Guard == nil {
		g.Guard = &report.Location{File: v.guard.File, Line: v.guard.Line, Zone: report.Trigger, Text: c.newer.line(v.guard.File, v.guard.Line)}
	}
	return gains
}
