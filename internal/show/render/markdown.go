package render

import (
	"regexp"
	"strings"

	"lilygate/internal/model/report"
)

var (
	markup    = regexp.MustCompile("[][\\\\`*_<>&|~$#!]")
	reference = regexp.MustCompile(`[@:]|www\.`)
	backticks = regexp.MustCompile("`+")
)

// prose keeps a package's text from being markup, a link, or a mention of someone.
func prose(words string) string {
	escaped := markup.ReplaceAllString(report.Printable(words), `\$0`)
	return reference.ReplaceAllString(escaped, "${0}<!-- -->")
}

// fenced shows some of the text form, in a fence that nothing in it can close.
func (t *text) fenced(write func(*text)) {
	inner, fence := &text{Printer: t.Printer}, "```"
	write(inner)
	for _, run := range backticks.FindAllString(inner.String(), -1) {
		fence = max(fence, run+"`")
	}
	if inner.Len() > 0 {
		t.line("\n%stext\n%s\n%[1]s", fence, laidOut(strings.Trim(inner.String(), "\n")))
	}
}

// markdown writes a summary for a CI's page.
func (t *text) markdown(r report.Report) {
	t.line("## lilygate: %s\n\n%s, %s\n\n**%s**", r.Verdict, prose(r.Source), prose(versions(r)), prose(r.Reason))
	if extent := r.Extent(); extent != "" {
		t.line("\n%s.", extent)
	}
	for i, f := range r.Findings {
		t.line("\n### Finding %d", i+1)
		if i > 0 {
			t.line("\n%s", prose(r.Sentence(f)))
		}
		t.fenced(func(t *text) { t.proof(f) })
	}
	for _, f := range r.Failures {
		t.fenced(func(t *text) { t.failure(f) })
	}
	if advice := r.Advice(); advice != "" {
		t.line("\n%s", prose(advice))
	}
	if len(r.Notes) > 0 {
		t.line("\n### Notes\n")
	}
	for _, n := range append(r.Leads(), r.Asides()...) {
		t.line("- `%s` %s", n.Kind, prose(n.Text))
	}
	t.fenced(func(t *text) {
		t.gaps(r.Ledger)
		t.coverage(r)
		t.neverRan("Changed lines that never ran", r.Change)
	})
}
