// Package render owns the forms in which a report is shown. Whatever came from
// a package passes through [report.Printable], or the format's own escaping.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf16"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// Format is a form of output.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSON  Format = "json"
	SARIF Format = "sarif"
	// Markdown is a summary for a CI's page.
	Markdown Format = "markdown"
	// BTS is a message for Debian's bug tracker.
	BTS Format = "bts"
	// HTML is the review page, which package page writes.
	HTML Format = "html"
)

// ReportFormats lists the forms of a stored report.
func ReportFormats() []Format {
	return []Format{Text, JSON, SARIF, Markdown, HTML, BTS}
}

// ParseFormat reads the name of one of the allowed formats, in any letter case.
func ParseFormat(name string, allowed ...Format) (Format, error) {
	if format := Format(strings.ToLower(name)); slices.Contains(allowed, format) {
		return format, nil
	}
	return "", fmt.Errorf("unknown format %q; choose from %v", name, allowed)
}

// Printer writes reports.
type Printer struct {
	Out    io.Writer
	Format Format
	// Color allows a terminal's escape sequences in text.
	Color bool
	// StateFlags are the arguments that lead a command to the report's state directory.
	StateFlags []string
	// LogPath returns where a log is kept.
	LogPath func(digest.Digest) string
}

// Report writes one report.
func (p Printer) Report(r review.Record) error {
	switch p.Format {
	case JSON:
		return WriteJSON(p.Out, r)
	case SARIF:
		return writeSARIF(p.Out, r)
	case Markdown:
		return Printer{Out: p.Out}.text(func(t *text) { t.markdown(r) })
	case BTS:
		return Printer{Out: p.Out}.text(func(t *text) { t.bug(r) })
	default:
		return p.text(func(t *text) { t.report(r) })
	}
}

// Replay writes what came of running a finding's input again. The claim is what the report says of it.
func (p Printer) Replay(r report.Report, claim string, finding report.Finding, replay report.Replay) error {
	if p.Format == JSON {
		return WriteJSON(p.Out, replay)
	}
	return p.text(func(t *text) { t.replay(r, claim, finding, replay) })
}

// List writes reports as they come: a line of text each, or a JSON array.
func (p Printer) List(reports iter.Seq2[review.Record, error]) error {
	count := 0
	for r, err := range reports {
		if err == nil {
			err = p.listItem(r, count == 0)
		}
		if err != nil {
			return err
		}
		count++
	}
	var end string
	switch {
	case p.Format == JSON && count == 0:
		end = "[]\n"
	case p.Format == JSON:
		end = "]\n"
	case count == 0:
		end = "No reports.\n"
	}
	_, err := io.WriteString(p.Out, end)
	return err
}

func (p Printer) listItem(r review.Record, first bool) error {
	if p.Format != JSON {
		return p.text(func(t *text) { t.row(r, first) })
	}
	separator := ","
	if first {
		separator = "["
	}
	if _, err := io.WriteString(p.Out, separator); err != nil {
		return err
	}
	return WriteJSON(p.Out, r)
}

// WriteJSON writes a value as indented JSON that is safe to show on a terminal.
func WriteJSON(w io.Writer, value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	// encoding/json leaves DEL, the C1 controls and bidirectional marks as they are.
	var out strings.Builder
	for _, r := range string(encoded) {
		if r < 0x7f || report.Printable(string(r)) == string(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintln(w, out.String())
	return err
}

// Table writes value as JSON, or else the rows as columns under a heading.
func (p Printer) Table(value any, heading string, rows [][]string) error {
	if p.Format == JSON {
		return WriteJSON(p.Out, value)
	}
	return p.text(func(t *text) { t.table(heading, rows) })
}

// Result writes value as JSON, or else the lines.
func (p Printer) Result(value any, lines ...string) error {
	if p.Format == JSON {
		return WriteJSON(p.Out, value)
	}
	return p.text(func(t *text) {
		for _, line := range lines {
			t.line("%s", line)
		}
	})
}

// table takes the heading's columns apart at its tabs.
func (t *text) table(heading string, rows [][]string) {
	table := tabwriter.NewWriter(t, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = report.Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // It writes to memory.
}
