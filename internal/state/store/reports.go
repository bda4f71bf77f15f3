package store

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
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
	key, err := reportsBucket.nextKey(tx)
	if err != nil {
		return err
	}
	reportsBucket.in(tx).FillPercent, listingsBucket.in(tx).FillPercent = 1, 0.9 // They are only ever appended.
	return errors.Join(reportIDsBucket.in(tx).Put([]byte(r.ID), key), reportsBucket.put(tx, key, stored), putListing(tx, key, review.List(r)))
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
	stored.Complete()
	return stored.Report, err
}

func findReport(tx *bolt.Tx, id string) (report.Report, error) {
	_, key, err := reportIDsBucket.only(tx, id)
	if err != nil {
		return report.Report{}, fmt.Errorf("report %.40q: %w; lilygate report list shows the ids", id, err)
	}
	return getReport(tx, key)
}

// Report returns the report whose id is, or alone starts with, id, and the
// dossier of its source.
func (s *Store) Report(id string) (r report.Report, d *review.Dossier, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if r, err = findReport(tx, id); err == nil {
			d, err = getDossier(tx, r.Source)
		}
		return err
	})
	return r, d, err
}

// Reports yields every report, oldest first. It reads a page at a time, so a
// slow reader holds neither the lock nor much memory.
func (s *Store) Reports() iter.Seq2[review.Record, error] {
	return func(yield func(review.Record, error) bool) {
		for next := []byte{0}; next != nil; {
			var page []review.Record
			err := s.view(func(tx *bolt.Tx) (err error) {
				page, next, err = recordsFrom(tx, next)
				return err
			})
			if err != nil {
				yield(review.Record{}, err)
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

func recordsFrom(tx *bolt.Tx, first []byte) (page []review.Record, next []byte, _ error) {
	cursor := reportsBucket.in(tx).Cursor()
	key, _ := cursor.Seek(first)
	for ; key != nil && len(page) < pageSize; key, _ = cursor.Next() {
		r, err := getReport(tx, key)
		if err != nil {
			return nil, nil, err
		}
		d, err := getDossier(tx, r.Source)
		if err != nil {
			return nil, nil, err
		}
		page = append(page, d.Record(r, time.Now()))
	}
	return page, bytes.Clone(key), nil
}
