package store

import (
	"bytes"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/policy/review"
)

// Watch is how far a watch's polls have got. While a digest of what one step read stays the same, that step has nothing to do.
type Watch struct {
	// Glanced is of the index whose uploads are held, and Sighted is when the last of them was.
	Glanced digest.Digest `json:"glanced,omitempty"`
	Sighted time.Time     `json:"sighted,omitzero"`
	// Nominated is of all that its candidates were made from.
	Nominated digest.Digest `json:"nominated,omitempty"`
	// Polled is when the last poll began that left them current.
	Polled time.Time `json:"polled,omitzero"`
	// Queued is of all that its jobs were made from. It is empty until the first are queued.
	Queued digest.Digest `json:"queued,omitempty"`
}

// Watch returns what was recorded of a watch, which may be nothing.
func (s *Store) Watch(key digest.Digest) (w Watch, err error) {
	err = s.view(func(tx *bolt.Tx) error { return optional(watchesBucket.get(tx, []byte(key), &w)) })
	return w, err
}

// UpdateWatch changes a watch's record.
func (s *Store) UpdateWatch(key digest.Digest, change func(*Watch)) error {
	return s.update(func(tx *bolt.Tx) error { return updateWatch(tx, key, change) })
}

func updateWatch(tx *bolt.Tx, key digest.Digest, change func(*Watch)) error {
	var w Watch
	if err := optional(watchesBucket.get(tx, []byte(key), &w)); err != nil {
		return err
	}
	change(&w)
	return watchesBucket.put(tx, []byte(key), w)
}

// Sight holds those uploads of an index that are not at the gate yet, until a whole poll has paired them.
func (s *Store) Sight(watch, index digest.Digest, uploads []review.Candidate, now time.Time) error {
	return s.update(func(tx *bolt.Tx) error {
		fresh := false
		for _, c := range uploads {
			var paired review.Candidate
			if err := optional(candidatesBucket.get(tx, candidateKey(c), &paired)); err != nil {
				return err
			}
			if paired.Release == c.Release {
				continue
			}
			c.Awaits, c.Job, c.Exempt, fresh = review.WholePoll, "", false, true
			if err := nominate(tx, c, true, now); err != nil {
				return err
			}
		}
		return updateWatch(tx, watch, func(w *Watch) {
			w.Glanced = index
			if fresh {
				w.Sighted, w.Nominated = now.UTC(), ""
			}
		})
	})
}

// PutShipped records the shipped version of each of a watch's sources.
func (s *Store) PutShipped(watch digest.Digest, versions map[string]string) error {
	return s.update(func(tx *bolt.Tx) error { return shippedBucket.put(tx, []byte(watch), versions) })
}

// Watches returns the record of each watch, and what [Store.PutShipped] was given.
func (s *Store) Watches() (map[digest.Digest]Watch, map[digest.Digest]map[string]string, error) {
	watches, shipped := map[digest.Digest]Watch{}, map[digest.Digest]map[string]string{}
	return watches, shipped, s.view(func(tx *bolt.Tx) error {
		return errors.Join(load(tx, watchesBucket, watches), load(tx, shippedBucket, shipped))
	})
}

func load[Record any](tx *bolt.Tx, b bucket, into map[digest.Digest]Record) error {
	return each(tx, b, func(key []byte, record Record) error {
		into[digest.Digest(key)] = record
		return nil
	})
}

// KeepWatches drops what was recorded of all others, so that one that comes back starts afresh.
func (s *Store) KeepWatches(watches []digest.Digest) error {
	var gone [][]byte
	err := s.view(func(tx *bolt.Tx) error {
		return watchesBucket.in(tx).ForEach(func(key, _ []byte) error {
			if !slices.Contains(watches, digest.Digest(key)) {
				gone = append(gone, bytes.Clone(key))
			}
			return nil
		})
	})
	if err != nil || len(gone) == 0 {
		return err
	}
	return s.update(func(tx *bolt.Tx) (err error) {
		for _, key := range gone {
			err = errors.Join(err, watchesBucket.in(tx).Delete(key), shippedBucket.in(tx).Delete(key))
		}
		return err
	})
}
