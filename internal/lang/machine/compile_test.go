package machine

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lilygate/internal/model/capability"
)

// run starts a compiler or another tool in a folder. What they make is only ever read.
func run(tb testing.TB, dir string, command ...string) {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(tb, err, "%s: %s", command, output)
}

// compile builds source with a command, to which it adds the source's and the output's names.
func compile(tb testing.TB, source, command string) []byte {
	tb.Helper()
	dir := tb.TempDir()
	headers, err := filepath.Abs("testdata")
	require.NoError(tb, err)
	write(tb, filepath.Join(dir, "a.c"), []byte(source))
	run(tb, dir, append(strings.Fields(command), "-w", "-I", headers, "-o", "out", "a.c")...)
	return contents(tb, filepath.Join(dir, "out"))
}

func write(tb testing.TB, path string, data []byte) {
	tb.Helper()
	require.NoError(tb, os.WriteFile(path, data, 0o644))
}

func contents(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	require.NoError(tb, err)
	return data
}

func mustRead(tb testing.TB, data []byte) *File {
	tb.Helper()
	file, err := read(data)
	require.NoError(tb, err)
	return file
}

func brief(u capability.Use) string {
	return strings.TrimSpace(string(u.Capability) + " " + u.Via + " " + u.Subject)
}

// grave lists the grave uses that pass a test, each once.
func grave(uses []capability.Use, passes func(capability.Use) bool) []string {
	found := []string{}
	for _, u := range uses {
		if u.Capability.IsGrave() && (passes == nil || passes(u)) {
			found = append(found, brief(u))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func onLoad(u capability.Use) bool {
	return u.Entry == capability.OnLoad
}

// withoutSections returns a 64-bit file as sstrip leaves it.
func withoutSections(data []byte) []byte {
	data = slices.Clone(data)
	clear(data[0x28:0x30])
	clear(data[0x3c:0x40])
	return data
}
