package store

import (
	"errors"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/queue"
	"lilygate/internal/review"
)

// migrations holds what fills the new buckets of each schema from the one before.
var migrations = [Schema + 1]func(*bolt.Tx) error{2: openDossiers}

// migrate brings a database of any earlier schema, or an empty one, to this one.
// It is one transaction, so a crash leaves the old schema whole.
func migrate(tx *bolt.Tx) error {
	var from int
	if metaBucket.in(tx) != nil {
		if err := metaBucket.get(tx, schemaKey, &from); err != nil {
			return err
		}
	}
	for schema := from + 1; schema <= Schema; schema++ {
		var err error
		for _, b := range buckets[schema] {
			_, createErr := tx.CreateBucket([]byte(b))
			err = errors.Join(err, createErr)
		}
		if fill := migrations[schema]; err == nil && fill != nil {
			err = fill(tx)
		}
		if err != nil {
			return fmt.Errorf("migrate the database to schema %d: %w", schema, err)
		}
	}
	return metaBucket.put(tx, schemaKey, Schema)
}

// openDossiers lists each report, enters it in its source's dossier, and counts the queue.
func openDossiers(tx *bolt.Tx) error {
	sources := map[string]bool{}
	err := each(tx, reportsBucket, func(key []byte, r storedReport) error {
		var c Case
		if err := casesBucket.get(tx, []byte(r.ID), &c); err != nil {
			return err
		}
		j, err := getJob(tx, c.ID())
		sources[r.Source] = true
		return errors.Join(putListing(tx, key, review.List(r.Report)), addVetting(tx, Outcome{Case: c, Report: r.Report, Queued: err == nil && j.Report != ""}))
	})
	for source := range sources {
		err = errors.Join(err, settle(tx, source, time.Now()))
	}
	err = errors.Join(err, queueBucket.in(tx).ForEach(func(place, _ []byte) error { return addPending(tx, queue.Priorities()[place[0]], 1) }))
	// Each watch must read its suites again, to put what waits there before the gate.
	var watches []digest.Digest
	err = errors.Join(err, pollsBucket.in(tx).ForEach(func(key, _ []byte) error {
		watches = append(watches, digest.Digest(key))
		return nil
	}))
	for _, watch := range watches {
		err = errors.Join(err, pollsBucket.put(tx, []byte(watch), "migrated"))
	}
	return err
}
