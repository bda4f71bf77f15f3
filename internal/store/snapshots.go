package store

import (
	"errors"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/archive"
)

func snapshotKey(suite archive.Suite) []byte {
	return []byte(suite.URI + " " + suite.Name)
}

// Snapshot returns the last good state of a suite, or nil if it was never read.
func (s *Store) Snapshot(suite archive.Suite) (snapshot *archive.Snapshot, err error) {
	err = s.view(func(tx *bolt.Tx) error { return snapshotsBucket.get(tx, snapshotKey(suite), &snapshot) })
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return snapshot, err
}

// PutSnapshot records a suite's last good state.
func (s *Store) PutSnapshot(snapshot *archive.Snapshot) error {
	return s.update(func(tx *bolt.Tx) error { return snapshotsBucket.put(tx, snapshotKey(snapshot.Suite), snapshot) })
}
