package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"lilygate/internal/sandbox"
)

// TestMain puts this binary on the PATH as lilygate.
func TestMain(m *testing.M) {
	sandbox.Init()
	// With -race, each command would otherwise sleep for a second before it exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"lilygate": main})
}

// outcome is what a run of lilygate left.
type outcome struct {
	status         int
	stdout, stderr string
}

func lilygate(tb testing.TB, args ...string) outcome {
	tb.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), "lilygate", args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(tb, err, new(*exec.ExitError))
	}
	require.NotContains(tb, stderr.String(), "DATA RACE")
	return outcome{status: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
}

func decode[T any](tb testing.TB, o outcome) (value T) {
	tb.Helper()
	require.NoError(tb, json.Unmarshal([]byte(o.stdout), &value), "%s%s", o.stdout, o.stderr)
	return value
}
