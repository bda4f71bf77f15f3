package blob_test

import (
	"crypto/sha512"
	"fmt"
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

func TestAFileIsKeptUnderItsSHA512Sum(t *testing.T) {
	store, err := blob.Open(t.TempDir())
	require.NoError(t, err)
	sum := fmt.Sprintf("%X", sha512.Sum512([]byte("lily")))
	name, err := blob.SHA512.Name(sum)
	require.NoError(t, err)
	assert.Equal(t, strings.ToLower(sum[:64]), string(name))

	require.ErrorIs(t, store.PutExact(strings.NewReader("lilo"), name, 4), blob.ErrMismatch)
	require.NoError(t, store.PutExact(strings.NewReader("lily"), name, 4))
	assert.NoError(t, store.Verify(name))
	assert.NoError(t, store.VerifyAs(name, digest.Of([]byte("lily"))))
	assert.ErrorIs(t, store.VerifyAs(name, digest.Of([]byte("lilo"))), blob.ErrMismatch)

	require.NoError(t, os.WriteFile(store.Path(name), []byte("lilo"), 0o600))
	assert.ErrorIs(t, store.Verify(name), blob.ErrMismatch)
}

func FuzzName(f *testing.F) {
	f.Add(strings.Repeat("aB", 32))
	f.Add(strings.Repeat("aB", 64))
	f.Fuzz(func(t *testing.T, sum string) {
		for hash, digits := range map[blob.Hash]int{blob.SHA256: 64, blob.SHA512: 128} {
			if name, err := hash.Name(sum); err == nil {
				require.NoError(t, name.Check())
				require.Len(t, sum, digits)
			}
		}
	})
}
