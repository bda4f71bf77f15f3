package store

import (
	"bytes"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/report"
)

// Cutoffs says from when on each kind of record is kept. Older ones go, unless
// something still stands on them.
type Cutoffs struct {
	Reports, Evidence, Corpora time.Time
}

// Expired counts the records that were removed.
type Expired struct {
	Reports  int `json:"reports"`
	Evidence int `json:"evidence"`
	Corpora  int `json:"corpora"`
}

// Expire removes old records. It spares all that belongs to an open report or a
// pending job, and what the next campaign on each source will start from.
func (s *Store) Expire(cutoffs Cutoffs) (expired Expired, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		all := map[string]evidence{}
		if err := each(tx, evidenceBucket, func(id []byte, e evidence) error {
			e.Files, e.Builds = nil, nil
			all[string(id)] = e
			return nil
		}); err != nil {
			return err
		}
		reports, sources := standing(all)
		for id, e := range all {
			if !reports[id] && e.Filed.Before(cutoffs.Evidence) {
				err, expired.Evidence = errors.Join(err, evidenceBucket.in(tx).Delete([]byte(id))), expired.Evidence+1
			}
		}
		err = errors.Join(err, eachPending(tx, func(j storedJob) {
			if j.Old != nil {
				sources[j.Old.Package.Digest()] = true
			}
		}))
		return errors.Join(err, expired.corpora(tx, cutoffs.Corpora, sources), expired.reports(tx, cutoffs.Reports), expired.shared(tx))
	})
	return expired, err
}

// standing returns the reports whose evidence is kept however old, by id, and
// the sources that those name. They are the lasting ones; the latest in each line of a source,
// and its latest that passed; and the one that accepted the latest's OLD.
func standing(all map[string]evidence) (reports map[string]bool, sources map[digest.Digest]bool) {
	type line struct{ source, name string }
	latest, passed := map[line]evidence{}, map[line]evidence{}
	for _, e := range all {
		l := line{e.Source, e.Line}
		if e.Filed.After(latest[l].Filed) {
			latest[l] = e
		}
		if e.passed() && e.Filed.After(passed[l].Filed) {
			passed[l] = e
		}
	}
	shipped := map[digest.Digest]bool{}
	for _, e := range latest {
		shipped[e.Old] = true
	}
	reports, sources = map[string]bool{}, map[digest.Digest]bool{}
	for id, e := range all {
		l := line{e.Source, e.Line}
		if e.lasting() || e.Filed.Equal(latest[l].Filed) || e.Filed.Equal(passed[l].Filed) || shipped[e.New] {
			reports[id], sources[e.Old], sources[e.New] = true, true, true
		}
	}
	return reports, sources
}

// corpora spares each source's highest accepted release too: no report names one whose corpus was only imported.
func (x *Expired) corpora(tx *bolt.Tx, cutoff time.Time, spared map[digest.Digest]bool) error {
	fresh, highest := map[digest.Digest]bool{}, map[string]corpus.Label{}
	err := eachCorpus(tx, func(release digest.Digest, _ string, header corpusHeader, _ *bolt.Bucket) error {
		fresh[release] = fresh[release] || spared[release] || !header.Stored.Before(cutoff)
		if other, known := highest[header.Source]; header.Accepted && (!known || header.Compare(other) > 0) {
			highest[header.Source] = header.Label
		}
		return nil
	})
	for _, label := range highest {
		fresh[label.Digest] = true
	}
	for release, keep := range fresh {
		if !keep && err == nil {
			err, x.Corpora = corporaBucket.in(tx).DeleteBucket([]byte(release)), x.Corpora+1
		}
	}
	return err
}

// reports removes those that have lost their evidence. Their jobs stay, so that
// the same releases are not vetted again. A suspicious one stays too: when a waiver
// ends, it must be there to be decided.
func (x *Expired) reports(tx *bolt.Tx, cutoff time.Time) error {
	var keys, ids [][]byte
	cursor := reportsBucket.in(tx).Cursor()
	for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
		var r storedReport
		if err := reportsBucket.get(tx, key, &r); err != nil {
			return err
		}
		if !r.Finished.Before(cutoff) {
			break
		}
		if r.Verdict != report.Suspicious && evidenceBucket.in(tx).Get([]byte(r.ID)) == nil {
			keys, ids = append(keys, bytes.Clone(key)), append(ids, []byte(r.ID))
		}
	}
	for i, id := range ids {
		if err := errors.Join(reportsBucket.in(tx).Delete(keys[i]), unlist(tx, keys[i]), reportIDsBucket.in(tx).Delete(id), casesBucket.in(tx).Delete(id)); err != nil {
			return err
		}
	}
	x.Reports = len(ids)
	return nil
}

// shared removes the lists that no record names any more.
func (x *Expired) shared(tx *bolt.Tx) error {
	if x.Reports+x.Evidence == 0 {
		return nil
	}
	named := map[digest.Digest]bool{}
	var unnamed [][]byte
	err := errors.Join(
		each(tx, evidenceBucket, func(_ []byte, e evidence) error {
			named[e.Debs] = true
			return nil
		}),
		each(tx, reportsBucket, func(_ []byte, r environments) error {
			named[r.OldEnvironment], named[r.NewEnvironment] = true, true
			return nil
		}),
		sharedBucket.in(tx).ForEach(func(key, _ []byte) error {
			if !named[digest.Digest(key)] {
				unnamed = append(unnamed, bytes.Clone(key))
			}
			return nil
		}),
	)
	for _, key := range unnamed {
		if err == nil {
			err = sharedBucket.in(tx).Delete(key)
		}
	}
	return err
}
