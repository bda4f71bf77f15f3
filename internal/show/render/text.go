package render

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// style is the parameters of a terminal's escape sequence.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// text builds a page of plain text.
type text struct {
	Printer
	strings.Builder
}

func (p Printer) text(write func(*text)) error {
	t := &text{Printer: p}
	write(t)
	_, err := io.WriteString(p.Out, t.String())
	return err
}

// laidOut is text whose control characters are lilygate's own.
type laidOut string

// line spells out what a terminal would act on in each argument, since any may be a package's or a worker's.
func (t *text) line(format string, args ...any) {
	for i, arg := range args {
		if _, own := arg.(laidOut); !own && reflect.ValueOf(arg).Kind() == reflect.String {
			args[i] = report.Printable(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(t, format+"\n", args...)
}

func (t *text) styled(s style, words string) laidOut {
	if words = report.Printable(words); t.Color {
		words = "\x1b[" + string(s) + "m" + words + "\x1b[0m"
	}
	return laidOut(words)
}

func verdictStyle(v report.Verdict) style {
	switch {
	case v == report.Suspicious:
		return red
	case v.Passed():
		return green
	default:
		return yellow
	}
}

func versions(r report.Report) string {
	name := func(release report.Release) string { return fmt.Sprintf("%s (%s)", release.Version, release.Suite) }
	if r.Old == nil {
		return name(r.New)
	}
	return name(*r.Old) + " -> " + name(r.New)
}

func (t *text) row(r review.Record, first bool) {
	const columns = "%-16s  %-16s  %-10s  %s  %-12s  %-20s  %s"
	if first {
		t.line("%s", t.styled(bold, fmt.Sprintf(columns, "ID", "FINISHED (UTC)", "STATUS", "VERDICT     ", "RAN/SCREENED", "SOURCE", "VERSIONS")))
	}
	verdict := t.styled(verdictStyle(r.Verdict), fmt.Sprintf("%-12s", r.Verdict))
	examined := "-"
	if e := r.Examined; e != nil {
		examined = fmt.Sprintf("%d/%d", e.Ran+e.Forced, e.Screened)
	}
	t.line(columns, r.ID, r.Finished.UTC().Format("2006-01-02 15:04"), r.Status, verdict, examined, r.Source, versions(r.Report))
}

func (t *text) report(record review.Record) {
	r := record.Report
	t.line("%s  %s %s", t.styled(verdictStyle(r.Verdict), strings.ToUpper(string(r.Verdict))), t.styled(bold, r.Source), versions(r))
	t.line("%s", record.Headline())
	t.summary(r)
	for place, i := range record.Order() {
		t.heading(title(record, i))
		if place > 0 {
			t.line("  %s", r.Sentence(r.Findings[i]))
		}
		t.proof(r.Findings[i])
		t.line("\n  To see it again: %s", ReproduceCommand(r.ID, i+1, t.StateFlags))
		t.scopes(r.Findings[i])
	}
	for _, failure := range r.Failures {
		t.failure(failure)
	}
	if advice := r.Advice(); advice != "" {
		t.heading("What to do")
		t.line("  %s", advice)
	}
	if r.Verdict != report.Inconclusive {
		t.gaps(r.Ledger)
	}
	t.capabilities(r)
	t.notes(unreachedHeading, r.ID, r.Unreached())
	t.notes("Notes", r.ID, r.OtherNotes())
	t.repository(r.Repository)
	t.coverage(r)
	t.neverRan("Changed lines that never ran", r.Change)
	t.unrun(r.Shipped)
	t.decisions(record.Decisions)
	colophon := fmt.Sprintf("Report %s, mode %s", r.ID, r.Mode)
	if r.Shipped != nil && len(r.Shipped.Architectures) > 0 {
		colophon += ", with the archive's binaries for " + strings.Join(r.Shipped.Architectures, " ")
	}
	if r.Worker != "" {
		colophon += ", by the worker " + r.Worker
	}
	t.line("\n%s", t.styled(faint, colophon+"."))
}

func (t *text) heading(words string) {
	t.line("\n%s", t.styled(bold, words))
}

func (t *text) failure(f report.Failure) {
	if f.Target == "" {
		t.heading("Failed")
	} else {
		t.heading("Failed: target " + f.Target)
	}
	t.line("  %s", f.Cause)
	for line := range strings.Lines(f.Tail) {
		t.line("  %s %s", t.styled(faint, "|"), sourceLine(strings.TrimRight(line, "\r\n")))
	}
	if f.Log != "" && t.LogPath != nil {
		t.line("  The whole log is %s", t.LogPath(f.Log))
	}
}

func (t *text) coverage(r report.Report) {
	if r.Change == nil || len(r.Targets) == 0 {
		return
	}
	t.heading("How much of the change ran")
	t.line("  %s changed in %s, %s of them executable; %s of those ran",
		report.Counted(r.Change.Lines, "line"), report.Counted(r.Change.Files, "file"), report.Count(r.Change.CodeLines),
		t.styled(bold, share(r.Change.CodeLinesCovered, r.Change.CodeLines)))
	if r.Trimmed {
		t.line("  The builds are the recipe's trimmed ones, and not the packages that will ship.")
	}
	if r.Through != nil {
		t.line("  It ran as a library of %s %s.", r.Through.Source, r.Through.Version)
	}
	if r.Old != nil && r.Old.Provenance != nil && r.Old.Provenance.IsNews() {
		t.line("  %s", r.Old.Provenance.Sentence())
	}
	for _, target := range r.Targets {
		if target.Skipped != "" {
			t.line("  target %s: skipped, as %s", target.Name, target.Skipped)
			continue
		}
		effort := fmt.Sprintf("in %s executions over %.0f s", report.Count(target.Execs), target.SecondsFuzzed)
		if target.Execs == 0 {
			effort = "before any fuzzing"
		}
		t.line("  target %s: ran %s, %s", target.Name, share(target.ChangedLinesCovered, target.ChangedLines), effort)
		if target.Runs != "" {
			t.line("    %s", t.styled(faint, "found by lilygate: "+target.Runs))
		}
	}
}

// maxUnrunShown is how many of the files that were not run the text names.
const maxUnrunShown = 4

func (t *text) neverRan(heading string, c *report.Change) {
	if c == nil || len(c.NeverRan) == 0 {
		return
	}
	const maxNumbers = 60
	t.heading(heading)
	most := slices.SortedStableFunc(slices.Values(c.NeverRan), func(a, b report.Lines) int { return b.Count() - a.Count() })
	for _, lines := range most[:min(len(most), maxUnrunShown)] {
		t.line("  %s: %s", lines.File, clip(lines.Numbers(), maxNumbers))
	}
	if more := len(most) - maxUnrunShown; more > 0 {
		t.line("  and in %s", report.Counted(more, "more file"))
	}
}

func (t *text) unrun(s *report.Shipped) {
	if s == nil || s.UnrunCount == 0 {
		return
	}
	t.heading(fmt.Sprintf("Changed and not run: %s of %s changed files", report.Count(s.UnrunCount), report.Count(s.Changed)))
	shown := s.Unrun[:min(len(s.Unrun), maxUnrunShown)]
	for _, file := range shown {
		t.line("  %-8s  %s (%s)", file.Change, file.Path, file.Package)
	}
	if more := s.UnrunCount - len(shown); more > 0 {
		t.line("  and %s more", report.Count(more))
	}
}

func share(part, whole int) string {
	if whole == 0 {
		return "0"
	}
	return fmt.Sprintf("%s (%d%%)", report.Count(part), 100*part/whole)
}

func sourceLine(line string) string {
	return report.Printable(strings.ReplaceAll(line, "\t", "    "))
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWords joins words so that a shell reads them back the same.
func ShellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

const unreachedHeading = "Changed code that no input reached"

// notes says how to replay each that has an input, if it is given the id of a stored report.
func (t *text) notes(heading, id string, notes []report.NumberedNote) {
	if len(notes) > 0 {
		t.heading(heading)
	}
	for _, note := range notes {
		t.line("  %s: %s", cmp.Or(note.Target, string(note.Kind)), note.Text)
		for _, frame := range note.Stack {
			t.line("    %s", frame)
		}
		if id != "" && note.Replayable() {
			t.line("    To see it again: %s", ReproduceNoteCommand(id, note.Number, t.StateFlags))
		}
	}
}
