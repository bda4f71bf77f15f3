package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
)

// Contents names the release that a shipped suite has of each of a watch's sources.
type Contents map[string]digest.Digest

// Contents returns nil if a watch has not recorded any.
func (s *Store) Contents(watch digest.Digest) (c Contents, err error) {
	err = s.view(func(tx *bolt.Tx) error { return optional(contentsBucket.get(tx, []byte(watch), &c)) })
	return c, err
}

// Migrate records releases that have shipped, each under its ruling. Unless contents is nil, that becomes the watch's
// in the same transaction, and a rebuild leaves the gate in it, so that none is recorded twice. index names what it was read from.
func (s *Store) Migrate(rulings []gate.Ruling, watch, index digest.Digest, contents Contents, now time.Time) error {
	return s.update(func(tx *bolt.Tx) error {
		for _, r := range rulings {
			err := putMigration(tx, r, now)
			if r.Rebuild {
				err = errors.Join(err, withdraw(tx, r.Candidate, now))
			}
			if err != nil {
				return err
			}
		}
		if contents == nil {
			return nil
		}
		return errors.Join(contentsBucket.put(tx, []byte(watch), contents), updateWatch(tx, watch, func(w *Watch) { w.Contents = index }))
	})
}

func putMigration(tx *bolt.Tx, ruling gate.Ruling, now time.Time) error {
	var release review.Release
	if err := optional(releasesBucket.get(tx, sourceKey(ruling.Source, ruling.Release), &release)); err != nil {
		return err
	}
	m := gate.Migrated(ruling, release, now)
	if r, err := findReport(tx, m.Report); err == nil {
		m.Take(r)
	} else if !errors.Is(err, ErrNotFound) {
		return err
	}
	sequence, err := migrationsBucket.nextKey(tx)
	return errors.Join(err,
		migrationsBucket.put(tx, append(timeKey(m.At), sequence...), m),
		addCount(tx, migratedKey(m.Examination), 1),
	)
}

func timeKey(moment time.Time) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(max(0, moment.UnixMicro())))
}

// Migrations sums up those of a period, and lists so many of the latest.
func (s *Store) Migrations(period gate.Period, limit int) (gate.Account, error) {
	account := gate.NewAccount(period)
	err := s.view(func(tx *bolt.Tx) error {
		cursor := migrationsBucket.in(tx).Cursor()
		key, text := cursor.Last()
		if !period.Until.IsZero() && bytes.Compare(key, timeKey(period.Until)) >= 0 {
			cursor.Seek(timeKey(period.Until))
			key, text = cursor.Prev()
		}
		for ; key != nil && bytes.Compare(key, timeKey(period.Since)) >= 0; key, text = cursor.Prev() {
			var m gate.Migration
			if err := migrationsBucket.decode(key, text, &m); err != nil {
				return err
			}
			account.Add(m, limit)
		}
		return nil
	})
	return account, err
}

// Migrated counts all that were ever recorded. The counts are kept, since each scrape of the metrics reads them.
func (s *Store) Migrated() (map[gate.Examination]int, error) {
	counts := map[gate.Examination]int{}
	return counts, s.view(func(tx *bolt.Tx) error {
		for _, e := range gate.Examinations() {
			counts[e] = getCount(tx, migratedKey(e))
		}
		return nil
	})
}

func migratedKey(e gate.Examination) []byte {
	return []byte("migrated/" + e)
}
