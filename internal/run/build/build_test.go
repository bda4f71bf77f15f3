package build_test

import (
	"archive/tar"
	"bytes"
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func TestOnlyALostRaceIsTriedAgainWithOneJob(t *testing.T) {
	w, base := fixture.Chroot(t)
	for failure, mended := range map[string]bool{"ar cr early.a late.o": true, "false": false} {
		dsc := fixture.Sprout(t, "1.0", fixture.Plants{"rules": "\techo $$DEB_BUILD_OPTIONS | grep parallel=1 || " + failure + "\n"})
		pkg, err := source.Import(dsc, w.Blobs)
		require.NoError(t, err)
		builder := build.Builder{Workshop: w, Package: pkg, Base: base, Jobs: 2}
		env, err := builder.Environment(t.Context())
		require.NoError(t, err)
		_, err = builder.Genuine(t.Context(), env)
		assert.Equal(t, mended, err == nil, "%s: %v", failure, err)
	}
}

func TestASourceBombIsStoppedAtTheDiskLimit(t *testing.T) {
	w, base := fixture.Chroot(t)
	// gzip streams may be joined, so 1 GiB of files costs one of them to compress.
	content := archivetest.Compress(t, make([]byte, 1<<20), ".gz")
	var bomb []byte
	for i := range 1 << 10 {
		var header bytes.Buffer
		require.NoError(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: fmt.Sprint("bomb/", i), Mode: 0o644, Size: 1 << 20}))
		bomb = append(append(bomb, archivetest.Compress(t, header.Bytes(), ".gz")...), content...)
	}
	dsc := fmt.Sprintf("Format: 1.0\nSource: bomb\nVersion: 1\nChecksums-Sha256:\n %s %d bomb_1.tar.gz\nFiles:\n %x %[2]d bomb_1.tar.gz\n", digest.Of(bomb), len(bomb), md5.Sum(bomb))
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{"bomb_1.dsc": {Data: []byte(dsc)}, "bomb_1.tar.gz": {Data: bomb}}))

	w.Sandbox.Ceiling.Disk = 16 << 20
	pkg, err := source.Import(filepath.Join(dir, "bomb_1.dsc"), w.Blobs)
	require.NoError(t, err)
	_, err = build.Builder{Workshop: w, Package: pkg, Base: base}.Tree(t.Context())
	assert.EqualError(t, err, "unpacking bomb 1 failed: stopped because it wrote more than 16 MiB to disk")
}
