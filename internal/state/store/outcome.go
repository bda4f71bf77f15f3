package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/pair"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
)

// Case is what it takes to run a report's campaign again.
type Case struct {
	job.Pair
	Settings job.Settings `json:"settings"`
	// Recipe names the recipe, as JSON, in the blob store.
	Recipe digest.Digest `json:"recipe,omitempty"`
}

// Outcome is all that one campaign leaves in the database.
type Outcome struct {
	Case   Case
	Report report.Report
	// Old and New are the corpora that the campaign made of each side.
	Old, New corpus.Set
	// Files and Debs name what the report holds in the blob store.
	Files, Debs []digest.Digest
	// Builds names the cached layers that were made from NEW.
	Builds []string
	// Queued says that the campaign ran a job of the daemon's queue. Only such
	// a one settles its job, and bears on which releases are trusted.
	Queued bool
	// Outage says that a fault which is not the release's cut the campaign short, and Again that the job is to go on.
	Outage, Again bool
	// Imported says that no campaign ran, since another installation has signed the verdict.
	Imported bool
	// BreaksUser and Excused are the campaign's.
	BreaksUser, Excused bool
}

// ErrSettled means that a job already has its report.
var ErrSettled = errors.New("the job is settled already")

// File stores outcomes: all that they hold, or none of it. Since a job is settled
// in the same transaction as its report is stored, it gets exactly one.
func (s *Store) File(outcomes ...Outcome) error {
	return s.update(func(tx *bolt.Tx) error {
		for _, o := range outcomes {
			if err := o.file(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o Outcome) file(tx *bolt.Tx) error {
	if err := errors.Join(putReport(tx, o.Report), casesBucket.put(tx, []byte(o.Report.ID), o.Case), putEvidence(tx, o)); err != nil {
		return err
	}
	if o.Queued {
		_, err := updateJob(tx, o.Case.ID(), func(e *queue.Entry) error {
			if e.State == queue.Done {
				return ErrSettled
			}
			e.Report, e.Outage = o.Report.ID, o.Outage
			if !o.Again {
				e.State = queue.Done
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if trusted := o.Case.Trusted(); trusted != nil {
		if err := putCorpora(tx, trusted.Package, o.Old, true); err != nil {
			return err
		}
	}
	if err := errors.Join(addVetting(tx, o), reweigh(tx, o.Report.Source)); err != nil {
		return err
	}
	passed := o.Report.Verdict.Passed() || o.Report.Verdict == report.Unsupported && o.Report.Whole()
	return errors.Join(putCorpora(tx, o.Case.New.Package, o.New, passed), settle(tx, o.Report.Source, time.Now()))
}

// addVetting enters a report in its source's dossier, which must then be settled.
func addVetting(tx *bolt.Tx, o Outcome) error {
	r, v := o.Report, review.Summarize(o.Report, o.Case.ID())
	v.Manual, v.Imported = !o.Queued, o.Imported
	if err := o.blame(tx, &v); err != nil {
		return err
	}
	key, release := sourceKey(r.Source, r.New.Digest), review.Release{Version: r.New.Version, Digest: r.New.Digest}
	if err := releasesBucket.get(tx, key, &release); err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	release.Vettings = append(release.Vettings, v)
	return releasesBucket.put(tx, key, release)
}

// blame says of a campaign that showed nothing whether it holds its release, and why.
func (o Outcome) blame(tx *bolt.Tx, v *review.Vetting) (err error) {
	p, failed := o.Case.Pair, len(o.Report.Failures) > 0
	switch {
	case !o.Queued || v.Verdict != report.Inconclusive && v.Verdict != report.Unsupported:
		return nil
	case o.Outage:
		v.Outage = true
		return nil
	case isBacklog(tx, p):
		return nil
	case v.Verdict == report.Unsupported:
		v.Regression = o.Report.Ledger.HasNewForm()
	case v.Screen: // It says nothing of whether the package builds here.
	case p.Through == nil:
		v.Regression, err = vettable(tx, p)
	case failed: // What a library's user does not reach is not held against the library.
		v.Regression, err = vettable(tx, job.Pair{Old: p.Through, New: *p.Through})
	}
	v.Regression = v.Regression || o.BreaksUser
	v.Failed = !v.Regression && !o.Excused && (failed || v.Verdict == report.Inconclusive && p.Old == nil)
	return err
}

// Vettable reports whether a pair's package is known to build and run here: a
// campaign has come to a verdict on it, or OLD has a corpus.
func (s *Store) Vettable(p job.Pair) (known bool, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		known, err = vettable(tx, p)
		return err
	})
	return known, err
}

func vettable(tx *bolt.Tx, p job.Pair) (bool, error) {
	d, err := getDossier(tx, p.New.Package.Name)
	return d.Vettable() || hasCorpus(tx, p.Old), err
}

func hasCorpus(tx *bolt.Tx, r *job.Release) bool {
	return r != nil && corporaBucket.in(tx).Bucket([]byte(r.Package.Digest())) != nil
}

// Kept returns the dependencies with which a release passed or was accepted, if its report is still there.
func (s *Store) Kept(pkg source.Package) (kept []source.Dependency, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		var release review.Release
		if err := releasesBucket.get(tx, sourceKey(pkg.Name, pkg.Digest()), &release); err != nil {
			return err
		}
		v, found := release.Latest(func(v review.Vetting) bool { return v.Through == "" && !v.Screen && !v.Imported && v.IsTrusted() })
		if !found {
			return nil
		}
		r, err := findReport(tx, v.Report)
		kept = r.New.Environment
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return kept, err
}

// Case returns the case of the report with exactly this id.
func (s *Store) Case(id string) (c Case, err error) {
	err = s.view(func(tx *bolt.Tx) error { return casesBucket.get(tx, []byte(id), &c) })
	return c, err
}

// Distrusted returns the releases that must not serve as OLD.
func (s *Store) Distrusted() (pair.Distrusted, error) {
	distrusted := pair.Distrusted{}
	return distrusted, s.view(func(tx *bolt.Tx) error {
		return distrustedBucket.in(tx).ForEach(func(key, text []byte) error {
			var before *job.Release
			err := json.Unmarshal(text, &before)
			_, source, _ := bytes.Cut(key, []byte("/"))
			distrusted[digest.Digest(source)] = before
			return err
		})
	})
}
