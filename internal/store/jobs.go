package store

import (
	"errors"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
)

// Attempts is how far the daemon has got with one job.
type Attempts struct {
	// Started counts the campaigns that began and never ended.
	Started int `json:"started"`
	// Report is the id of the report that settled the job.
	Report string `json:"report,omitempty"`
}

// Attempts returns the state of a job, which is the zero one for a new job.
func (s *Store) Attempts(id digest.Digest) (a Attempts, err error) {
	err = s.view(func(tx *bolt.Tx) error { return jobsBucket.get(tx, []byte(id), &a) })
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return a, err
}

// PutAttempts records the state of a job.
func (s *Store) PutAttempts(id digest.Digest, a Attempts) error {
	return s.update(func(tx *bolt.Tx) error { return jobsBucket.put(tx, []byte(id), a) })
}

func settle(tx *bolt.Tx, o Outcome) error {
	return jobsBucket.put(tx, []byte(o.Case.ID()), Attempts{Report: o.Report.ID})
}
