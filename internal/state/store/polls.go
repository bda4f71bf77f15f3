package store

import (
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
	// Contents is of the shipped suite's indexes, when its migrations were last recorded.
	Contents digest.Digest `json:"contents,omitempty"`
	// Covers is the watch's own scope. Before holds those that were polled on its route when it was added,
	// so that editing a watch makes no backlog of what was already covered.
	Covers Scope   `json:"covers,omitzero"`
	Before []Scope `json:"before,omitempty"`
}

// Scope says which sources a watch covers on a route.
type Scope struct {
	Route   string   `json:"route"`
	Sources []string `json:"sources"`
	Exclude []string `json:"exclude,omitempty"`
}

// IsNew reports whether no poll has got as far as pairing its uploads.
func (w Watch) IsNew() bool {
	return w.Polled.IsZero() && w.Queued == ""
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

// KeepWatches gives each of these a record, and drops those of all others, so that one that comes back starts afresh.
func (s *Store) KeepWatches(scopes map[digest.Digest]Scope) error {
	const anyRoute = ""
	return s.update(func(tx *bolt.Tx) error {
		known, covered := map[digest.Digest]Watch{}, map[string][]Scope{}
		err := load(tx, watchesBucket, known)
		for key, w := range known {
			_, kept := scopes[key]
			// A watch that is gone may only have had its suites renamed.
			route := anyRoute
			if kept {
				route = w.Covers.Route
			}
			if w.IsNew() {
				covered[route] = append(covered[route], w.Before...)
			}
			if !w.IsNew() || w.Glanced != "" {
				covered[route] = append(covered[route], w.Covers)
			}
			if !kept {
				for _, b := range []bucket{watchesBucket, shippedBucket, contentsBucket} {
					err = errors.Join(err, b.in(tx).Delete([]byte(key)))
				}
			}
		}
		for key, scope := range scopes {
			w, there := known[key]
			if !there {
				w.Before = slices.Concat(covered[scope.Route], covered[anyRoute])
			}
			w.Covers = scope
			err = errors.Join(err, watchesBucket.put(tx, []byte(key), w))
		}
		return err
	})
}
