package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/report"
)

// storedReport is a report with its environments moved out. They are most of
// its size, and many reports share them.
type storedReport struct {
	report.Report
	environments
}

type environments struct {
	OldEnvironment digest.Digest `json:"old_environment,omitempty"`
	NewEnvironment digest.Digest `json:"new_environment,omitempty"`
}

// pageSize is how many reports are read in one transaction.
const pageSize = 100

func putReport(tx *bolt.Tx, r report.Report) error {
	stored := storedReport{Report: r}
	var err error
	if stored.NewEnvironment, err = moveEnvironment(tx, &stored.New); err != nil {
		return err
	}
	if r.Old != nil {
		stored.Old = new(*r.Old)
		if stored.OldEnvironment, err = moveEnvironment(tx, stored.Old); err != nil {
			return err
		}
	}
	sequence, err := reportsBucket.in(tx).NextSequence()
	if err != nil {
		return err
	}
	reportsBucket.in(tx).FillPercent = 1 // Reports are only ever appended.
	key := binary.BigEndian.AppendUint64(nil, sequence)
	if err := reportIDsBucket.in(tx).Put([]byte(r.ID), key); err != nil {
		return err
	}
	return reportsBucket.put(tx, key, stored)
}

func moveEnvironment(tx *bolt.Tx, release *report.Release) (digest.Digest, error) {
	environment := release.Environment
	release.Environment = nil
	return share(tx, environment)
}

func getReport(tx *bolt.Tx, key []byte) (report.Report, error) {
	var stored storedReport
	err := reportsBucket.get(tx, key, &stored)
	if err == nil && stored.NewEnvironment != "" {
		err = sharedBucket.get(tx, []byte(stored.NewEnvironment), &stored.New.Environment)
	}
	if err == nil && stored.OldEnvironment != "" {
		err = sharedBucket.get(tx, []byte(stored.OldEnvironment), &stored.Old.Environment)
	}
	return stored.Report, err
}

// Report returns the report whose id is, or alone starts with, id.
func (s *Store) Report(id string) (r report.Report, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		_, key, err := reportIDsBucket.only(tx, id)
		if err != nil {
			return fmt.Errorf("report %.40q: %w; lilygate report list shows the ids", id, err)
		}
		r, err = getReport(tx, key)
		return err
	})
	return r, err
}

// Reports yields every report, oldest first. It reads a page at a time, so a
// slow reader holds neither the lock nor much memory.
func (s *Store) Reports() iter.Seq2[report.Report, error] {
	return func(yield func(report.Report, error) bool) {
		for next := []byte{0}; next != nil; {
			var page []report.Report
			err := s.view(func(tx *bolt.Tx) error {
				cursor := reportsBucket.in(tx).Cursor()
				key, _ := cursor.Seek(next)
				for ; key != nil && len(page) < pageSize; key, _ = cursor.Next() {
					r, err := getReport(tx, key)
					if err != nil {
						return err
					}
					page = append(page, r)
				}
				next = bytes.Clone(key)
				return nil
			})
			if err != nil {
				yield(report.Report{}, err)
				return
			}
			for _, r := range page {
				if !yield(r, nil) {
					return
				}
			}
		}
	}
}
