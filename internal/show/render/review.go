package render

import (
	"time"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

// Receipt writes a decision, and what the gate makes of it.
func (p Printer) Receipt(receipt gate.Receipt) error {
	lines := []string{receipt.Decision.Sentence() + "."}
	for _, r := range receipt.Gate {
		line := r.Source + " " + r.Version + " (" + r.Incoming + " -> " + r.Shipped + ") " + r.Sentence() + "."
		if r.Release != receipt.Decision.Release && !r.Held {
			line = "Another upload has replaced that one: " + line
		}
		lines = append(lines, line)
	}
	return p.Result(receipt, lines...)
}

// Answer writes the rulings on one version.
func (p Printer) Answer(rulings []gate.Ruling) error {
	var lines []string
	for _, r := range rulings {
		line := r.Source + " " + r.Version + " " + r.Sentence()
		if r.Report != "" {
			line += " (report " + r.Report + ")"
		}
		lines = append(lines, line)
	}
	return p.Result(rulings, lines...)
}

// Rulings writes all that is at the gate.
func (p Printer) Rulings(rulings []gate.Ruling) error {
	if len(rulings) == 0 {
		return p.Result(rulings, "Nothing is at the gate.")
	}
	rows := make([][]string, len(rulings))
	for i, r := range rulings {
		rows[i] = []string{r.Source, r.Version, r.Incoming + " -> " + r.Shipped, when(r.Since), r.Report, r.Sentence()}
	}
	return p.Table(rulings, "SOURCE\tVERSION\tROUTE\tSEEN\tREPORT\tGATE", rows)
}

// Credentials writes who can use the review server now.
func (p Printer) Credentials(all []review.Credential) error {
	if len(all) == 0 {
		return p.Result(all, "There are no tokens, sessions or links.")
	}
	rows := make([][]string, len(all))
	for i, c := range all {
		rows[i] = []string{c.Name, string(c.Use), string(c.Role), when(c.Created), when(c.Expires)}
	}
	return p.Table(all, "NAME\tKIND\tROLE\tCREATED\tEXPIRES", rows)
}

func (t *text) decisions(all []review.Decision) {
	if len(all) > 0 {
		t.heading("Decisions")
	}
	for _, d := range all {
		t.line("  %s  %s", d.At.UTC().Format(time.DateTime), d.Sentence())
	}
}
