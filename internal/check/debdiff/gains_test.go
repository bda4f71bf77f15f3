package debdiff

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGains(t *testing.T) {
	compile := func(code, flags string) string {
		return fmt.Sprintf("echo '#include <stdlib.h>\n%s' | gcc -shared -fPIC -xc - %s -o usr/bin/tree\n", code, flags)
	}
	const plain = `int f(void) { return rand(); }`
	const resolved = plain + ` static void *pick(void) { return f; } %s int g(void) __attribute__((ifunc("pick"))); int h(void) { return g(); }`
	older := packed(t, compile(plain, ""))
	for script, want := range map[string]string{
		compile(`int f(void) { return atoi("1"); }`, ""):                        "",
		compile(`int f(void) { return system("true"); }`, ""):                   "/usr/bin/tree newly imports system",
		compile(plain, "-Wl,--no-as-needed -lm"):                                "/usr/bin/tree newly needs libm.so.6",
		compile(`__attribute__((constructor)) void f(void) { rand(); }`, ""):    "/usr/bin/tree has 1 new constructor",
		compile(fmt.Sprintf(resolved, ""), ""):                                  "/usr/bin/tree has 1 new ifunc",
		compile(fmt.Sprintf(resolved, "static"), ""):                            "/usr/bin/tree has 1 new ifunc",
		compile(plain, "") + "mv usr/bin/tree usr/bin/another-of-the-same-kind": "",
	} {
		newer := packed(t, script)
		assert.Equal(t, "["+want+"]", fmt.Sprint(Gains(newer, older)), script)
		assert.Empty(t, Gains(newer, newer), script)
		assert.Equal(t, Gains(newer, older), Gains(slices.Concat(newer, newer), older), "two packages with one file")
	}
}

// packed returns the manifest of a real .deb, after a script has changed its files.
func packed(t *testing.T, script string) manifest.Manifest {
	t.Helper()
	m, err := manifest.Walk(filepath.Dir(fixture.Deb(t, "tree", "1.0", "echo a >usr/bin/tree\n"+script)), nil)
	require.NoError(t, err)
	return m
}

func TestNotesAreCutShort(t *testing.T) {
	assert.Equal(t, []report.Note{{Kind: report.Ships, Text: "there are such gains in 1 more file."}}, Notes("", make([]Gain, 13))[12:])
}
