package sandbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/run/sandbox"
)

// Each script stops by itself, so a guard that fails only fails the test.
func TestLimits(t *testing.T) {
	w, base := fixture.Chroot(t)
	for _, c := range []struct {
		limits       sandbox.Limits
		script, want string
	}{
		{sandbox.Limits{Time: time.Second}, "for i in {1..100}; do echo; sleep 0.2; done", "ran for more than 1s"},
		{sandbox.Limits{Silence: time.Second}, "echo; sleep 20", "printed nothing for 1s"},
		{sandbox.Limits{Output: 64 << 10}, "yes | head -c 10M", "printed more than 64 KiB"},
		{sandbox.Limits{Processes: 40}, "for i in {1..50}; do sleep 20 & done; wait", "ran more than 40 processes and threads"},
		{sandbox.Limits{Memory: 200 << 20}, `perl -e '$x = "x" x 300e6; sleep 20'`, "used more than 200 MiB of memory"},
		{sandbox.Limits{Disk: 16 << 20}, "for i in {1..8}; do head -c 8M /dev/zero >/srv/$i; done; sleep 40", "wrote more than 16 MiB to disk"},
		{sandbox.Limits{Disk: 20 << 20}, "for fd in 5 6 7; do eval exec $fd'>/srv/f'; rm /srv/f; head -c 8M /dev/zero >&$fd; done; sleep 20", "wrote more than 20 MiB to disk"},
		{sandbox.Limits{Memory: 300 << 20}, `perl -e 'shmwrite(shmget(0, 1e7, 0600), "x" x 1e7, 0, 1e7) for 1 .. 40; sleep 20'`, "used more than 300 MiB of memory"},
	} {
		t.Run(c.want, func(t *testing.T) {
			err := w.Sandbox.Run(t.Context(), sandbox.Spec{Root: base.Layers, Limits: c.limits}, bash(c.script))
			var breach *sandbox.LimitError
			require.ErrorAs(t, err, &breach)
			assert.Equal(t, c.want, breach.What)
		})
	}
}

// A busy host can take longer to start a sandbox than its limit allows.
func TestTimeMayRunOutAtAnyStepOfStarting(t *testing.T) {
	w, base := fixture.Chroot(t)
	for limit := time.Microsecond; limit < 100*time.Millisecond; limit += limit / 3 {
		err := w.Sandbox.Run(t.Context(), sandbox.Spec{Root: base.Layers, Limits: sandbox.Limits{Time: limit}}, bash("sleep 20"))
		assert.ErrorAs(t, err, new(*sandbox.LimitError), "after %s", limit)
	}
}

func TestFoldersInMemoryAreFullAtTheirShare(t *testing.T) {
	w, base := fixture.Chroot(t)
	spec := sandbox.Spec{Root: base.Layers, Limits: sandbox.Limits{Memory: 256 << 20}}
	for dir, size := range map[string]int{"/tmp": 64 << 20, "/dev/shm": 32 << 20} {
		got := output(t, w.Sandbox, spec, bash(fmt.Sprintf("head -c %d /dev/zero >%s/f; stat -c %%s %[2]s/f", size+1, dir)))
		assert.Contains(t, got, fmt.Sprintf("No space left on device\n%d\n", size), dir)
	}
}
