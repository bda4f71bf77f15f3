package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

func TestAScreenNamesTheFilesAndFunctionsThatGainACapability(t *testing.T) {
	t.Parallel()
	state := fixture.StateDir(t)
	module := func(body string) string {
		return "mkdir -p usr/lib/python3/dist-packages\nprintf 'import os\\ndef edit(name):\\n    " + body + "\\n' >usr/lib/python3/dist-packages/ash.py"
	}
	for _, c := range []struct{ older, newer, file, function string }{
		{compiled("return 0;"), compiled(`return n == 7 ? system("true") : 0;`), "/usr/bin/ash", "main"},
		{module("return name"), module("return os.system(name)"), "/usr/lib/python3/dist-packages/ash.py", "edit"},
	} {
		o := lilygate(t, "screen", fixture.Deb(t, "ash", "1", c.older), fixture.Deb(t, "ash", "2", c.newer), "--state-dir", state, "--format", "json")
		r := decode[report.Report](t, o)
		require.NotEmpty(t, r.Capabilities, r.Reason)
		assert.Equal(t, report.CapabilityRow{Capability: capability.Exec, New: 1, Gained: 1, GainedBy: []string{c.file}}, r.Capabilities[0])
		require.Len(t, r.Findings, 1, r.Reason)
		require.Len(t, r.Findings[0].Scopes(), 1, r.Findings[0].Gain)
		assert.Equal(t, c.function, r.Findings[0].Scopes()[0].Function)
	}
}
