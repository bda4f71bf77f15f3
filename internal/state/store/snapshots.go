package store

import (
	"errors"

	"lilygate/internal/debian/dists"

	bolt "go.etcd.io/bbolt"
)

func snapshotKey(suite dists.Suite) []byte {
	return []byte(suite.URI + " " + suite.Name)
}

// Snapshot returns the last good state of a suite, or nil if it was never read.
func (s *Store) Snapshot(suite dists.Suite) (snapshot *dists.Snapshot, err error) {
	err = s.view(func(tx *bolt.Tx) error { return snapshotsBucket.get(tx, snapshotKey(suite), &snapshot) })
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return snapshot, err
}

// PutSnapshot records a suite's last good state, unless a poll beside this one has recorded a later.
// Of an overlay that was read without its base, the base stays as it was.
func (s *Store) PutSnapshot(snapshot dists.Snapshot) error {
	return s.update(func(tx *bolt.Tx) error {
		var last dists.Snapshot
		key := snapshotKey(snapshot.Suite)
		if err := optional(snapshotsBucket.get(tx, key, &last)); err != nil || last.Date.After(snapshot.Date) {
			return err
		}
		if snapshot.Base == nil && snapshot.Suite.Base != nil {
			snapshot.Base = last.Base
		}
		return snapshotsBucket.put(tx, key, snapshot)
	})
}
