package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"lilygate/internal/run/sandbox"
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
	usage          *syscall.Rusage
	status         int
	stdout, stderr string
}

// withFailpoints builds lilygate as it ships, but for those.
var withFailpoints = sync.OnceValues(func() (string, error) {
	const program = "../../bin/lilygate-under-test"
	cmd := exec.CommandContext(context.Background(), "go", "build", "-trimpath", "-tags", "failpoints", "-o", program)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return program, cmd.Run()
})

// asShipped returns a lilygate without the race detector, under which it reads an index ten times more slowly.
// The one on the PATH has the detector: it runs most daemons that serve, the scripts, and the cases that ask for it.
func asShipped() (string, error) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return withFailpoints()
	}
	return "lilygate", nil
}

// quickly runs lilygate without the race detector.
func quickly(cmd *exec.Cmd) {
	if program, err := asShipped(); err == nil && program != "lilygate" {
		cmd.Path = program
	}
}

func lilygate(tb testing.TB, args ...string) outcome {
	tb.Helper()
	program, err := asShipped()
	require.NoError(tb, err)
	return execute(tb, program, args...)
}

func execute(tb testing.TB, program string, args ...string) outcome {
	tb.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(tb, err, new(*exec.ExitError))
	}
	require.NotContains(tb, stderr.String(), "DATA RACE")
	return outcome{status: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String(), usage: cmd.ProcessState.SysUsage().(*syscall.Rusage)}
}

func decode[T any](tb testing.TB, o outcome) (value T) {
	tb.Helper()
	require.NoError(tb, json.Unmarshal([]byte(o.stdout), &value), "%s%s", o.stdout, o.stderr)
	return value
}
