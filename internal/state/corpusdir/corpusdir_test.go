package corpusdir_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/corpus"
	"lilygate/internal/state/corpusdir"
)

func TestBothLayoutsComeBackTheSame(t *testing.T) {
	written, dir := [][]byte{[]byte("abc"), {0, 0xff}}, t.TempDir()
	require.NoError(t, corpusdir.Write(filepath.Join(dir, "plain"), written))
	assert.FileExists(t, filepath.Join(dir, "plain", "a9993e364706816aba3e25717850c26c9cd0d89d"), "named by SHA-1, as libFuzzer does")
	var zipped bytes.Buffer
	require.NoError(t, corpusdir.WriteZip(&zipped, written))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "seeds.zip"), zipped.Bytes(), 0o600))

	for _, name := range []string{"plain", "seeds.zip"} {
		inputs, skipped, err := corpusdir.Read(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Zero(t, skipped)
		assert.ElementsMatch(t, written, inputs)
	}
}

func TestReadTakesTheQueuesOfAnAFLOutput(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string][]byte{
		"main/queue/id:000000": []byte("a"), "other/queue/id:000001": []byte("b"),
		"main/queue/.state/x": []byte("no"), "main/fuzzer_stats": []byte("no"), "main/crashes/id:000000": []byte("no"),
		"main/queue/id:000002": make([]byte, corpus.MaxInputSize+1),
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	inputs, skipped, err := corpusdir.Read(dir)
	require.NoError(t, err)
	assert.Equal(t, [][]byte{[]byte("a"), []byte("b")}, inputs)
	assert.Equal(t, 1, skipped)
}
