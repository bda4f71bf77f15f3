package blob_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/digest"
)

func TestPutNamesContentByDigest(t *testing.T) {
	store, err := blob.Open(t.TempDir())
	require.NoError(t, err)

	d, size, err := store.Put(strings.NewReader("lily"), 4)
	require.NoError(t, err)
	assert.Equal(t, digest.Of([]byte("lily")), d)
	assert.EqualValues(t, 4, size)
	assert.True(t, store.Has(d))
	content, err := os.ReadFile(store.Path(d))
	require.NoError(t, err)
	assert.Equal(t, "lily", string(content))
}

func TestRefusedContentLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	store, err := blob.Open(dir)
	require.NoError(t, err)
	want := digest.Of([]byte("lily"))

	_, _, err = store.Put(strings.NewReader("lily"), 3)
	require.ErrorIs(t, err, blob.ErrTooLarge)
	for _, content := range []string{"lil", "lilo", "lily!"} {
		require.ErrorIs(t, store.PutExact(strings.NewReader(content), want, 4), blob.ErrMismatch)
	}

	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.False(t, store.Has(want))
}
