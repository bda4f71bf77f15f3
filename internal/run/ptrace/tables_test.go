package ptrace

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/tracee"
)

func TestATableHidesNoOtherFile(t *testing.T) {
	converters, err := filepath.Glob("/usr/lib/*/gconv/*.so")
	require.NoError(t, err)
	require.NotEmpty(t, converters)
	descriptor := func(name string) uint64 {
		file, err := os.Open(name)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, file.Close()) })
		return uint64(file.Fd())
	}
	var run tables
	loads := func(values [6]uint64, call string, args ...string) bool {
		return run.loadedBy(tracee.Proc(os.Getpid()), trace.Event{Call: call, Args: args}, values)
	}
	converter, other := descriptor(converters[0]), descriptor("/etc/passwd")

	assert.True(t, loads([6]uint64{}, "openat", converters[0], "read"))
	assert.True(t, loads([6]uint64{converter}, "read"))
	assert.True(t, loads([6]uint64{4: converter}, "mmap", trace.Executable))

	assert.False(t, loads([6]uint64{}, "openat", converters[0], "write"))
	assert.False(t, loads([6]uint64{}, "openat", "/usr/share/zoneinfo/../../../etc/shadow", "read"))
	assert.False(t, loads([6]uint64{other}, "read"))
	assert.False(t, loads([6]uint64{converter}, "write"))
	assert.False(t, loads([6]uint64{4: converter}, "mmap", trace.Executable, trace.Anonymous))
}
