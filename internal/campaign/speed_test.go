package campaign_test

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/oracle"
	"lilygate/internal/fixture"
	"lilygate/internal/fixture/plant"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/fuzz"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// turns is how often the two sides of a comparison alternate, so that both meet the same load.
const turns = 4

// BenchmarkSpeed compares the tracer with strace, and checked fuzzing with bare, on real harnesses.
func BenchmarkSpeed(b *testing.B) {
	w := fixture.Workshop(b)
	for _, subject := range plant.ReadSubjects(b) {
		b.Run(subject.Source, func(b *testing.B) {
			release, target := fixture.Fetch(b, w, subject.Source, subject.NewSuite), subject.Recipe.Targets[0]
			corpus := grown(b, w, subject.Recipe, fixture.Fetch(b, w, subject.Source, subject.OldSuite))[target.Name].Inputs()
			subject.Recipe.Depends = []string{"strace"}
			builder, env, installed := subject.Build(b, w, release)
			program, err := builder.Program(b.Context(), installed, target)
			fixture.MustBuild(b, err)
			b.Run("tracing", func(b *testing.B) { againstStrace(b, w, program, corpus) })
			b.Run("fuzzing", func(b *testing.B) {
				variant, err := builder.Instrumented(b.Context(), env, nil)
				fixture.MustBuild(b, err)
				fuzzable := fuzz.Target{Tools: variant.Tools()}
				fuzzable.Program, err = builder.VariantProgram(b.Context(), installed, variant, target)
				fixture.MustBuild(b, err)
				againstBare(b, w, fuzzable, target.Seeds, usualCalls(b, w, program, target.Seeds))
			})
		})
	}
}

func usualCalls(b *testing.B, w *chroot.Workshop, program ptrace.Program, seeds [][]byte) []string {
	b.Helper()
	tracer, err := ptrace.NewTracer(b.Context(), w.Sandbox, program, change.Change{})
	require.NoError(b, err)
	defer tracer.Close()
	usual := oracle.Housekeeping()
	for _, seed := range seeds {
		run, err := tracer.Trace(seed, ptrace.Options{Timeout: time.Minute})
		require.NoError(b, err)
		for _, event := range run.Events {
			if event.Phase == trace.Input && !slices.Contains(usual, event.Call) {
				usual = append(usual, event.Call)
			}
		}
	}
	return usual
}

// againstBare takes many short turns, since a run's speed depends on the inputs that it happens to keep.
func againstBare(b *testing.B, w *chroot.Workshop, fuzzable fuzz.Target, seeds [][]byte, usual []string) {
	b.Helper()
	execs := map[bool]float64{}
	for _, calls := range slices.Repeat([][]string{usual, nil, nil, usual}, turns) {
		plan := fuzz.Plan{Seeds: seeds, Duration: 2 * time.Second, Cores: 2, Usual: calls}
		stats, err := fuzz.Run(b.Context(), w.Sandbox, fuzzable, plan, func(fuzz.Update) fuzz.Reply { return fuzz.Reply{} })
		require.NoError(b, err)
		execs[stats.Checked] += float64(stats.Execs) / stats.Elapsed.Seconds()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(execs[true]/execs[false], "of-bare-AFL++")
	assert.GreaterOrEqual(b, execs[true]/execs[false], 0.9)
}

// againstStrace samples a corpus, which is what a campaign traces.
func againstStrace(b *testing.B, w *chroot.Workshop, program ptrace.Program, corpus [][]byte) {
	b.Helper()
	const runs, loop = 200, `TIMEFORMAT=%R; { time for n; do strace -f -o /tmp/log /opt/harness </lilygate/$n >/dev/null 2>&1; done; } 2>&1`
	files, names := map[string]sandbox.File{}, []string(nil)
	for n := range runs {
		names = append(names, strconv.Itoa(n))
		files[names[n]] = sandbox.File{Data: corpus[n*len(corpus)/runs]}
	}
	tracer, err := ptrace.NewTracer(b.Context(), w.Sandbox, program, change.Change{})
	require.NoError(b, err)
	defer tracer.Close()
	var ours, theirs float64
	for turn := range turns + 1 {
		began := time.Now()
		for _, name := range names {
			_, err := tracer.Trace(files[name].Data, ptrace.Options{Timeout: time.Minute})
			require.NoError(b, err)
		}
		if turn == 0 {
			continue // The sandbox had to start.
		}
		ours += time.Since(began).Seconds()
		var said bytes.Buffer
		_, err := w.Run(b.Context(), "running strace", sandbox.Spec{Root: program.Root, Files: files, Stdout: &said},
			sandbox.Command{Args: append([]string{"/bin/bash", "-c", loop, "loop"}, names...), User: program.Command.User})
		fixture.MustBuild(b, err)
		seconds, err := strconv.ParseFloat(strings.TrimSpace(said.String()), 64)
		require.NoError(b, err)
		theirs += seconds
	}
	b.ReportMetric(runs*turns/ours, "traces/s")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs/ours, "times-strace")
	assert.GreaterOrEqual(b, theirs/ours, 8.0)
}
