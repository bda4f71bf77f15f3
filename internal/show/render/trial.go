package render

import (
	"fmt"

	"lilygate/internal/model/report"
)

// Trial writes how a recipe fared on one release. Its report counts every line as changed.
func (p Printer) Trial(r report.Report) error {
	if p.Format == JSON {
		return WriteJSON(p.Out, r)
	}
	return p.text(func(t *text) {
		t.line("%s %s", t.styled(bold, r.Source), versions(r))
		var rows [][]string
		for _, target := range r.Targets {
			rate := fmt.Sprintf("%.0f", float64(target.Execs)/max(target.SecondsFuzzed, 0.001))
			lines := share(target.ChangedLinesCovered, target.ChangedLines) + " of " + report.Count(target.ChangedLines)
			rows = append(rows, []string{target.Name, rate, report.Count(target.InputsTraced), report.Count(target.StandardProfiles), lines})
		}
		if len(rows) > 0 {
			t.table("\nTARGET\tEXECS/S\tINPUTS\tSEEDS' PROFILES\tLINES THAT RAN", rows)
			t.neverRan("Files with the most lines that never ran", r.Change)
		} else if len(r.Failures) == 0 {
			t.line("%s", r.Reason)
		}
		for _, failure := range r.Failures {
			t.failure(failure)
		}
	})
}
