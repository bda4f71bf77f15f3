package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// Both tarballs hold an object that make finds up to date. Only the clean target lets NEW's source be compiled.
func TestLongAStaleObjectDoesNotHideAChange(t *testing.T) {
	t.Parallel()
	state := fixture.StateDir(t)
	object := filepath.Join(t.TempDir(), "sprout.o")
	compile := exec.CommandContext(t.Context(), "gcc", "-O2", "-fPIC", "-c", "sprout.c", "-o", object)
	compile.Dir = fixture.Path(t, "sprout")
	said, err := compile.CombinedOutput()
	require.NoError(t, err, "%s", said)
	stale, err := os.ReadFile(object)
	require.NoError(t, err)

	plants := fixture.Plants{
		"/sprout.o": string(stale),
		// Left to itself, dpkg-source packs no object.
		"/debian/source/options": "tar-ignore = .git\n",
		"clean":                  "\trm sprout.o\n",
		"install": "\t$(MAKE) CFLAGS='-O2 -fPIC' sprout.o\n" +
			"\tgcc -shared -o $(root)/usr/lib/libsprout.so sprout.o\n",
	}
	older := fixture.Sprout(t, "1.0", plants)
	plants["body"] = "\tif (size >= 6 && !memcmp(data, \"sesame\", 6))\n\t\twords += system(\"true\"); /* shown */\n"
	newer := fixture.Sprout(t, "1.1", plants)

	want{Verdict: report.Suspicious, Syscalls: []string{"execve"}}.vet(t, state, older, newer)
}
