package store

import (
	"bytes"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/policy/review"
)

// Dossier returns all that is known of a source, which may be nothing.
func (s *Store) Dossier(source string) (d *review.Dossier, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		d, err = getDossier(tx, source)
		return err
	})
	return d, err
}

func getDossier(tx *bolt.Tx, source string) (*review.Dossier, error) {
	candidates, candidatesErr := allOf[review.Candidate](tx, candidatesBucket, source)
	releases, releasesErr := allOf[review.Release](tx, releasesBucket, source)
	decisions, decisionsErr := allOf[review.Decision](tx, decisionsBucket, source)
	d := &review.Dossier{Source: source, Candidates: candidates, Releases: releases, Decisions: decisions}
	return d, errors.Join(candidatesErr, releasesErr, decisionsErr)
}

// allOf returns a source's records, from a bucket whose keys start with SOURCE/.
func allOf[Record any](tx *bolt.Tx, b bucket, source string) ([]Record, error) {
	records := []Record{}
	prefix, cursor := sourceKey(source, ""), b.in(tx).Cursor()
	for key, text := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, text = cursor.Next() {
		var record Record
		if err := b.decode(key, text, &record); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// Decide records a decision, and all that follows from it. The dossier cannot
// change between the check of the request and that.
func (s *Store) Decide(who review.Person, request review.Request, now time.Time) (decision review.Decision, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		if request.Action != review.Expedite {
			r, err := findReport(tx, request.Report)
			if errors.Is(err, ErrNotFound) {
				return review.Unknown.Refuse("%v", err)
			} else if err != nil {
				return err
			}
			request.Report, request.Source = r.ID, r.Source
		}
		d, err := getDossier(tx, request.Source)
		if err != nil {
			return err
		}
		if decision, err = d.Decide(who, request, now); err != nil || decision.Repeated {
			return err
		}
		if decision.Action == review.Retest {
			_, v, _ := d.Find(decision.Report)
			if _, err := restartJob(tx, v.Job, who.Name, now); err != nil {
				return err
			}
		}
		return errors.Join(appendDecision(tx, decision), settle(tx, d.Source, now))
	})
	return decision, err
}

func appendDecision(tx *bolt.Tx, decision review.Decision) error {
	key, err := decisionsBucket.nextKey(tx)
	if err != nil {
		return err
	}
	return decisionsBucket.put(tx, append(sourceKey(decision.Source, ""), key...), decision)
}
