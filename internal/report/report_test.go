package report_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/report"
)

func TestConcludeRanksVerdicts(t *testing.T) {
	finding := []report.Finding{{Syscalls: []string{"getppid"}}}
	failure := []report.Failure{{Cause: "the build failed"}}
	ran := []report.Target{{Execs: 1234567}}
	older := &report.Release{Version: "1"}
	for _, c := range []struct {
		report  report.Report
		verdict report.Verdict
		status  int
		reason  string
	}{
		{report.Report{Old: older, Findings: finding, Failures: failure}, report.Suspicious, 1, "On one input, 2 calls getppid; 1 does not."},
		{report.Report{Old: older, Targets: ran, Failures: failure}, report.Inconclusive, 3, "The release could not be vetted: the build failed."},
		{report.Report{Old: older, Targets: []report.Target{{}}}, report.Inconclusive, 3, "The release could not be vetted: the fuzzer ran nothing."},
		{report.Report{Targets: ran}, report.Baseline, 0, "There is no earlier version to compare with, so a first corpus was made."},
		{
			report.Report{Old: older, Targets: ran, Change: &report.Change{CodeLines: 1407, CodeLinesCovered: 611}},
			report.Clean, 0, "Nothing was found in 1,234,567 executions, which ran 611 of the 1,407 changed lines of code.",
		},
	} {
		c.report.New.Version = "2"
		c.report.Conclude()
		assert.Equal(t, c.verdict, c.report.Verdict)
		assert.Equal(t, c.status, c.report.Verdict.ExitStatus())
		assert.Equal(t, c.reason, c.report.Reason)
	}
}

func TestSentenceNamesTheGravestDeeds(t *testing.T) {
	r := report.Report{Old: &report.Release{Version: "3.0.3"}, New: report.Release{Version: "3.0.5"}}
	odd := func(name string, args ...string) report.Call { return report.Call{Name: name, Args: args, Odd: true} }
	for want, calls := range map[string][]report.Call{
		"starts /bin/sh": {odd("clone"), odd("execve", "/bin/sh"), odd("openat", "/etc/ld.so.cache")},
		"listens on 0.0.0.0:6200 and opens a socket": {odd("socket", "AF_INET"), odd("bind", "0.0.0.0:6200")},
		`deletes /a\x1b[2J`:                          {{Name: "execve", Args: []string{"/bin/ordinary"}}, odd("unlink", "/a\x1b[2J")},
	} {
		finding := report.Finding{Syscalls: []string{"any"}, New: report.Run{Calls: calls}}
		assert.Equal(t, "On one input, 3.0.5 "+want+"; 3.0.3 does not.", r.Sentence(finding))
	}
}

func TestPrintableShowsWhatWouldHide(t *testing.T) {
	assert.Equal(t, `café \u202e\u200b\u3164\xff\r\u009b`, report.Printable("café \u202e\u200b\u3164\xff\r\u009b"))
}

func FuzzPrintable(f *testing.F) {
	f.Add("a\x1b]0;title\a\xc2")
	f.Fuzz(func(t *testing.T, text string) {
		shown := report.Printable(text)
		assert.False(t, strings.ContainsFunc(shown, func(r rune) bool { return !strconv.IsPrint(r) }))
		assert.Equal(t, shown, report.Printable(shown))
	})
}
