package store

import (
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/policy/review"
)

// Settle brings a source's records up to date with the time, which ends waivers.
func (s *Store) Settle(source string, now time.Time) error {
	return s.update(func(tx *bolt.Tx) error { return settle(tx, source, now) })
}

// settle follows every change to a dossier, in the same transaction. It is the
// one place that derives the rest from it: each report's status, the notices
// that are due, and what is trusted.
func settle(tx *bolt.Tx, source string, now time.Time) error {
	d, err := getDossier(tx, source)
	if err != nil {
		return err
	}
	for _, release := range d.Releases {
		if err := errors.Join(settleReports(tx, d, release, now), settleTrust(tx, d, release, now)); err != nil {
			return err
		}
	}
	return nil
}

func settleReports(tx *bolt.Tx, d *review.Dossier, release review.Release, now time.Time) error {
	changed, told := false, len(release.Told)
	for i, v := range release.Vettings {
		status := d.Status(release, v, now)
		if status != v.Status {
			release.Vettings[i].Status, changed = status, true
			if err := errors.Join(relist(tx, v.Report, status), restate(tx, v.Report, status)); err != nil {
				return err
			}
		}
		if status != review.Open {
			continue
		}
		for _, subject := range d.Untold(release, v, now) {
			r, err := findReport(tx, v.Report)
			if err == nil {
				err = post(tx, review.Tell(r, v, subject, now))
			}
			if err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
			release.Told = append(release.Told, subject)
		}
	}
	if !changed && told == len(release.Told) {
		return nil
	}
	return releasesBucket.put(tx, sourceKey(d.Source, release.Digest), release)
}

func settleTrust(tx *bolt.Tx, d *review.Dossier, release review.Release, now time.Time) error {
	key, standing := sourceKey(d.Source, release.Digest), d.Standing(release.Digest)
	if !d.Distrusts(release, now) {
		if standing == review.Accept {
			return errors.Join(distrustedBucket.in(tx).Delete(key), promoteCorpora(tx, release.Digest))
		}
		return distrustedBucket.in(tx).Delete(key)
	}
	if standing == review.Reject {
		if err := dropCorpora(tx, release.Digest); err != nil {
			return err
		}
	}
	if distrustedBucket.in(tx).Get(key) != nil {
		return nil
	}
	// What the daemon compared it with stands in for it, before what a person did.
	var stored Case
	for _, manual := range []bool{false, true} {
		for _, v := range slices.Backward(release.Vettings) {
			if v.Manual == manual && casesBucket.get(tx, []byte(v.Report), &stored) == nil {
				return distrustedBucket.put(tx, key, stored.Old)
			}
		}
	}
	return distrustedBucket.put(tx, key, nil)
}
