package ptrace_test

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

var straced = regexp.MustCompile(`(?m)^\d+ +(\w+)\(`)

// The inputs make calls in a thread, an orphan, a shell, a vfork child and a thread's
// exec, and try io_uring and the 32-bit entry.
func TestSeesTheCallsThatStraceSees(t *testing.T) {
	w, base := fixture.Chroot(t)
	withStrace, err := base.WithBuildDependencies(t.Context(), "strace", "Build-Depends: strace\n")
	require.NoError(t, err)
	_, p := program(t)
	p.Root = fixture.Compile(t, w, withStrace, file)
	tracer, err := ptrace.NewTracer(t.Context(), w.Sandbox, p, change.Change{})
	require.NoError(t, err)
	defer tracer.Close()

	for _, input := range []string{"-", "t", "o", "s", "v", "x", "u", "3", "b"} {
		var log bytes.Buffer
		_, err := w.Run(t.Context(), "running strace", sandbox.Spec{Root: p.Root, Stdout: &log}, sandbox.Command{
			Args: []string{"/bin/sh", "-c", `printf %s "$0" >/tmp/input; unset PWD; strace -f -o /tmp/log /opt/program </tmp/input; tail -n +2 /tmp/log`, input}, User: p.Command.User,
		})
		fixture.MustBuild(t, err)
		theirs, ours := map[string]bool{}, map[string]bool{}
		for _, match := range straced.FindAllStringSubmatch(log.String(), -1) {
			theirs[match[1]] = true
		}
		run, err := tracer.Trace([]byte(input), ptrace.Options{Timeout: patient})
		require.NoError(t, err)
		for _, event := range run.Events {
			ours[event.Call] = true
		}
		// Whether one thread has to wait for another is chance.
		for _, racy := range []string{"futex", "pause", "rt_sigreturn"} {
			theirs[racy], ours[racy] = true, true
		}
		assert.Equal(t, slices.Sorted(maps.Keys(theirs)), slices.Sorted(maps.Keys(ours)), input)
		assert.True(t, run.Ending.Finished(), input)
	}
}
