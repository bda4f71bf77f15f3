package upkeep

import (
	"archive/tar"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/digest"
	"lilygate/internal/state/cache"
)

// bombs returns a backup whose database is 1 GiB of holes, in each of tar's sparse formats.
func bombs(tb testing.TB) (backups [][]byte) {
	tb.Helper()
	database := filepath.Join(tb.TempDir(), cache.DatabaseName)
	require.NoError(tb, os.WriteFile(database, nil, 0o600))
	require.NoError(tb, os.Truncate(database, 1<<30))
	for _, format := range []string{"gnu", "pax"} {
		backup, err := exec.CommandContext(tb.Context(), "tar", "--create", "--sparse", "--blocking-factor=1", "--format="+format,
			"--file=-", "--directory="+filepath.Dir(database), cache.DatabaseName).Output()
		require.NoError(tb, err)
		backups = append(backups, backup)
	}
	return backups
}

func TestABackupBombIsRefused(t *testing.T) {
	for _, bomb := range bombs(t) {
		_, err := Restore(t.Context(), t.TempDir(), bytes.NewReader(bomb))
		assert.ErrorContains(t, err, "is a sparse file, which could fill the disk; give a whole file")
	}
}

// A backup gives only files that match their names, and no more bytes than it has.
func FuzzUnpack(f *testing.F) {
	var sample bytes.Buffer
	w := tar.NewWriter(&sample)
	require.NoError(f, w.AddFS(fstest.MapFS{string(digest.Of([]byte("a"))): {Data: []byte("a")}, cache.DatabaseName: {Data: []byte("b")}}))
	require.NoError(f, w.Close())
	for _, backup := range append(bombs(f), sample.Bytes()) {
		f.Add(backup)
	}
	f.Fuzz(func(t *testing.T, backup []byte) {
		blobs, err := blob.Open(t.TempDir())
		require.NoError(t, err)
		var database bytes.Buffer
		_ = unpack(t.Context(), tar.NewReader(bytes.NewReader(backup)), blobs, &database) // What precedes a fault must be sound too.
		files, err := blobs.Files()
		require.NoError(t, err)
		size := int64(database.Len())
		for _, file := range files {
			assert.NoError(t, blobs.Verify(file.Digest))
			size += file.Size
		}
		assert.LessOrEqual(t, size, int64(len(backup)))
	})
}
