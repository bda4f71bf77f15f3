package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
)

// maxProblems is more than anyone reads.
const maxProblems = 100

// Census is what a check of the database found.
type Census struct {
	Reports   int      `json:"reports"`
	Decisions int      `json:"decisions"`
	Jobs      int      `json:"jobs"`
	Corpora   int      `json:"corpora"`
	Inputs    int      `json:"inputs"`
	Problems  []string `json:"problems"`
}

// Complain adds a problem, unless err is nil.
func (c *Census) Complain(err error, format string, args ...any) {
	if err != nil && len(c.Problems) < maxProblems {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...)+": "+err.Error())
	}
}

// Check reads every page and record, and sees that they agree with each other.
func (s *Store) Check() (Census, error) {
	c := Census{Problems: []string{}}
	err := s.view(func(tx *bolt.Tx) error {
		// Walking the records first turns a wild pointer into an error; bbolt's own
		// check runs in a goroutine, where that would end the process.
		c.reports(tx)
		c.dossiers(tx)
		c.jobs(tx)
		c.corpora(tx)
		for err := range tx.Check() {
			c.Complain(err, "the database's pages")
		}
		return nil
	})
	return c, err
}

func (c *Census) reports(tx *bolt.Tx) {
	_ = reportsBucket.in(tx).ForEach(func(key, _ []byte) error {
		c.Reports++
		r, err := getReport(tx, key)
		c.Complain(err, "report number %x", key)
		if err == nil {
			c.Complain(casesBucket.get(tx, []byte(r.ID), new(Case)), "the case of report %s", r.ID)
			if !bytes.Equal(reportIDsBucket.in(tx).Get([]byte(r.ID)), key) {
				c.Complain(ErrNotFound, "the id of report %s", r.ID)
			}
			c.Complain(checkListing(tx, key, r), "the status of report %s", r.ID)
		}
		return nil
	})
	_ = reportIDsBucket.in(tx).ForEach(func(id, key []byte) error {
		if reportsBucket.in(tx).Get(key) == nil {
			c.Complain(ErrNotFound, "report %s", id)
		}
		return nil
	})
	_ = sharedBucket.in(tx).ForEach(func(key, text []byte) error {
		if digest.Of(text) != digest.Digest(key) {
			c.Complain(errChanged, "list %s", key)
		}
		return nil
	})
}

func checkListing(tx *bolt.Tx, key []byte, r report.Report) error {
	var release review.Release
	l, err := getListing(tx, key)
	if err := errors.Join(err, releasesBucket.get(tx, sourceKey(r.Source, r.New.Digest), &release)); err != nil {
		return err
	}
	agrees := slices.ContainsFunc(release.Vettings, func(v review.Vetting) bool { return v.Report == l.ID && v.Status == l.Status })
	open, _ := openBucket.in(tx).Cursor().Seek(openKey(l, key))
	if l.ID != r.ID || !agrees || bytes.Equal(open, openKey(l, key)) != (l.Status == review.Open) {
		return errOutOfStep
	}
	return nil
}

func (c *Census) dossiers(tx *bolt.Tx) {
	c.Complain(each(tx, decisionsBucket, func([]byte, review.Decision) error {
		c.Decisions++
		return nil
	}), "the decisions")
	if made := decisionsBucket.in(tx).Sequence(); made != uint64(c.Decisions) {
		c.Complain(ErrNotFound, "some of the %d decisions that were made", made)
	}
	c.Complain(readable[review.Release](tx, releasesBucket), "the releases")
	c.Complain(readable[review.Candidate](tx, candidatesBucket), "the gate")
	c.Complain(errors.Join(readable[Watch](tx, watchesBucket), readable[map[string]string](tx, shippedBucket)), "the watches")
	c.Complain(errors.Join(readable[gate.Migration](tx, migrationsBucket), readable[Contents](tx, contentsBucket)), "the migrations")
	c.Complain(readable[review.Letter](tx, outboxBucket), "the outbox")
	c.Complain(readable[review.Credential](tx, credentialsBucket), "the credentials")
}

func readable[Record any](tx *bolt.Tx, b bucket) error {
	return each(tx, b, func([]byte, Record) error { return nil })
}

func (c *Census) jobs(tx *bolt.Tx) {
	c.Complain(each(tx, jobsBucket, func(_ []byte, j storedJob) error {
		c.Jobs++
		var t queue.Ticket
		if queued := j.Place != nil && laneOf(j.Entry).get(tx, j.Place, &t) == nil && t.ID == j.ID; queued != j.State.Pending() {
			c.Complain(errOutOfStep, "the place of %s job %s", j.State, j.ID.Short())
		}
		if queue.State(sourceJobsBucket.in(tx).Get(sourceKey(j.Source(), j.ID))) != j.State || j.State == queue.Done && j.Report == "" {
			c.Complain(errOutOfStep, "the state of job %s", j.ID.Short())
		}
		return nil
	}), "the jobs")
	counts := map[queue.Priority]int{}
	c.Complain(eachPending(tx, func(j storedJob) { counts[j.Priority]++ }), "the queue")
	for _, priority := range queue.Priorities() {
		if counts[priority] != pending(tx, priority) {
			c.Complain(errOutOfStep, "the count of %s jobs", priority)
		}
	}
}

func (c *Census) corpora(tx *bolt.Tx) {
	c.Complain(eachCorpus(tx, func(source digest.Digest, target string, header corpusHeader, b *bolt.Bucket) error {
		whole, err := readCorpus(header, b)
		c.Corpora, c.Inputs = c.Corpora+1, c.Inputs+len(whole.Entries)
		c.Complain(err, "corpus %s of %s", target, source.Short())
		return nil
	}), "the corpora")
}

// Copy is [Store.Backup] for a database that must not even be migrated.
func Copy(path string, w io.Writer) error {
	return (&Store{path: path}).Backup(w)
}

// Backup writes a copy of the database as it is at one moment.
func (s *Store) Backup(w io.Writer) error {
	return s.view(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(w)
		return err
	})
}
