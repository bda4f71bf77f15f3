package fuzz

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
)

func TestCoverPrefersSmallInputs(t *testing.T) {
	features := [][]string{{"a", "b"}, {"a", "b"}, {"a"}, {"c"}, nil}
	assert.Equal(t, []int{1, 3}, cover([]int{90, 20, 1, 5, 0}, func(i int) []string { return features[i] }))
}

func TestCoverLosesNoFeature(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		features := rapid.SliceOf(rapid.SliceOf(rapid.StringMatching("[a-h]"))).Draw(t, "features")
		sizes := rapid.SliceOfN(rapid.IntRange(0, 9), len(features), len(features)).Draw(t, "sizes")
		var kept []string
		chosen := cover(sizes, func(i int) []string { return features[i] })
		for _, i := range chosen {
			kept = append(kept, features[i]...)
		}
		assert.Subset(t, kept, slices.Concat(features...))
		assert.Len(t, slices.Compact(slices.Clone(chosen)), len(chosen))
	})
}

func TestParseStats(t *testing.T) {
	want := Stats{Execs: 912345, Edges: 77}
	assert.Equal(t, want, parseStats("execs_done        : 912345\nexecs_per_sec     : 15.5\nedges_found       : 77\n"))
	assert.Equal(t, want, parseStats("fuzzing.execs_done:912345|g\nfuzzing.edges_found:77|g\n"))
}

func FuzzParseStats(f *testing.F) {
	f.Add("execs_done : -1\nfuzzing.edges_found:99999999999999999999|g")
	f.Fuzz(func(t *testing.T, text string) {
		stats := parseStats(text)
		assert.GreaterOrEqual(t, min(stats.Execs, int64(stats.Edges)), int64(0))
	})
}

func TestLastWordsFindsTheCause(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(log, []byte("[*] Spinning up\n\x1b[1;91m[-] PROGRAM ABORT : \x1b[0mFork server handshake failed\n  Location : x\n"), 0o600))
	assert.EqualError(t, lastWords(log), "Fork server handshake failed")
}

func TestOnlyAFailedHandshakeGetsASecondTry(t *testing.T) {
	f := &fleet{running: map[int]string{}, start: func(string) (int, error) { return 7, nil }}
	silent := errors.New("Fork server handshake failed")
	require.ErrorContains(t, f.restart("afl0", errors.New("Out of memory")), "gave up: Out of memory")
	require.NoError(t, f.restart("afl0", silent))
	assert.Equal(t, map[int]string{7: "afl0"}, f.running)
	assert.ErrorContains(t, f.restart("afl0", silent), "gave up: Fork server")
}
