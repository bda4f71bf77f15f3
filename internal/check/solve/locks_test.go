package solve_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/solve"
	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// Each trigger is the only changed code in turn, so that none is opened by another's key.
func TestOpensLocksOfARealProgram(t *testing.T) {
	const file = "locks.c"
	w, base := fixture.Chroot(t)
	program := ptrace.Program{
		Root: fixture.Compile(t, w, base, file), Feed: ptrace.Stdin, Binaries: []string{"/opt/program"}, SourceDir: sandbox.FilesDir,
		Command: sandbox.Command{Args: []string{"/opt/program"}, User: sandbox.Account(chroot.Runner)},
	}
	source, err := os.ReadFile(fixture.Path(t, "programs", file))
	require.NoError(t, err)
	first := 1
	for function := range strings.SplitAfterSeq(string(source), "\n}\n") {
		texts, span := map[change.Line]string{}, change.Range{First: first}
		for text := range strings.Lines(function) {
			texts[change.Line{File: file, Number: first}], span.Last = strings.TrimSpace(text), first
			first++
		}
		_, name, isTrigger := strings.Cut(function, "APART static void ")
		if name, _, _ = strings.Cut(name, "("); !isTrigger {
			continue
		}
		t.Run(name, func(t *testing.T) {
			coverage, err := probe.NewCoverage(t.Context(), w.Sandbox, program, change.Change{Tree: []string{file}, Ranges: map[string][]change.Range{file: {span}}}, true)
			require.NoError(t, err)
			defer coverage.Close()
			a := solve.New(texts, coverage.Code, coverage.Spots, 4)
			ran := work(t, a, coverage)
			for line, text := range texts {
				if strings.HasSuffix(text, "/* open */") {
					assert.True(t, ran[line], text)
				} else if strings.HasSuffix(text, "/* shut */") {
					guard := change.Line{File: file, Number: line.Number - 2}
					assert.Equal(t, []solve.Locked{{Call: "system", At: line, Guard: guard, Condition: "if (hash * hash == 0x2545f4914f6cdd1d && hash > 7)"}}, a.Locked())
				}
			}
		})
	}
}

// work starts from one input, and returns the lines that aimed ones run.
func work(t *testing.T, a *solve.Aim, coverage *probe.Coverage) map[change.Line]bool {
	t.Helper()
	seed, err := coverage.Add([]byte("user 12"), time.Minute)
	require.NoError(t, err)
	a.Know([]byte("user 12"), seed)
	require.NotEmpty(t, a.Locked())
	ran := map[change.Line]bool{}
	for steps, worked := 0, true; worked && len(a.Locked()) > 0 && steps < 3000; steps++ {
		var hits []solve.Hit
		hits, worked, err = a.Step(func(inputs [][]byte, watched trace.Watch) ([]trace.Path, error) {
			return coverage.Probe(inputs, watched, time.Minute)
		}, false)
		require.NoError(t, err)
		for _, hit := range hits {
			for _, line := range hit.Path.Lines {
				ran[line] = true
			}
		}
	}
	return ran
}
