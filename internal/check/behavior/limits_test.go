package behavior

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check"
	"lilygate/internal/check/oracle"
	"lilygate/internal/check/scout"
	"lilygate/internal/check/solve"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

func many[T any](count int, one func(i int) T) []T {
	all := make([]T, count)
	for i := range all {
		all[i] = one(i)
	}
	return all
}

func TestListsAreCutShort(t *testing.T) {
	t.Run("targets fuzzed", func(t *testing.T) {
		assert.Len(t, choose(many(7, func(i int) offer { return offer{reach: reach{lines: lines(i), code: 7}} })), 6)
	})
	t.Run("targets passed on", func(t *testing.T) {
		d := discovery{task: &Task{}}
		d.passOnSpare(many(13, func(i int) (c scout.Candidate) {
			c.Name = fmt.Sprint(i)
			return c
		}))
		assert.Len(t, d.spare, 12)
	})
	t.Run("notes", func(t *testing.T) {
		j := judge{target: &target{}}
		for i := range 21 {
			j.note(report.Note{Text: fmt.Sprint(i)}, nil)
		}
		assert.Len(t, j.notes, 20)
	})
	t.Run("locked notes", func(t *testing.T) {
		b := branches{locked: many(9, func(i int) solve.Locked { return solve.Locked{Call: "system", Guard: change.Line{Number: i}} })}
		assert.Len(t, b.notes(), 8)
	})
	t.Run("calls shown", func(t *testing.T) {
		var run trace.Trace
		for call, count := range map[string]int{"chdir": 61, "chmod": 61} {
			run.Events = append(run.Events, many(count, func(i int) trace.Event {
				return trace.Event{Phase: trace.Input, Call: call, Args: []string{fmt.Sprint("/", i)}}
			})...)
		}
		run.Events = append(run.Events, trace.Event{Phase: trace.Input, Call: "setuid"})
		shown := map[string]int{}
		for _, call := range oracle.Describe(run, oracle.Profile{oracle.Kind("chmod"), oracle.Kind("setuid")}).Calls {
			shown[call.Name]++
		}
		assert.Equal(t, map[string]int{"chdir": 60, "chmod": 60, "setuid": 1}, shown, "the first odd call of a name is always shown")
	})
}

// The fuzzer ends at once here, for want of a sandbox.
func TestTracingEndsSomeTimeAfterTheFuzzer(t *testing.T) {
	host, err := sandbox.Open(t.Context(), t.TempDir())
	require.NoError(t, err)
	require.NoError(t, host.Close())
	for share, want := range map[time.Duration]string{time.Second: "3m0s", time.Hour: "1h0m0s"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, giveUp := context.WithCancelCause(t.Context())
			j := &judge{task: &Task{Builds: check.Builds{Workshop: &chroot.Workshop{Sandbox: host}}}, target: &target{share: share}, coverage: &coverage{aim: solve.New(nil, nil, nil, 1)}}
			(&fuzzing{judge: j, queue: newQueue(), giveUp: giveUp}).start(ctx)
			<-ctx.Done()
			assert.EqualError(t, context.Cause(ctx), "the fuzzer kept more inputs than could be traced in a further "+want)
		})
	}
}
