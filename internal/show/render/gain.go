package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// gain shows each way from an entry point to a call.
func (t *text) gain(g report.Gain) {
	t.line("  file   %s %s", t.styled(bold, g.Path), t.styled(faint, "("+g.Where()+")"))
	if g.Why != "" {
		t.line("  why    %s.", g.Why)
	}
	for _, use := range g.Uses {
		way := append([]string{use.Entry.Words()}, use.Path...)
		t.line("  path   %s -> %s", strings.Join(way, " -> "), t.styled(red, clip(use.Call(), maxLineShown)))
		if use.Text != "" {
			t.line("  line   %s:%d: %s", path.Base(use.File), use.Line, clip(sourceLine(strings.TrimSpace(use.Text)), maxLineShown))
		}
	}
	if guard := g.Guard; guard != nil {
		t.line("  guard  %s:%d: %s", path.Base(guard.File), guard.Line, clip(sourceLine(strings.TrimSpace(guard.Text)), maxLineShown))
	}
}

// scopes names the functions in which a finding can be waived one by one.
func (t *text) scopes(f report.Finding) {
	var functions []string
	for _, scope := range f.Scopes() {
		functions = append(functions, scope.Function)
	}
	if len(functions) > 0 {
		t.line("  For lilygate report waive --function: %s", strings.Join(slices.Compact(functions), ", "))
	}
}

// action shows a shipped file's line, and what came of it.
func (t *text) action(a report.Action) {
	t.line("  file   %s %s", t.styled(bold, a.Path), t.styled(faint, "("+cmp.Or(a.Package, "in the source")+")"))
	if a.Text != "" {
		t.line("  line   %d: %s", a.Line, t.styled(red, clip(sourceLine(strings.TrimSpace(a.Text)), maxLineShown)))
	}
	for _, c := range a.Calls[:min(len(a.Calls), maxCallsShown)] {
		t.line("  call   %s", t.styled(red, call(c)))
	}
}

// forcing shows where a forced run began, and what it did.
func (t *text) forcing(f report.Finding, run report.Run) {
	t.line("  file   %s %s", t.styled(bold, f.Forcing.Binary), t.styled(faint, "("+f.Forcing.Function+")"))
	if f.Forcing.Called != "" {
		t.line("  call   %s, with made-up arguments", f.Forcing.Called)
	} else {
		t.line("  input  %s, for the target %s", input(f.Input), f.Target)
	}
	if !f.Forcing.Bypass {
		t.line("  forced %s", t.styled(red, calls(run)))
	}
}

// gaps names the files of which something is unexamined.
func (t *text) gaps(summary *ledger.Summary) {
	if summary == nil || len(summary.Gaps) == 0 {
		return
	}
	t.heading("Unexamined")
	shown := summary.Gaps[:min(len(summary.Gaps), 2*maxUnrunShown)]
	for _, gap := range shown {
		t.line("  %s %s", gap.Path, t.styled(faint, gap.Reason))
	}
	if len(shown) < len(summary.Gaps) {
		t.line("  and more")
	}
}
