package store

import (
	"errors"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
)

// firstSchema is the earliest that was released.
const firstSchema = 2

// migrations holds what makes each schema of the one before.
var migrations = [Schema + 1]func(*bolt.Tx) error{3: toSchema3}

func initialize(tx *bolt.Tx) error {
	return errors.Join(createBuckets(tx, buckets...), metaBucket.put(tx, schemaKey, Schema))
}

func createBuckets(tx *bolt.Tx, names ...bucket) (err error) {
	for _, b := range names {
		_, createErr := tx.CreateBucket([]byte(b))
		err = errors.Join(err, createErr)
	}
	return err
}

// migrate brings a database of an earlier schema to this one. It is one transaction, so a crash leaves the old schema whole.
func migrate(tx *bolt.Tx) error {
	var from int
	if err := metaBucket.get(tx, schemaKey, &from); err != nil {
		return err
	}
	for schema := from + 1; schema <= Schema; schema++ {
		if err := migrations[schema](tx); err != nil {
			return fmt.Errorf("migrate the database to schema %d: %w", schema, err)
		}
	}
	return metaBucket.put(tx, schemaKey, Schema)
}

// toSchema3 gives each watch a record, and each listing its findings. Schema 2 did not say whose fault an inconclusive
// campaign was, so a release that is still at the gate with one is vetted again.
func toSchema3(tx *bolt.Tx) error {
	const polls bucket = "polls"
	if polls.in(tx) == nil {
		return errors.New("it has no bucket polls")
	}
	if err := createBuckets(tx, watchesBucket, shippedBucket, screensBucket, contentsBucket, migrationsBucket); err != nil {
		return err
	}
	err := each(tx, polls, func(key []byte, seen digest.Digest) error { return watchesBucket.put(tx, key, Watch{Queued: seen}) })
	if err := errors.Join(err, tx.DeleteBucket([]byte(polls)), listAgain(tx)); err != nil {
		return err
	}
	return each(tx, candidatesBucket, func(_ []byte, c review.Candidate) error {
		d, err := getDossier(tx, c.Source)
		for _, job := range c.Jobs() {
			if v, _ := d.Release(c.Release).OfJob(job); v.Verdict == report.Inconclusive && d.Standing(c.Release) == "" {
				err = errors.Join(err, requeue(tx, job))
			}
		}
		return err
	})
}

func requeue(tx *bolt.Tx, job digest.Digest) error {
	_, err := updateJob(tx, job, func(e *queue.Entry) error {
		if e.State == queue.Done {
			e.Rejoin("an upgrade of lilygate", time.Now().UTC())
		}
		return nil
	})
	return optional(err)
}
