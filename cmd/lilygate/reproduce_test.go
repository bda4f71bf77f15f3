package main

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

func TestACrashInANoteIsReplayed(t *testing.T) {
	t.Parallel()
	state := fixture.StateDir(t)
	newer := fixture.Sprout(t, "1.1", fixture.Plants{"body": `
	assert(size < 6 || memcmp(data, "sesame", 6));
	static volatile int past;
	if (size > 1 && size < 6)
		past = data[size];
`})
	r := decode[report.Report](t, lilygate(t, "vet", fixture.Sprout(t, "1.0", nil), newer, "--state-dir", state, "--format", "json",
		"--recipe", fixture.Path(t, "recipes", "sprout"), "--sanitizers", "--duration", "6s"))
	require.Equal(t, report.Clean, r.Verdict, r.Reason)
	replay := func(args ...string) outcome {
		return lilygate(t, append([]string{"reproduce", r.ID, "--state-dir", state}, args...)...)
	}
	first := replay()
	assert.Equal(t, 1, first.status, first.stderr)
	assert.Contains(t, first.stdout, "New version: was killed by SIGABRT")

	sanitized := slices.IndexFunc(r.Notes, func(n report.Note) bool { return len(n.Stack) > 0 })
	require.GreaterOrEqual(t, sanitized, 0, r.Notes)
	second := replay("--note", strconv.Itoa(sanitized+1))
	assert.Equal(t, 1, second.status, second.stderr)
	assert.Contains(t, second.stdout, "Under the sanitizers: ")
	assert.Equal(t, 2, replay("--note", "99").status)
}
