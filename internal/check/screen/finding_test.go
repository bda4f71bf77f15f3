package screen

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

func TestAnInputTakesThePlaceOfReadingTheSameLines(t *testing.T) {
	at := func(lines ...int) (locations []report.Location) {
		for _, line := range lines {
			locations = append(locations, report.Location{File: "a.c", Line: line, Zone: report.Both})
		}
		return locations
	}
	for name, c := range map[string]struct {
		gain  report.Gain
		lines []int
		call  string
		stays bool
	}{
		"a program":             {report.Gain{Package: "a", Capability: capability.Exec}, []int{1}, "execve", false},
		"a mode":                {report.Gain{Package: "a", Capability: capability.SystemWrite}, []int{1}, "chmod", false},
		"a library":             {report.Gain{Package: "a", Capability: capability.Eval}, []int{1}, "openat", false},
		"in the source":         {report.Gain{Capability: capability.Exec}, []int{1}, "execve", false},
		"bind, and then listen": {report.Gain{Package: "a", Capability: capability.Listen}, []int{1, 2}, "bind", false},
		"a second call":         {report.Gain{Package: "a", Capability: capability.Exec}, []int{1, 2}, "execve", true},
		"another act beside it": {report.Gain{Package: "a", Capability: capability.Exec}, []int{1}, "openat", true},
	} {
		read := report.Finding{Evidence: report.ByReading, Gain: &c.gain, Locations: at(c.lines...)}
		ran := report.Finding{Evidence: report.ByInput, New: report.Run{Calls: []report.Call{{Name: c.call, Odd: true}}}, Locations: at(1)}
		kept := WithoutProved([]report.Finding{read, ran})
		assert.Equal(t, c.stays, len(kept) == 2, name)
		assert.Equal(t, ran, kept[len(kept)-1], name)
	}
}
