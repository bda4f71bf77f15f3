package recipe

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Two targets share a digest exactly when the same thing runs.
func TestDigest(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "b", "ab"})
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 3).Draw(t, "words")
		files := map[string][]byte{words[0]: []byte(word.Draw(t, "content"))}
		edited := maps.Clone(files)
		edited[words[0]] = []byte("edited")
		targets := []Target{
			{},
			{Harness: words[0]},
			{Files: files},
			{Files: edited},
			{PkgConfig: words},
			{CFlags: words},
			{Libs: words},
			{Command: words},
			{Command: words, Feeding: Feeding{Input: Connection}},
			{Command: words, Feeding: Feeding{Input: Arguments}},
			{Command: append([]string{""}, words...)},
		}
		for i, target := range targets {
			target.Name, target.Seeds, target.Dictionary = "renamed", [][]byte{{1}}, [][]byte{{2}}
			for j, other := range targets {
				require.Equal(t, i == j, target.Digest() == other.Digest())
			}
		}
	})
}
