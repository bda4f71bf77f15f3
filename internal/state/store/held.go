package store

import (
	"errors"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
)

// Held is what the database wants of the blob store.
type Held struct {
	// Needed maps each file that must be there to what names it.
	Needed map[digest.Digest]string
	// Wanted holds files that are kept if they are there: the sources of pending
	// jobs, and of releases that stand in for distrusted ones.
	Wanted map[digest.Digest]bool
	// Discarded holds the keys of the layers that were built from rejected releases.
	Discarded map[string]bool
}

// Held returns every file that the database names.
func (s *Store) Held() (Held, error) {
	held := Held{Needed: map[digest.Digest]string{}, Wanted: map[digest.Digest]bool{}, Discarded: map[string]bool{}}
	need := func(files []digest.Digest, by string) {
		for _, file := range files {
			held.Needed[file] = by
		}
	}
	return held, s.view(func(tx *bolt.Tx) error {
		lists := map[digest.Digest]bool{"": true}
		return errors.Join(
			each(tx, evidenceBucket, func(id []byte, e evidence) error {
				need(e.Files, "report "+string(id))
				if e.Status == review.Rejected {
					for _, layer := range e.Builds {
						held.Discarded[layer] = true
					}
				}
				if lists[e.Debs] {
					return nil
				}
				lists[e.Debs] = true
				var debs []digest.Digest
				err := sharedBucket.get(tx, []byte(e.Debs), &debs)
				need(debs, "the environment of report "+string(id))
				return err
			}),
			each(tx, snapshotsBucket, func(_ []byte, snapshot *dists.Snapshot) error {
				need(snapshot.Blobs(), "suite "+snapshot.Suite.Name)
				return nil
			}),
			each(tx, distrustedBucket, func(_ []byte, before *job.Release) error {
				if before != nil {
					held.want(before.Package)
				}
				return nil
			}),
			eachPending(tx, held.wantJob),
		)
	})
}

func (h Held) want(pkg source.Package) {
	for _, file := range pkg.Files {
		h.Wanted[file.SHA256] = true
	}
}

func (h Held) wantJob(j storedJob) {
	if j.Loan != nil {
		h.Wanted[j.Loan.Job] = true
	}
	for _, side := range []*queue.Side{&j.New, j.Old, j.Through} {
		if side != nil {
			h.want(side.Package)
		}
	}
}

func eachPending(tx *bolt.Tx, visit func(storedJob)) (fault error) {
	for t := range tickets(tx, &fault, lanes...) {
		j, err := getJob(tx, t.ID)
		if err != nil {
			return err
		}
		visit(j)
	}
	return fault
}
