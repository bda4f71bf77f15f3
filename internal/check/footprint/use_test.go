package footprint

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/manifest"
)

func installed(t *testing.T) system {
	t.Helper()
	root := t.TempDir()
	// A value is a link's target, or else the start of a script.
	for name, value := range map[string]string{
		"lib": "usr/lib", "usr/lib/libx.so": "libx.so.1", "usr/lib/libx.so.1": "libx.so.1.2", "usr/lib/libx.so.1.2": "#",
		"usr/bin/x": "/etc/alternatives/x", "etc/alternatives/x": "/usr/bin/x1", "usr/bin/x1": "#! /usr/bin/shell -e\n",
		"usr/bin/shell": "#!/usr/bin/shell", "usr/bin/loop": "loop",
	} {
		name = filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if value[0] == '#' {
			require.NoError(t, os.WriteFile(name, []byte(value), 0o755))
		} else {
			require.NoError(t, os.Symlink(value, name))
		}
	}
	return system(root)
}

func TestUses(t *testing.T) {
	s := installed(t)
	for _, c := range []struct {
		call, arg, changed string
		harness            bool
		want               Use
	}{
		{"openat", "/lib/libx.so.1", "/usr/lib/libx.so.1.2", false, Used},
		{"openat", "/usr/lib/libx.so.1", "/lib/libx.so.1", false, Used},
		{"openat", "/usr/lib/libx.so.1", "/usr/lib/libx.so", false, Unused},
		{"openat", "/usr/lib/gone", "/usr/lib/gone", false, Used},
		{"execve", "/usr/bin/x", "/usr/bin/x1", false, Used},
		{"execve", "/usr/bin/x", "/usr/bin/shell", false, Used},
		{"execve", "/usr/bin/loop", "/usr/bin/x1", false, Unused},
		{"access", "/usr/bin/x", "/usr/bin/x1", false, Perhaps},
		{"write", "/usr/bin/x", "/usr/bin/x1", false, Unused},
		{"openat", "/usr/lib", "/usr/lib/plugin", false, Perhaps},
		{"openat", "bin/x1", "/usr/bin/x1", false, Perhaps},
		{"openat", "libx.so.1", "/usr/lib/libx.so.1.2", false, Perhaps},
		{"openat", strings.Repeat("/", fullName), "/usr/bin/x1", false, Perhaps},
		{"getpid", "", "/usr/include/x", false, Unused},
		{"getpid", "", "/usr/include/x", true, Used},
		{"getpid", "", "/usr/lib/pkgconfig/x.pc", true, Used},
		{"getpid", "", "/usr/lib/libx.a", true, Perhaps},
		{"getpid", "", "/usr/lib/liby.a", true, Used},
		{"getpid", "", "/usr/lib/libx.so", true, Perhaps},
		{"getpid", "", "/usr/bin/x1", true, Unused},
		{"openat", "DEBIAN/postinst", "DEBIAN/postinst", true, Unused},
	} {
		var f Footprint
		f.Add(trace.Trace{Events: []trace.Event{{Call: c.call, Args: []string{c.arg}}}})
		request := useRequest{Paths: f.paths, Partial: f.partial, Harness: c.harness, Differences: []manifest.Difference{{Name: manifest.Name{Path: c.changed}, How: manifest.Modified}}}
		assert.Equal(t, []Use{c.want}, s.uses(request), "%+v", c)
	}
}

func TestACutTraceLeavesDoubt(t *testing.T) {
	for _, run := range []trace.Trace{{Events: make([]trace.Event, fullTrace)}, {Ending: trace.Ending{TimedOut: true}}} {
		var f Footprint
		f.Add(run)
		assert.True(t, f.partial)
	}
}

func TestTooManyPathsLeaveDoubt(t *testing.T) {
	var f Footprint
	for i := range 50_001 {
		require.False(t, f.partial)
		f.Add(trace.Trace{Events: []trace.Event{{Call: "openat", Args: []string{strconv.Itoa(i)}}}})
	}
	assert.True(t, f.partial)
}

func TestTheLoaderIsAnInterpreter(t *testing.T) {
	root := t.TempDir()
	gcc := exec.CommandContext(t.Context(), "gcc", "-xc", "-", "-Wl,--dynamic-linker=/lib/loader", "-o", filepath.Join(root, "x"))
	gcc.Stdin = strings.NewReader("int main(void) { return 0; }")
	require.NoError(t, gcc.Run())
	assert.Equal(t, "/lib/loader", system(root).interpreter("/x"))
}
