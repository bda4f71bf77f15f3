package store

import (
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
)

// evidence is the claim of one report on the blob store. It goes when the
// retention limit is reached, and the report stays.
type evidence struct {
	Source string `json:"source"`
	// Line tells apart the histories of one source: in each suite, on each branch, through its users, and by hand.
	Line  string    `json:"line,omitempty"`
	Filed time.Time `json:"filed"`
	// Old and New are the digests of the two sources.
	Old     digest.Digest   `json:"old,omitempty"`
	New     digest.Digest   `json:"new"`
	Verdict report.Verdict  `json:"verdict"`
	Status  review.Status   `json:"status"`
	Files   []digest.Digest `json:"files,omitempty"`
	// Debs names a list of digests in the shared bucket.
	Debs digest.Digest `json:"debs,omitempty"`
	// Builds names the cached layers to discard if the release is rejected.
	Builds []string `json:"builds,omitempty"`
}

func putEvidence(tx *bolt.Tx, o Outcome) (err error) {
	r := o.Report
	e := evidence{Source: r.Source, Line: o.line(), Filed: r.Finished, New: r.New.Digest, Verdict: r.Verdict, Files: o.Files, Builds: o.Builds}
	if r.Old != nil {
		e.Old = r.Old.Digest
	}
	if e.Debs, err = share(tx, o.Debs); err != nil {
		return err
	}
	return evidenceBucket.put(tx, []byte(r.ID), e)
}

func (o Outcome) line() string {
	switch commit := o.Case.New.Package.Commit; {
	case !o.Queued:
		return "manual"
	case commit != nil:
		return "branch " + commit.Branch
	case o.Case.Built != "":
		return "screen " + o.Report.New.Suite
	case o.Report.Through != nil:
		return "library"
	default:
		return "suite " + o.Report.New.Suite
	}
}

func restate(tx *bolt.Tx, id string, status review.Status) error {
	return amend(tx, evidenceBucket, []byte(id), func(e *evidence) { e.Status = status })
}

// lasting reports whether the evidence is kept however old: a person has still
// to look at it, or has found a backdoor in it.
func (e evidence) lasting() bool {
	return e.Status == review.Open || e.Status == review.Rejected || e.Status == review.Manual && !e.Verdict.Passed()
}

func (e evidence) passed() bool {
	return e.Status == review.Accepted || e.Verdict.Passed() && e.Status != review.Rejected
}
