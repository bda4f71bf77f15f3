package store

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"lilygate/internal/policy/review"
)

func TestCredentialsAreLimited(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "lilygate.db"))
	require.NoError(t, err)
	session := review.Credential{Use: review.Session}
	require.NoError(t, s.update(func(tx *bolt.Tx) error {
		for i := range MaxCredentials - 1 {
			require.NoError(t, credentialsBucket.put(tx, fmt.Appendf(nil, "%05d", i), session))
		}
		return nil
	}))
	require.NoError(t, s.PutCredential("the last", session))
	assert.ErrorContains(t, s.PutCredential("one more", session), "the limit of 10000 tokens and sessions")
}
