package corpusdir

import (
	"archive/zip"
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"lilygate/internal/model/corpus"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// zipOf makes members that only state their sizes, so any attempt to unpack one fails.
func zipOf(tb testing.TB, prefix string, sizes []uint64) *zip.Reader {
	tb.Helper()
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i, size := range sizes {
		_, err := w.CreateRaw(&zip.FileHeader{Name: prefix + strconv.Itoa(i), UncompressedSize64: size})
		require.NoError(tb, err)
	}
	require.NoError(tb, w.Close())
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	require.NoError(tb, err)
	return archive
}

func TestAZipBombIsRefusedUnread(t *testing.T) {
	for want, bomb := range map[string]*zip.Reader{
		"or 1024 MiB":         zipOf(t, "", append(slices.Repeat([]uint64{corpus.MaxInputSize}, MaxImportSize/corpus.MaxInputSize), 1)),
		"limit of 4096 bytes": zipOf(t, strings.Repeat("a/", maxPathLength/2), []uint64{1}),
	} {
		_, _, err := read(bomb)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzReadZip(f *testing.F) {
	var sample bytes.Buffer
	require.NoError(f, WriteZip(&sample, [][]byte{[]byte("one"), nil}))
	f.Add(sample.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		inputs, _, _ := read(archive)
		for _, input := range inputs {
			assert.True(t, len(input) > 0 && len(input) <= corpus.MaxInputSize)
		}
	})
}

func TestTooManyFilesAreRefused(t *testing.T) {
	_, _, err := read(zipOf(t, "", make([]uint64, MaxImportFiles+1)))
	assert.ErrorContains(t, err, "limit of 200000 files")
}
