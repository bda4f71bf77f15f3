package corpus_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/corpus"
)

func of(inputs ...string) corpus.Corpus {
	var raw [][]byte
	for _, input := range inputs {
		raw = append(raw, []byte(input))
	}
	return corpus.Corpus{}.With(raw)
}

func TestSuffices(t *testing.T) {
	c := of("a")
	c.Harness, c.Fuzzed = "h", time.Minute
	assert.True(t, c.Suffices("h", time.Minute))
	assert.False(t, c.Suffices("h", time.Hour))
	assert.False(t, c.Suffices("other", time.Minute))
}

func TestWithAddsEachInputOnce(t *testing.T) {
	assert.Equal(t, of("a", "b", "c"), of("a", "b").With(of("b", "c").Inputs()))
	assert.Len(t, of("a", "", "a").Entries, 1)
}

func TestBothLayoutsComeBackTheSame(t *testing.T) {
	c, dir := of("abc", "\x00\xff"), t.TempDir()
	require.NoError(t, c.WriteDir(filepath.Join(dir, "plain")))
	assert.FileExists(t, filepath.Join(dir, "plain", "a9993e364706816aba3e25717850c26c9cd0d89d"), "named by SHA-1, as libFuzzer does")
	var zipped bytes.Buffer
	require.NoError(t, c.WriteZip(&zipped))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "seeds.zip"), zipped.Bytes(), 0o600))

	for _, name := range []string{"plain", "seeds.zip"} {
		inputs, skipped, err := corpus.Read(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Zero(t, skipped)
		assert.ElementsMatch(t, c.Inputs(), inputs)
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
	inputs, skipped, err := corpus.Read(dir)
	require.NoError(t, err)
	assert.Equal(t, of("a", "b").Inputs(), inputs)
	assert.Equal(t, 1, skipped)
}
