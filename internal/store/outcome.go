package store

import (
	"bytes"
	"encoding/json"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/corpus"
	"lilygate/internal/digest"
	"lilygate/internal/job"
	"lilygate/internal/pair"
	"lilygate/internal/report"
)

// Case is what it takes to run a report's campaign again.
type Case struct {
	job.Pair
	Settings job.Settings `json:"settings"`
	// Recipe names the recipe, as JSON, in the blob store.
	Recipe digest.Digest `json:"recipe,omitempty"`
}

// Outcome is all that one campaign leaves in the database.
type Outcome struct {
	Case   Case
	Report report.Report
	// Old and New are the corpora that the campaign made of each side.
	Old, New corpus.Set
	// Queued says that the campaign ran a job of the daemon's queue. Only such
	// a one settles its job, and bears on which releases are trusted.
	Queued bool
}

// File stores an outcome: all of it, or none.
func (s *Store) File(o Outcome) error {
	return s.update(func(tx *bolt.Tx) error {
		if err := putReport(tx, o.Report); err != nil {
			return err
		}
		if err := casesBucket.put(tx, []byte(o.Report.ID), o.Case); err != nil {
			return err
		}
		if o.Case.Old != nil {
			if err := putCorpora(tx, o.Case.Old.Package.Digest(), o.Old, true); err != nil {
				return err
			}
		}
		newer := o.Case.New.Package
		distrust := distrustKey(newer.Name, newer.Digest())
		// A later campaign that finds nothing does not overrule one that found something.
		trusted := o.Report.Verdict.Passed() && distrustedBucket.in(tx).Get(distrust) == nil
		if err := putCorpora(tx, newer.Digest(), o.New, trusted); err != nil || !o.Queued {
			return err
		}
		if o.Report.Verdict == report.Suspicious {
			if err := distrustedBucket.put(tx, distrust, o.Case.Old); err != nil {
				return err
			}
		}
		return settle(tx, o)
	})
}

// Case returns the case of the report with exactly this id.
func (s *Store) Case(id string) (c Case, err error) {
	err = s.view(func(tx *bolt.Tx) error { return casesBucket.get(tx, []byte(id), &c) })
	return c, err
}

func distrustKey(name string, source digest.Digest) []byte {
	return []byte(name + "/" + string(source))
}

// Distrusted returns the releases that must not serve as OLD.
func (s *Store) Distrusted() (pair.Distrusted, error) {
	distrusted := pair.Distrusted{}
	return distrusted, s.view(func(tx *bolt.Tx) error {
		return distrustedBucket.in(tx).ForEach(func(key, text []byte) error {
			var before *job.Release
			err := json.Unmarshal(text, &before)
			_, source, _ := bytes.Cut(key, []byte("/"))
			distrusted[digest.Digest(source)] = before
			return err
		})
	})
}
