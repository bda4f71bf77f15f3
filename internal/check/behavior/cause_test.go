package behavior

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
)

func TestAKnownLineEscortsNoOther(t *testing.T) {
	at := func(numbers ...int) (c cause) {
		for _, number := range numbers {
			c.sites = append(c.sites, change.Line{File: "a.c", Number: number})
		}
		return c
	}
	known := []cause{at(7), at(20, 21)}
	assert.Equal(t, 1, at(21).repeats(known))
	assert.Equal(t, 0, at(7, 20).repeats(known))
	assert.Equal(t, -1, at(7, 99).repeats(known))
}

func TestAnotherActionOfTheSameLineIsAnotherFingerprint(t *testing.T) {
	unlink := func(path string) trace.Trace {
		return trace.Trace{Events: []trace.Event{{Phase: trace.Input, Call: "unlink", Args: []string{path}}}}
	}
	odd := oracle.Difference{Added: oracle.Profile{oracle.Kind("unlink")}}
	j := &judge{findings: []report.Finding{{New: oracle.Describe(unlink("/tmp/cache"), odd.Added)}}}
	waived := j.findings[0].Fingerprint()
	j.widen(0, suspect{newer: oracle.Run{Trace: unlink("/tmp/cache")}, difference: odd})
	assert.Equal(t, waived, j.findings[0].Fingerprint())

	j.widen(0, suspect{newer: oracle.Run{Trace: unlink("/etc/shadow")}, difference: odd})
	assert.NotEqual(t, waived, j.findings[0].Fingerprint())
	assert.Equal(t, []report.Call{{Name: "unlink", Args: []string{"/etc/shadow"}, Odd: true}}, j.findings[0].Also)

	for i := range 2 * report.MaxAlso {
		j.widen(0, suspect{newer: oracle.Run{Trace: unlink(report.Count(i))}, difference: odd})
	}
	assert.Len(t, j.findings[0].Also, report.MaxAlso)
	assert.False(t, (&report.Report{Findings: j.findings}).Whole(), "so a waiver does not open the gate")
}
