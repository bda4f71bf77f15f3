package ptrace_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/change"
	"lilygate/internal/run/probe"
)

// Package probe is tested here, since it shares the tracer's runner and its programs.

func TestCoverage(t *testing.T) {
	host, p := program(t)
	coverage, err := probe.NewCoverage(t.Context(), host, p, allChanged, false)
	require.NoError(t, err)
	defer coverage.Close()
	always, inner, hang := marked(t, "always")[0], marked(t, "inner")[0], marked(t, "hang")[0]
	assert.Subset(t, coverage.Code, []change.Line{always, inner, hang})
	assert.NotContains(t, coverage.Code, change.Line{File: file, Number: 1})

	path, err := coverage.Add([]byte("-"), patient)
	require.NoError(t, err)
	assert.Contains(t, path.Lines, always)
	assert.NotContains(t, path.Lines, inner)

	path, err = coverage.Of([]byte("i"), patient)
	require.NoError(t, err)
	assert.Subset(t, path.Lines, []change.Line{always, inner})

	path, err = coverage.Add([]byte("i"), patient)
	require.NoError(t, err)
	assert.Contains(t, path.Lines, inner, "Of must not use up a line")
	assert.NotContains(t, path.Lines, always)

	path, err = coverage.Add([]byte("h"), time.Second)
	require.NoError(t, err)
	assert.Contains(t, path.Lines, hang)
	assert.True(t, path.Ending.TimedOut)
}
