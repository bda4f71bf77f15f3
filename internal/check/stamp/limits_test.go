package stamp

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func BenchmarkLimitStampedSize(b *testing.B) {
	r := stampRequest{Older: b.TempDir(), Newer: b.TempDir(), Changed: []string{"a.h", "b.h"}}
	for tree, version := range map[string]string{r.Older: "3.40.1", r.Newer: "3.41.0"} {
		half := &fstest.MapFile{Data: fmt.Appendf(nil, "#define VERSION %q\n%s", version, strings.Repeat(" ", 32<<20))}
		log := &fstest.MapFile{Data: []byte(entry(version+"-1", "A change.", "Thu, 01 Jan 2026"))}
		require.NoError(b, os.CopyFS(tree, fstest.MapFS{changelogFile: log, "a.h": half, "b.h": half}))
	}
	for b.Loop() {
		_, err := findStamps(r)
		assert.ErrorContains(b, err, "or 64 MiB")
	}
}

func BenchmarkLimitRestampedTree(b *testing.B) {
	// It repeats too seldom for gzip to see, and often enough for the source package's xz.
	noise, tree := make([]byte, 64<<10), filepath.Join(b.TempDir(), "sqlite3")
	rand.Read(noise)
	require.NoError(b, os.CopyFS(tree, fstest.MapFS{
		"noise":                 {Data: bytes.Repeat(noise, 256<<20/len(noise)+1)},
		changelogFile:           {Data: []byte(entry("1", "A change.", "Thu, 01 Jan 2026"))},
		"debian/control":        {Data: []byte("Source: sqlite3\nMaintainer: tests <tests@example.org>\n\nPackage: sqlite3\nArchitecture: all\n")},
		"debian/source/format":  {Data: []byte("3.0 (native)\n")},
		"debian/source/options": {Data: []byte("compression = xz\ncompression-level = 1\n")},
	}))
	w, base := fixture.Chroot(b)
	var err error
	w.Blobs, err = blob.Open(b.TempDir())
	require.NoError(b, err)
	pkg, err := source.Import(fixture.Pack(b, tree), w.Blobs)
	require.NoError(b, err)
	for b.Loop() {
		_, err := restampedSource(b.Context(), build.Builder{Workshop: w, Package: pkg, Base: base}, Stamps{})
		assert.ErrorContains(b, err, "limit of 256 MiB compressed")
	}
}
