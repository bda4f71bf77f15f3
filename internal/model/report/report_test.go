package report_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/report"
)

func TestSentenceNamesTheGravestActions(t *testing.T) {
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

func TestAFingerprintSurvivesOnlyWhatIsChance(t *testing.T) {
	fingerprint := func(edit func(*report.Finding)) string {
		f := report.Finding{
			Target: "ftp", Syscalls: []string{"execve"}, Input: []byte("a"),
			Locations: []report.Location{{File: "a.c", Line: 8, Zone: report.Both, Text: "run(x);"}, {File: "a.c", Line: 7, Zone: report.Trigger, Text: "if (help)"}},
			New:       report.Run{Calls: []report.Call{{Name: "execve", Args: []string{"/usr/bin/man"}, Odd: true}}},
		}
		edit(&f)
		return string(f.Fingerprint())
	}
	same := fingerprint(func(*report.Finding) {})
	assert.Equal(t, "b47954a1233fdd43", same[:16], "stored waivers name it")
	assert.Equal(t, same, fingerprint(func(f *report.Finding) {
		f.Input, f.Locations[0].Line, f.Locations[0].Text = []byte("b"), 80, "\trun(x);"
	}))
	for name, edit := range map[string]func(*report.Finding){
		"target":   func(f *report.Finding) { f.Target = "http" },
		"call":     func(f *report.Finding) { f.Syscalls = append(f.Syscalls, "socket") },
		"argument": func(f *report.Finding) { f.New.Calls[0].Args[0] = "/bin/sh" },
		"line":     func(f *report.Finding) { f.Locations[0].Text = "run(y);" },
		"file":     func(f *report.Finding) { f.Locations[0].File = "b.c" },
		"trigger":  func(f *report.Finding) { f.Locations[1].Text = "if (help || magic)" },
	} {
		assert.NotEqual(t, same, fingerprint(edit), name)
	}
}

func TestATimelineStaysShortAndEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var line report.Timeline
		count := rapid.IntRange(2, 3000).Draw(t, "count")
		for i := range count {
			line = line.Add(report.Sample{Seconds: float64(i)})
		}
		assert.Len(t, line, min(count, report.MaxSamples))
		assert.Equal(t, []int{0, count - 1}, []int{int(line[0].Seconds), int(line[len(line)-1].Seconds)})
		for i := range line[1:] {
			assert.LessOrEqual(t, line[i+1].Seconds-line[i].Seconds, 1+3*float64(count)/report.MaxSamples)
		}
	})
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
