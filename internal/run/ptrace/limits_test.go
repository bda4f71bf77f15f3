package ptrace_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// greedy is limits.c.
type greedy struct {
	host *sandbox.Host
	root []sandbox.Layer
}

func newGreedy(tb testing.TB) greedy {
	tb.Helper()
	w, base := fixture.Chroot(tb)
	return greedy{host: w.Sandbox, root: fixture.Compile(tb, w, base, "limits.c")}
}

func (g greedy) taking(what string, amount int) ptrace.Program {
	return ptrace.Program{
		Root: g.root, Feed: ptrace.Stdin, Binaries: []string{"/opt/program"}, SourceDir: sandbox.FilesDir,
		Command: sandbox.Command{Args: []string{"/opt/program", what, strconv.Itoa(amount)}, User: sandbox.Account(chroot.Runner)},
	}
}

func (g greedy) trace(tb testing.TB, what string, amount int) (trace.Trace, error) {
	tb.Helper()
	tracer, err := ptrace.NewTracer(tb.Context(), g.host, g.taking(what, amount), change.Change{})
	require.NoError(tb, err)
	defer tracer.Close()
	return tracer.Trace(nil, ptrace.Options{Timeout: patient})
}

func TestLimits(t *testing.T) {
	g := newGreedy(t)
	t.Run("processes", func(t *testing.T) {
		_, err := g.trace(t, "processes", 513)
		assert.EqualError(t, err, "stopped because it ran more than 512 processes and threads")
	})
	t.Run("distinct calls", func(t *testing.T) {
		run, err := g.trace(t, "calls", 2049)
		require.NoError(t, err)
		require.Len(t, run.Events, 2048+1)
		assert.Equal(t, "exit_group", run.Events[2048].Call)
	})
	t.Run("readings of a test", func(t *testing.T) {
		source := change.Change{Tree: []string{"limits.c"}, Ranges: map[string][]change.Range{"limits.c": {{First: 1, Last: 1000}}}}
		coverage, err := probe.NewCoverage(t.Context(), g.host, g.taking("tests", 49), source, true)
		require.NoError(t, err)
		defer coverage.Close()
		watched := slices.IndexFunc(coverage.Spots, func(s objfile.Spot) bool { return s.Magic && s.Call == "" })
		require.GreaterOrEqual(t, watched, 0)
		paths, err := coverage.Probe([][]byte{nil}, trace.Watch{Spot: watched, Visits: 48}, patient)
		require.NoError(t, err)
		assert.Len(t, paths[0].Comparisons, 48)
	})
}

func BenchmarkLimitTracer(b *testing.B) {
	g := newGreedy(b)
	for b.Loop() {
		_, err := g.trace(b, "memory", 4096+256)
		assert.EqualError(b, err, "stopped because it used more than 4096 MiB of memory")
		_, err = g.trace(b, "disk", 8192+1)
		assert.EqualError(b, err, "stopped because it wrote more than 8192 MiB to disk")
	}
}
