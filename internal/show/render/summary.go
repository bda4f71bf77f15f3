package render

import (
	"fmt"
	"strings"

	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

const barCells = 30

// cells tells the statuses apart where there is no colour.
var cells = map[ledger.Status]struct {
	char string
	style
}{
	ledger.Ran: {"#", green}, ledger.Forced: {"+", green}, ledger.Screened: {"=", yellow}, ledger.Inert: {".", faint}, ledger.Unexamined: {"?", red},
}

// summary shows how much of the change was examined, and what the code gains and loses.
func (t *text) summary(r report.Report) {
	if extent := r.Extent(); extent != "" {
		var bar, key laidOut
		for _, s := range r.Examined.Bar(barCells, 1) {
			if cell := cells[s.Status]; s.Width > 0 {
				bar += t.styled(cell.style, strings.Repeat(cell.char, s.Width))
				key += "  " + t.styled(cell.style, cell.char) + " " + laidOut(s.Status)
			}
		}
		t.line("[%s]%s\n%s.", bar, key, extent)
	}
	if news := r.CapabilityNews(); news != "" {
		t.line("%s", news)
	}
}

// capabilities lists those that differ.
func (t *text) capabilities(r report.Report) {
	var rows [][]string
	for _, c := range r.Capabilities {
		if r.Old != nil && c.Trend() != "kept" {
			files := c.GainedBy
			if c.Gained == 0 {
				files = c.LostBy
			}
			rows = append(rows, []string{"  " + c.Trend(), c.Capability.Can(), report.Count(c.Old), report.Count(c.New), strings.Join(files, " ")})
		}
	}
	if len(rows) > 0 {
		t.heading("What the code can do, counted in files")
		t.table("  CHANGE\tIT CAN\tOLD\tNEW\tWHERE", rows)
	}
}

// title names a finding, counted from 0, with how it is known and what was decided of it.
func title(r review.Record, i int) string {
	words := fmt.Sprintf("Finding %d: %s", i+1, origin(r.Findings[i]))
	if answer := r.Answer(i); answer != review.Open {
		words += " (" + string(answer) + ")"
	}
	return words
}
