package scriptlog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachChangeGoesToItsLine(t *testing.T) {
	dir, r := t.TempDir(), NewRecorder(nil)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "staged"), 0o700))
	do := func(line int, name string, change func(string) error) {
		r.Touch(filepath.Join(dir, name), "", Origin{Line: line})
		require.NoError(t, change(filepath.Join(dir, name)))
	}
	write := func(name string) error { return os.WriteFile(name, []byte("key\n"), 0o600) }
	do(1, "passing", write)
	do(2, "passing", os.Remove)
	do(3, "staged/authorized_keys", write)
	r.Moving(filepath.Join(dir, "staged"), filepath.Join(dir, ".ssh"), "", Origin{Line: 4})
	require.NoError(t, os.Rename(filepath.Join(dir, "staged"), filepath.Join(dir, ".ssh")))
	do(5, ".ssh/authorized_keys", write)
	do(6, ".ssh/authorized_keys", func(name string) error { return os.Chmod(name, 0o644) })

	var got []any
	for _, a := range r.Take().Acts {
		if !a.Before.IsDir() && !a.After.IsDir() {
			got = append(got, a.Line, a.Verb, strings.TrimPrefix(a.Subject, dir), a.Added)
		}
	}
	assert.Equal(t, []any{4, Write, "/.ssh/authorized_keys", []string{"key"}, 6, Permit, "/.ssh/authorized_keys", []string(nil)}, got)
}

func FuzzDatabases(f *testing.F) {
	f.Add("/bin/sh\n/bin/sh.distrib\ndash\n", "root root 4755 /bin/oak\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		assert.Empty(t, newDiversions(after, after))
		assert.Empty(t, newOverrides(after, after))
		assert.LessOrEqual(t, len(newDiversions(before, after))+len(newOverrides(before, after)), 2*(1+strings.Count(after, "\n")))
	})
}
