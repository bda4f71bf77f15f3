package behavior

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign/prepare"
	"lilygate/internal/check"
	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// slowTask is built, for inputs that take as many hundredths of a second as they begin with.
// Its change is too long to read, and only the input "last" runs all of it.
func slowTask(t *testing.T) *Task {
	t.Helper()
	const wait = "\tchar head[4] = {0};\n\tmemcpy(head, data, size < 3 ? size : 3);\n\tpoll(NULL, 0, 10 * atoi(head));\n"
	older := fixture.Plants{"top": "#include <poll.h>\n", "body": wait, "/Makefile": "check:\n\tfor i in $$(seq 9); do echo 050 $$i >in$$i; sprout in$$i; done\n"}
	newer := maps.Clone(older)
	newer["body"] += "\tif (size == 4 && !memcmp(data, \"last\", 4))\n\t\tgetppid();\n" + strings.Repeat("\n", maxAimedLines)
	w, j := fixture.SproutJob(t, older, newer)
	j.Recipe.Tests, w.Announce = true, func(string) func() { return func() {} }
	pair := prepare.New(&w, j, check.Unwatched{})
	require.NoError(t, pair.Compare(t.Context()))
	require.NoError(t, pair.Build(t.Context()))
	return &Task{Builds: pair.Builds, Job: j, Plan: j.Plan()}
}

func slowInputs(count int, start string) [][]byte {
	return append(many(count, func(i int) []byte { return fmt.Append(nil, start, i) }), []byte("last"))
}

func TestALongChangeIsReadInPart(t *testing.T) {
	t.Parallel()
	texts, err := changedText(t.Context(), slowTask(t), []change.Line{{File: "sprout.c"}})
	require.NoError(t, err)
	assert.Len(t, texts, 200_000)
}

func TestProbingEndsAtACountOrATime(t *testing.T) {
	t.Parallel()
	k := slowTask(t)
	for _, p := range []struct {
		count int
		start string
		lines int
	}{{20, "000", 2}, {200, "000", 1}, {100, "040", 1}} {
		definition := k.Job.Recipe.Targets[0]
		definition.Seeds = slowInputs(p.count, p.start)
		reached, err := reachOf(t.Context(), k, definition)
		require.NoError(t, err)
		assert.Len(t, reached.lines, p.lines, p)
	}
}

func TestSlowRunsAreCutOff(t *testing.T) {
	t.Parallel()
	k := slowTask(t)
	slow, host := &target{Target: k.Job.Recipe.Targets[0]}, k.Workshop.Sandbox
	var oldErr, newErr, err error
	slow.older, oldErr = k.Old.Builder.Program(t.Context(), k.Old.Installation, slow.Target)
	slow.newer, newErr = k.New.Builder.Program(t.Context(), k.New.Installation, slow.Target)
	k.Archived, err = host.NewLayer()
	require.NoError(t, errors.Join(oldErr, newErr, err))
	require.NoError(t, host.Run(t.Context(), sandbox.Spec{Root: slow.newer.Root, Keep: k.Archived}))
	j, err := newJudge(t.Context(), newSession(k), slow)
	require.NoError(t, err)
	defer j.close()

	replayed, err := j.replayArchived(t.Context(), slowInputs(10, "100"))
	require.NoError(t, err)
	assert.LessOrEqual(t, replayed, 10)
	for limit, input := range map[time.Duration]string{aimLimit: "026", traceLimit: "201"} {
		run, err := j.on.traceOld([]byte(input), ptrace.Options{Timeout: limit})
		require.NoError(t, err)
		assert.True(t, run.Ending.TimedOut, limit)
	}
}

func TestASlowSuiteIsCutShort(t *testing.T) {
	t.Parallel()
	s := newSession(slowTask(t))
	require.NoError(t, s.replaySuite(t.Context(), time.Second))
	assert.True(t, s.Targets[0].CutShort)
}
