package blob_test

import (
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
)

func TestABundleGivesEachValueByItself(t *testing.T) {
	s, err := blob.Open(t.TempDir())
	require.NoError(t, err)
	name, err := s.PutBundle(maps.All(map[string]any{"small": []int{1, 2}, "large": strings.Repeat("a", 8<<20)}))
	require.NoError(t, err)
	bundle, err := s.OpenBundle(name)
	require.NoError(t, err)
	defer bundle.Close()
	var numbers []int
	require.NoError(t, bundle.Read("small", &numbers))
	require.Equal(t, []int{1, 2}, numbers)
	require.ErrorIs(t, bundle.Read("large", new(string)), blob.ErrTooLarge)
	require.ErrorIs(t, bundle.Read("absent", new(string)), fs.ErrNotExist)
}
