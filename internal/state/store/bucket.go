package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
)

// ErrNotFound means that there is no such record.
var ErrNotFound = errors.New("not found")

var (
	errChanged   = errors.New("the content is not what was stored")
	errOutOfStep = errors.New("an index disagrees")
)

// bucket is a top-level bucket, most often of JSON records.
type bucket string

const (
	metaBucket       bucket = "meta"
	reportsBucket    bucket = "reports"
	reportIDsBucket  bucket = "report-ids"
	casesBucket      bucket = "cases"
	evidenceBucket   bucket = "evidence"
	sharedBucket     bucket = "shared"
	corporaBucket    bucket = "corpora"
	jobsBucket       bucket = "jobs"
	sourceJobsBucket bucket = "source-jobs"
	queueBucket      bucket = "queue"
	screensBucket    bucket = "screens"
	distrustedBucket bucket = "distrusted"
	snapshotsBucket  bucket = "snapshots"
	watchesBucket    bucket = "watches"
	shippedBucket    bucket = "shipped"

	releasesBucket    bucket = "releases"
	decisionsBucket   bucket = "decisions"
	candidatesBucket  bucket = "candidates"
	listingsBucket    bucket = "listings"
	openBucket        bucket = "open"
	outboxBucket      bucket = "outbox"
	credentialsBucket bucket = "credentials"

	contentsBucket   bucket = "contents"
	migrationsBucket bucket = "migrations"
)

var buckets = []bucket{
	metaBucket, reportsBucket, reportIDsBucket, casesBucket, evidenceBucket, sharedBucket, corporaBucket,
	jobsBucket, sourceJobsBucket, queueBucket, distrustedBucket, snapshotsBucket, watchesBucket, shippedBucket,
	releasesBucket, decisionsBucket, candidatesBucket, listingsBucket, openBucket, outboxBucket, credentialsBucket,
	screensBucket, contentsBucket, migrationsBucket,
}

// optional is for a record that need not be there.
func optional(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// sequenceSize is the length of a key that is a sequence number.
const sequenceSize = 8

func (b bucket) in(tx *bolt.Tx) *bolt.Bucket {
	return tx.Bucket([]byte(b))
}

func (b bucket) put(tx *bolt.Tx, key []byte, record any) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.in(tx).Put(key, text)
}

func (b bucket) get(tx *bolt.Tx, key []byte, record any) error {
	text := b.in(tx).Get(key)
	if text == nil {
		return ErrNotFound
	}
	return b.decode(key, text, record)
}

func (b bucket) decode(key, text []byte, record any) error {
	if err := json.Unmarshal(text, record); err != nil {
		return fmt.Errorf("record %q in %s: %w", key, b, err)
	}
	return nil
}

// nextKey returns a key that sorts after every one that it gave before.
func (b bucket) nextKey(tx *bolt.Tx) ([]byte, error) {
	sequence, err := b.in(tx).NextSequence()
	return binary.BigEndian.AppendUint64(nil, sequence), err
}

// amend changes a record, if there is one.
func amend[Record any](tx *bolt.Tx, b bucket, key []byte, change func(*Record)) error {
	var record Record
	if err := b.get(tx, key, &record); errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	change(&record)
	return b.put(tx, key, record)
}

// sweep deletes the records that doomed picks, and returns how many.
func sweep[Record any](tx *bolt.Tx, b bucket, doomed func(Record) bool) (int, error) {
	var keys [][]byte
	err := each(tx, b, func(key []byte, record Record) error {
		if doomed(record) {
			keys = append(keys, bytes.Clone(key))
		}
		return nil
	})
	for _, key := range keys {
		err = errors.Join(err, b.in(tx).Delete(key))
	}
	return len(keys), err
}

// only returns the one record whose key starts as a person typed it.
func (b bucket) only(tx *bolt.Tx, typed string) (key, value []byte, err error) {
	prefix, cursor := []byte(strings.ToLower(strings.TrimSpace(typed))), b.in(tx).Cursor()
	key, value = cursor.Seek(prefix)
	if len(prefix) == 0 || !bytes.HasPrefix(key, prefix) {
		return nil, nil, ErrNotFound
	}
	if second, _ := cursor.Next(); bytes.HasPrefix(second, prefix) {
		return nil, nil, fmt.Errorf("%w, since several ids have that prefix", ErrNotFound)
	}
	return key, value, nil
}

func each[Record any](tx *bolt.Tx, b bucket, visit func(key []byte, record Record) error) error {
	return b.in(tx).ForEach(func(key, text []byte) error {
		var record Record
		if err := b.decode(key, text, &record); err != nil {
			return err
		}
		return visit(key, record)
	})
}

// share stores, once, a long list that many records have, and returns its key.
func share[T any](tx *bolt.Tx, list []T) (digest.Digest, error) {
	if len(list) == 0 {
		return "", nil
	}
	text, err := json.Marshal(list)
	key := digest.Of(text)
	if err != nil || sharedBucket.in(tx).Get([]byte(key)) != nil {
		return key, err
	}
	return key, sharedBucket.in(tx).Put([]byte(key), text)
}

// getCount reads one of the counts in the meta bucket, which is zero until it is first changed.
func getCount(tx *bolt.Tx, key []byte) int {
	count, _ := strconv.Atoi(string(metaBucket.in(tx).Get(key)))
	return count
}

func addCount(tx *bolt.Tx, key []byte, change int) error {
	return metaBucket.put(tx, key, getCount(tx, key)+change)
}
