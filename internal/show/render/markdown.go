package render

import (
	"regexp"
	"strings"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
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
func (t *text) markdown(record review.Record) {
	r := record.Report
	t.line("## lilygate: %s\n\n%s, %s\n\n**%s**", r.Verdict, prose(r.Source), prose(versions(r)), prose(record.Headline()))
	t.fenced(func(t *text) { t.summary(r) })
	for place, i := range record.Order() {
		t.line("\n### Finding %d%s", i+1, map[review.Status]string{review.Waived: " (waived)", review.Accepted: " (accepted)"}[record.Answer(i)])
		if place > 0 {
			t.line("\n%s", prose(r.Sentence(r.Findings[i])))
		}
		t.fenced(func(t *text) { t.proof(r.Findings[i]) })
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
	for _, n := range append(r.Unreached(), r.OtherNotes()...) {
		t.line("- `%s` %s", n.Kind, prose(n.Text))
	}
	t.fenced(func(t *text) {
		t.gaps(r.Ledger)
		t.capabilities(r)
		t.coverage(r)
		t.neverRan("Changed lines that never ran", r.Change)
	})
}
