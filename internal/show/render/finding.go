package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/model/report"
)

const (
	maxInputShown    = 100
	maxCallsShown    = 6
	maxArgumentShown = 60
	maxLineShown     = 110
)

// origin says how a finding is known.
func origin(f report.Finding) string {
	switch {
	case f.Lineage != nil:
		return "in the build"
	case f.Evidence == report.ByReading:
		return "by reading the code"
	case f.Forcing != nil:
		return "by forcing a branch"
	case f.Kind == report.FirstRun:
		return "on the first run"
	case f.Kind == report.Hook:
		return "in an installed file"
	case f.Evidence == report.ByForce:
		return "by calling a function"
	case f.Action != nil:
		return "in the installation"
	default:
		return fmt.Sprintf("target %s, after %.1f s", f.Target, f.SecondsToFind)
	}
}

func (t *text) proof(f report.Finding) {
	t.line("  %s", t.styled(faint, f.Certainty().String()))
	if f.Action != nil {
		t.action(*f.Action)
		if len(f.Locations) > 0 {
			t.locations(f.Locations, "! is where the source has it")
		}
		return
	}
	if f.Gain != nil {
		t.gain(*f.Gain)
		t.locations(f.Locations, "! makes the call; the rest are changed lines that may lead to it")
		return
	}
	if f.Lineage != nil {
		t.lineage(*f.Lineage)
		t.locations(f.Locations, "! is a changed line that reads like these commands")
		return
	}
	if f.Forcing != nil {
		t.forcing(f, f.New)
		t.locations(f.Locations, "! makes the calls; the rest are the conditions that were forced")
		return
	}
	t.runs(f.Input, f.New, f.Old)
	t.also(f.Also)
	t.locations(f.Locations, "! leads to the new calls; the rest are changed lines that this input runs")
}

// ReproduceCommand returns the command line that replays a report's finding, counted from 1.
func ReproduceCommand(id string, number int, stateFlags []string) string {
	command := []string{"lilygate", "reproduce", id}
	if number > 1 {
		command = append(command, "--finding", strconv.Itoa(number))
	}
	return ShellWords(append(command, stateFlags...))
}

// ReproduceNoteCommand does the same for a note.
func ReproduceNoteCommand(id string, number int, stateFlags []string) string {
	return ShellWords(append([]string{"lilygate", "reproduce", id, "--note", strconv.Itoa(number)}, stateFlags...))
}

func (t *text) replay(r report.Report, claim string, f report.Finding, replay report.Replay) {
	if replay.Recurs {
		t.line("%s  %s %s\n%s", t.styled(red, "REPRODUCED"), r.Source, versions(r), claim)
	} else {
		t.line("%s  %s %s\nThis time the versions did not differ as reported.", t.styled(yellow, "NOT REPRODUCED"), r.Source, versions(r))
	}
	if replay.Lineage != nil {
		t.line("")
		t.lineage(*replay.Lineage)
	}
	if replay.Gain != nil {
		t.line("")
		t.gain(*replay.Gain)
	}
	if replay.Action != nil {
		t.line("")
		t.action(*replay.Action)
	}
	if f.Forcing != nil && replay.Recurs {
		t.line("")
		t.forcing(f, replay.New)
	}
	if replay.Fault != "" {
		t.heading("Under the sanitizers: " + replay.Fault)
	}
	for _, frame := range replay.Stack {
		t.line("    %s", frame)
	}
	if !f.HasInput() {
		return
	}
	t.line("\n  input  %s", input(f.Input))
	for _, side := range []struct {
		name string
		run  report.Run
	}{{"Old", replay.Old}, {"New", replay.New}} {
		t.heading(fmt.Sprintf("%s version: %s", side.name, side.run.Ending))
		for _, c := range side.run.Calls {
			mark := laidOut(" ")
			if c.Odd {
				mark = t.styled(red, "!")
			}
			t.line("  %s [%d] %s", mark, c.Process, call(c))
		}
		if len(side.run.Calls) == 0 {
			t.line("    no system call")
		}
	}
}

func (t *text) runs(data []byte, newer, older report.Run) {
	t.line("  input  %s", input(data))
	t.line("  new    %s; %s", t.styled(red, calls(newer)), newer.Ending)
	t.line("  old    %s; %s", calls(older), older.Ending)
}

func (t *text) also(others []report.Call) {
	for i, c := range others[:min(len(others), maxCallsShown)] {
		t.line("  %-5s  %s", map[int]string{0: "also"}[i], t.styled(red, call(c)))
	}
	if more := len(others) - maxCallsShown; more > 0 {
		t.line("         and %d more", more)
	}
}

func input(data []byte) string {
	shown := strconv.QuoteToASCII(string(data[:min(len(data), maxInputShown)]))
	if len(data) > maxInputShown {
		shown += "..."
	}
	return fmt.Sprintf("%s (%s)", shown, report.Counted(len(data), "byte"))
}

// calls sums up a run: its odd calls if it has any, the gravest first, each name once.
func calls(run report.Run) string {
	chosen := slices.DeleteFunc(slices.Clone(run.Calls), func(c report.Call) bool { return !c.Odd })
	if len(chosen) == 0 {
		chosen = slices.Clone(run.Calls)
	}
	slices.SortStableFunc(chosen, func(a, b report.Call) int { return b.Gravity() - a.Gravity() })
	var shown, names []string
	for _, c := range chosen {
		if !slices.Contains(names, c.Name) {
			shown, names = append(shown, call(c)), append(names, c.Name)
		}
	}
	if more := len(shown) - maxCallsShown; more > 0 {
		shown = append(shown[:maxCallsShown], fmt.Sprintf("and %d more", more))
	}
	return cmp.Or(strings.Join(shown, " "), "no system call")
}

func call(c report.Call) string {
	if len(c.Args) == 0 {
		return c.Name
	}
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = clip(report.Printable(arg), maxArgumentShown)
	}
	return c.Name + "(" + strings.Join(args, ", ") + ")"
}

func clip(words string, limit int) string {
	if runes := []rune(words); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return words
}

// locations shows the lines as they stand in their files, the likeliest file first.
func (t *text) locations(ranked []report.Location, legend string) {
	if len(ranked) == 0 {
		t.line("\n  No line of the source could be tied to it.")
		return
	}
	rankOf := func(file string) int {
		return slices.IndexFunc(ranked, func(l report.Location) bool { return l.File == file })
	}
	sorted := slices.SortedFunc(slices.Values(ranked), func(a, b report.Location) int {
		return cmp.Or(rankOf(a.File)-rankOf(b.File), a.Line-b.Line)
	})
	for i, l := range sorted {
		if i == 0 || l.File != sorted[i-1].File {
			t.line("\n  %s", t.styled(bold, l.File))
		}
		code := clip(sourceLine(l.Text), maxLineShown)
		if l.Zone == report.Trigger {
			t.line("  %6d   %s", l.Line, code)
		} else {
			t.line("  %6d %s", l.Line, t.styled(red, "! "+code))
		}
	}
	t.line("  %s", t.styled(faint, "("+legend+")"))
}
