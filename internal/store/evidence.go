package store

import (
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/report"
)

// evidence is the claim of one report on the blob store. It goes when the
// retention limit is reached, and the report stays.
type evidence struct {
	Source string    `json:"source"`
	Filed  time.Time `json:"filed"`
	// Old and New are the digests of the two sources.
	Old     digest.Digest  `json:"old,omitempty"`
	New     digest.Digest  `json:"new"`
	Verdict report.Verdict `json:"verdict"`
	// Open says that the report still waits for a person.
	Open  bool            `json:"open,omitempty"`
	Files []digest.Digest `json:"files,omitempty"`
	// Debs names a list of digests in the shared bucket.
	Debs digest.Digest `json:"debs,omitempty"`
}

func putEvidence(tx *bolt.Tx, o Outcome) (err error) {
	r := o.Report
	if r.Verdict == report.Unsupported {
		return nil // Nothing ran, so there is nothing to look at.
	}
	e := evidence{Source: r.Source, Filed: r.Finished, New: r.New.Digest, Verdict: r.Verdict, Open: !r.Verdict.Passed(), Files: o.Files}
	if r.Old != nil {
		e.Old = r.Old.Digest
	}
	if e.Debs, err = share(tx, o.Debs); err != nil {
		return err
	}
	return evidenceBucket.put(tx, []byte(r.ID), e)
}

// closeInconclusive closes a report that a later try has answered. A suspicious
// one stays open, whatever a later try finds.
func closeInconclusive(tx *bolt.Tx, id string) error {
	var e evidence
	err := evidenceBucket.get(tx, []byte(id), &e)
	if errors.Is(err, ErrNotFound) || err == nil && e.Verdict != report.Inconclusive {
		return nil
	} else if err != nil {
		return err
	}
	e.Open = false
	return evidenceBucket.put(tx, []byte(id), e)
}
