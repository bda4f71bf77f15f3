package ptrace_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

const (
	file    = "calls.c"
	patient = time.Minute
)

var allChanged = change.Change{Tree: []string{file}, Ranges: map[string][]change.Range{file: {{First: 1, Last: 1000}}}}

func program(t *testing.T) (*sandbox.Host, ptrace.Program) {
	t.Helper()
	w, base := fixture.Chroot(t)
	return w.Sandbox, ptrace.Program{
		Root: fixture.Compile(t, w, base, file), Feed: ptrace.Stdin,
		Command:  sandbox.Command{Args: []string{"/opt/program"}, User: sandbox.Account(chroot.Runner)},
		Binaries: []string{"/opt/program"}, SourceDir: sandbox.FilesDir,
	}
}

// marked returns the lines of the program that end in the given comments.
func marked(t *testing.T, comments ...string) []change.Line {
	t.Helper()
	content, err := os.ReadFile(fixture.Path(t, "programs", file))
	require.NoError(t, err)
	var lines []change.Line
	for _, comment := range comments {
		before, _, found := strings.Cut(string(content), "/* "+comment+" */")
		require.True(t, found, comment)
		lines = append(lines, change.Line{File: file, Number: strings.Count(before, "\n") + 1})
	}
	return lines
}

func find(t *testing.T, run trace.Trace, calls ...string) trace.Event {
	t.Helper()
	i := slices.IndexFunc(run.Events, func(e trace.Event) bool { return slices.Contains(calls, e.Call) })
	require.GreaterOrEqual(t, i, 0, "no %v in %v", calls, run.Events)
	return run.Events[i]
}

func TestTracer(t *testing.T) {
	host, p := program(t)
	tracer, err := ptrace.NewTracer(t.Context(), host, p, allChanged)
	require.NoError(t, err)
	defer tracer.Close()
	run := func(input string, options ptrace.Options) trace.Trace {
		result, err := tracer.Trace([]byte(input), options)
		require.NoError(t, err)
		return result
	}
	plain := ptrace.Options{Timeout: patient}

	t.Run("start-up ends at the input", func(t *testing.T) {
		got := run("-", plain)
		assert.Equal(t, trace.Startup, find(t, got, "getppid").Phase)
		assert.Equal(t, trace.Input, find(t, got, "exit_group").Phase)
		assert.True(t, got.Consumed)
		assert.True(t, got.Ending.Finished())
	})
	t.Run("threads and orphans are followed", func(t *testing.T) {
		for input, path := range map[string]string{"t": "/from-thread", "o": "/from-orphan"} {
			assert.Equal(t, trace.Event{Phase: trace.Input, Process: 1, Call: "rmdir", Args: []string{path}}, find(t, run(input, plain), "rmdir"))
		}
	})
	t.Run("arguments are read", func(t *testing.T) {
		got := run("s", plain)
		assert.Subset(t, find(t, got, "execve").Args, []string{"/bin/sh", "-c", "exit 0"})
		assert.Equal(t, 7, got.Ending.Status)
		got = run("b", plain)
		assert.Equal(t, []string{"AF_INET"}, find(t, got, "socket").Args)
		assert.Equal(t, []string{"127.0.0.1:6200"}, find(t, got, "bind").Args)
	})
	t.Run("backtraces pass through libc and inlining", func(t *testing.T) {
		options := ptrace.Options{Timeout: patient, Stacks: []string{"unlink", "clone", "clone3"}}
		assert.Equal(t, marked(t, "inner", "middle", "outermost"), find(t, run("i", options), "unlink").Stack)
		assert.Equal(t, marked(t, "system"), find(t, run("s", options), "clone", "clone3").Stack)
	})
	t.Run("a hang is cut off", func(t *testing.T) {
		got := run("h", ptrace.Options{Timeout: time.Second})
		assert.Equal(t, trace.Ending{TimedOut: true}, got.Ending)
		find(t, got, "rmdir")
	})
	t.Run("the program's own trap kills it", func(t *testing.T) {
		assert.Equal(t, trace.Ending{Signal: syscall.SIGTRAP}, run("k", plain).Ending)
	})
	t.Run("a payload finds no tracer", func(t *testing.T) {
		assert.Equal(t, trace.Ending{}, run("p", plain).Ending)
	})
	t.Run("a delay is cut short", func(t *testing.T) {
		assert.Equal(t, []string{"/after-delay"}, find(t, run("d", plain), "rmdir").Args)
	})
	t.Run("a relative path has its directory", func(t *testing.T) {
		assert.Contains(t, run("c", plain).Events, trace.Event{Phase: trace.Input, Call: "openat", Args: []string{"hostname", "read"}, Dir: "/etc"})
	})
	t.Run("the fork server's death costs no run", func(t *testing.T) {
		assert.Equal(t, trace.Ending{Signal: syscall.SIGKILL}, run("a", plain).Ending)
		assert.Equal(t, run("b", ptrace.Options{Timeout: patient, Fresh: true}), run("b", plain))
	})
	t.Run("no file carries over", func(t *testing.T) {
		assert.Zero(t, run("w", plain).Ending.Status)
		assert.Zero(t, run("w", plain).Ending.Status)
	})
	t.Run("a flood hides no call", func(t *testing.T) {
		got := run("f", plain)
		assert.Less(t, len(got.Events), 3000)
		assert.Equal(t, []string{"/after-flood"}, find(t, got, "rmdir").Args)
	})
}

func TestStartUpEndsAlikeInEveryRun(t *testing.T) {
	host, p := program(t)
	p.Command.Args = append(p.Command.Args, "with another thread")
	tracer, err := ptrace.NewTracer(t.Context(), host, p, allChanged)
	require.NoError(t, err)
	defer tracer.Close()
	for range 20 {
		run, err := tracer.Trace([]byte("-"), ptrace.Options{Timeout: patient})
		require.NoError(t, err)
		assert.Equal(t, trace.Startup, find(t, run, "rmdir").Phase)
	}
}
