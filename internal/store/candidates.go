package store

import (
	"bytes"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/review"
	"lilygate/internal/source"
)

func candidateKey(c review.Candidate) []byte {
	return sourceKey(c.Source, digest.Digest(c.Incoming+" "+c.Shipped))
}

// Nominate puts releases before the gate, each in the place of the one of its
// source that took the same route. Of the others, those go that gone picks. If
// that is nil the list is only a part, and displaces no higher version. One that
// is there already keeps its place in time.
func (s *Store) Nominate(candidates []review.Candidate, gone func(review.Candidate) bool, now time.Time) error {
	return s.update(func(tx *bolt.Tx) error {
		listed := make(map[string]bool, len(candidates))
		for _, c := range candidates {
			listed[string(candidateKey(c))] = true
			if err := nominate(tx, c, gone != nil, now); err != nil {
				return err
			}
		}
		if gone == nil {
			return nil
		}
		var leaving []review.Candidate
		err := each(tx, candidatesBucket, func(key []byte, c review.Candidate) error {
			if !listed[string(key)] && gone(c) {
				leaving = append(leaving, c)
			}
			return nil
		})
		for _, c := range leaving {
			err = errors.Join(err, candidatesBucket.in(tx).Delete(candidateKey(c)), leave(tx, c, now), settle(tx, c.Source, now))
		}
		return err
	})
}

func nominate(tx *bolt.Tx, c review.Candidate, whole bool, now time.Time) error {
	var was review.Candidate
	if err := candidatesBucket.get(tx, candidateKey(c), &was); err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if slices.Equal(was.Jobs(), c.Jobs()) && was.Exempt == c.Exempt || !whole && source.Compare(c.Version, was.Version) < 0 {
		return nil
	}
	// Users that come and go do not prolong its wait.
	if c.Since = now.UTC(); was.Release == c.Release && was.Old == c.Old && was.Exempt == c.Exempt {
		c.Since, c.Alerted = was.Since, was.Alerted
	}
	return errors.Join(leave(tx, was, now), candidatesBucket.put(tx, candidateKey(c), c), settle(tx, c.Source, now))
}

func leave(tx *bolt.Tx, c review.Candidate, now time.Time) error {
	return amend(tx, releasesBucket, sourceKey(c.Source, c.Release), func(r *review.Release) { r.Left = now.UTC() })
}

// EachAtGate visits the dossier of each source that has a candidate, in order of
// name, as they all stand at one moment.
func (s *Store) EachAtGate(visit func(*review.Dossier)) error {
	return s.view(func(tx *bolt.Tx) error {
		var last []byte
		return candidatesBucket.in(tx).ForEach(func(key, _ []byte) error {
			name, _, _ := bytes.Cut(key, []byte("/"))
			if bytes.Equal(name, last) {
				return nil
			}
			last = name
			d, err := getDossier(tx, string(name))
			if err == nil {
				visit(d)
			}
			return err
		})
	})
}

// Alert posts a notice of each candidate that has waited too long, unless one
// was posted before. It returns those for which it did.
func (s *Store) Alert(overdue []review.Candidate, now time.Time) (alerted []review.Candidate, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		for _, c := range overdue {
			var stored review.Candidate
			if candidatesBucket.get(tx, candidateKey(c), &stored) != nil || stored.Job != c.Job || stored.Alerted {
				continue
			}
			stored.Alerted, alerted = true, append(alerted, c)
			if err := errors.Join(candidatesBucket.put(tx, candidateKey(c), stored), post(tx, review.TellOverdue(c, now))); err != nil {
				return err
			}
		}
		return nil
	})
	return alerted, err
}
