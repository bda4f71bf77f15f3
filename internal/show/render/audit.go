package render

import (
	"slices"

	"lilygate/internal/model/report"
)

// Audit writes what rare inputs make one release do.
func (p Printer) Audit(r report.Report) error {
	if p.Format == JSON {
		return WriteJSON(p.Out, r)
	}
	return p.text(func(t *text) {
		t.line("%s %s", t.styled(bold, r.Source), versions(r))
		isRare := func(n report.Note) bool { return n.Kind == report.Rare && n.InputSHA256 != "" }
		if !r.Verdict.Passed() {
			t.line("%s", r.Reason)
		} else if !slices.ContainsFunc(r.Notes, isRare) {
			t.line("No rare input did anything dangerous in %s executions.", report.Count(r.Execs()))
		}
		for _, n := range r.Notes {
			if isRare(n) {
				t.heading(n.Target + ": " + n.Text)
				t.line("  input  %s", input(n.Input))
				t.locations(n.Locations, "! makes the call")
			}
		}
		for _, failure := range r.Failures {
			t.failure(failure)
		}
		t.notes(unreachedHeading, "", r.Unreached())
		t.notes("Notes", "", slices.DeleteFunc(r.OtherNotes(), func(n report.NumberedNote) bool { return isRare(n.Note) }))
		if c := r.Change; c != nil && c.CodeLines > 0 {
			t.line("\nOf %s executable lines, %s ran.", report.Count(c.CodeLines), share(c.CodeLinesCovered, c.CodeLines))
		}
	})
}
