package build

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
)

func TestATargetGetsNoMemoryPastItsAddressSpace(t *testing.T) {
	w, base := fixture.Chroot(t)
	on := Installation{Chroot: chroot.Chroot{Layers: fixture.Compile(t, w, base, "limits.c")}}
	for mebibytes, status := range map[string]int{"2000": 0, "2048": 1} {
		tracer, err := ptrace.NewTracer(t.Context(), w.Sandbox, newProgram(on, recipe.Target{Command: []string{"/opt/program", "addresses", mebibytes}}), change.Change{})
		require.NoError(t, err)
		run, err := tracer.Trace(nil, ptrace.Options{Timeout: time.Minute})
		require.NoError(t, errors.Join(err, tracer.Close()))
		assert.Equal(t, trace.Ending{Status: status}, run.Ending, mebibytes)
	}
}
