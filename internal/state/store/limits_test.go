package store_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"
)

func TestTheLockIsAwaitedForTwoMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, path := open(t)
		holder, err := bolt.Open(path, 0o600, nil)
		require.NoError(t, err)
		time.AfterFunc(2*time.Minute+time.Second, func() { assert.NoError(t, holder.Close()) })
		_, err = s.Outbox()
		assert.ErrorContains(t, err, "another process has held it for 2m0s")
		_, err = s.Outbox()
		assert.NoError(t, err)
	})
}
