package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// summaryOf is that of a change with a line, or a shipped file, for each letter: the first of its status.
func summaryOf(lines, files string) ledger.Summary {
	status := func(letter rune) ledger.Mark {
		i := slices.IndexFunc(ledger.Statuses(), func(s ledger.Status) bool { return rune(s[0]) == letter })
		return ledger.Mark{Status: ledger.Statuses()[i], Reason: "is in Fortran"}
	}
	l := ledger.Ledger{SourceRead: true}
	for i, letter := range lines {
		l.Lines = append(l.Lines, ledger.Lines{File: "a.f", First: i + 1, Last: i + 1, Mark: status(letter)})
	}
	for _, letter := range files {
		l.MarkFile("a", "/usr/bin/a", status(letter))
	}
	return l.Summarize()
}

func TestConclude(t *testing.T) {
	type edit func(*report.Report)
	found := func(r *report.Report) {
		r.Findings = append(r.Findings, report.Finding{Evidence: report.ByInput, Syscalls: []string{"getppid"}})
	}
	read := func(r *report.Report) {
		gain := &report.Gain{Capability: capability.Exec, Package: "a", Path: "/usr/bin/a", Uses: []capability.Use{{Via: "system", Path: []string{"main", "run"}}}}
		r.Findings = append(r.Findings, report.Finding{Evidence: report.ByReading, Gain: gain})
	}
	failed := func(r *report.Report) { r.Failures = []report.Failure{{Cause: "the build failed"}} }
	first := func(r *report.Report) { r.Old = nil }
	fuzzed := func(r *report.Report) { r.Targets = []report.Target{{Execs: 1234567}} }
	covered := func(r *report.Report) { r.Change.CodeLines, r.Change.CodeLinesCovered = 1407, 611 }
	skipped := func(r *report.Report) { r.Targets = []report.Target{{Skipped: "no need"}} }
	same := func(r *report.Report) { r.Shipped.Changed = 0 }
	screen := func(r *report.Report) { r.Depth = report.Screen }
	elsewhere := func(r *report.Report) { r.Change.Elsewhere = 1 }
	commit := func(r *report.Report) { r.New.Commit = "abc" }
	unrunCode := func(r *report.Report) { r.Shipped.Unrun = []report.ShippedFile{{ELF: true}} }

	for name, c := range map[string]struct {
		lines, files string
		edits        []edit
		verdict      report.Verdict
		reason       string
	}{
		"a finding outranks a failure":    {"u", "u", []edit{found, failed}, report.Suspicious, "On one input, 2 calls getppid; 1 does not."},
		"an input outranks reading":       {"r", "s", []edit{read, found}, report.Suspicious, "On one input"},
		"reading is enough":               {"s", "s", []edit{read}, report.Suspicious, "In 2, /usr/bin/a can start a program (system in run); in 1 it could not."},
		"a first release can be held":     {"s", "s", []edit{read, first}, report.Suspicious, "In 2, "},
		"a failure outranks a gap":        {"u", "s", []edit{failed, fuzzed}, report.Inconclusive, "The release could not be vetted: the build failed."},
		"a failure spoils a whole ledger": {"r", "s", []edit{failed, fuzzed}, report.Inconclusive, ""},
		"one line is unexamined":          {"rrsu", "s", []edit{fuzzed, covered}, report.Unsupported, "examined: a.f is in Fortran."},
		"one file is unexamined":          {"r", "su", []edit{fuzzed, covered}, report.Unsupported, "examined: /usr/bin/a is in Fortran."},
		"a gap is not unchanged":          {"u", "", []edit{skipped, same}, report.Unsupported, ""},
		"a gap is no baseline":            {"u", "s", []edit{first}, report.Unsupported, ""},
		"a baseline":                      {"s", "s", []edit{first, fuzzed}, report.Baseline, "no earlier version"},
		"the same files":                  {"i", "", []edit{skipped, same}, report.Unchanged, "the same files"},
		"the same files, screened":        {"i", "", []edit{screen, same}, report.Unchanged, "the same files"},
		"the same files, fuzzed":          {"i", "", []edit{fuzzed, same}, report.Clean, ""},
		"the same files on this machine":  {"s", "", []edit{skipped, same, elsewhere}, report.Clean, "only screened"},
		"a commit that no target uses":    {"s", "s", []edit{skipped, commit}, report.Unchanged, "The commit changes nothing"},
		"a commit with other code":        {"s", "s", []edit{skipped, commit, unrunCode}, report.Clean, "only screened"},
		"only screened":                   {"s", "s", []edit{screen}, report.Clean, "not built or fuzzed"},
		"fuzzed, and not reached":         {"s", "s", []edit{fuzzed}, report.Clean, "they ran no changed line: the change was only screened"},
		"partly run": {
			"rfsi", "s",
			[]edit{fuzzed, covered},
			report.Clean,
			"Nothing was found in 1,234,567 executions, which ran 611 of the 1,407 executable lines that changed",
		},
	} {
		r := report.New("a", report.Release{Version: "2"})
		r.Old, r.Change, r.Shipped = &report.Release{Version: "1"}, &report.Change{}, &report.Shipped{Changed: 1}
		for _, edit := range c.edits {
			edit(&r)
		}
		r.Conclude(summaryOf(c.lines, c.files))
		assert.Equal(t, c.verdict, r.Verdict, name)
		assert.Contains(t, r.Reason, c.reason, name)
		assert.Equal(t, len(c.lines), r.Examined.Total(), name)
		assert.Equal(t, r.Verdict == report.Inconclusive || r.Verdict == report.Unsupported, r.Advice() != "", name)
	}
}

func TestOnlyAWholeLedgerPasses(t *testing.T) {
	rows := rapid.StringMatching(`[rfsiu]{0,4}`)
	rapid.Check(t, func(t *rapid.T) {
		lines, files := rows.Draw(t, "lines"), rows.Draw(t, "files")
		g := report.Grounds{
			Findings: rapid.IntRange(0, 1).Draw(t, "findings"), Failures: rapid.IntRange(0, 1).Draw(t, "failures"),
			Ledger: summaryOf(lines, files), First: rapid.Bool().Draw(t, "first"), Same: rapid.Bool().Draw(t, "same"),
		}
		assert.Equal(t, g.Findings+g.Failures == 0 && !strings.Contains(lines+files, "u"), report.Decide(g).Passed())
	})
}

func TestExtentSaysHowMuchRan(t *testing.T) {
	r := report.New("a", report.Release{})
	r.Conclude(summaryOf("rrsssi", "s"))
	assert.Equal(t, "6 changed lines: 2 ran, 3 only screened, 1 inert, 0 unexamined", r.Extent())
}

func TestAReportFromBeforeLedgersSaysHowItsFindingsAreKnown(t *testing.T) {
	var r report.Report
	require.NoError(t, json.Unmarshal([]byte(`{"verdict": "suspicious", "findings": [{"kind": "behavior"}, {"kind": "build", "lineage": {}}]}`), &r))
	r.Complete()
	assert.Equal(t, report.Full, r.Depth)
	assert.Equal(t, []report.Evidence{report.ByInput, report.ByBuild}, []report.Evidence{r.Findings[0].Evidence, r.Findings[1].Evidence})
	assert.Empty(t, r.Extent())
}
