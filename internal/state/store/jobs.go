package store

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
)

// storedJob is an entry with its key in the queue, which it has while pending.
type storedJob struct {
	queue.Entry
	Place []byte `json:"place,omitempty"`
}

func sourceKey(name string, id digest.Digest) []byte {
	return []byte(name + "/" + string(id))
}

func getJob(tx *bolt.Tx, id digest.Digest) (j storedJob, err error) {
	err = jobsBucket.get(tx, []byte(id), &j)
	return j, err
}

// putJob replaces was, which is zero for a new job, and keeps the indexes in step.
func putJob(tx *bolt.Tx, was storedJob, e queue.Entry) error {
	if e.State != queue.Running {
		e.Loan = nil
	}
	j := storedJob{Entry: e, Place: was.Place}
	if j.Place != nil && (!e.State.Pending() || e.Priority != was.Priority || !e.Turn().Equal(was.Turn())) {
		if err := errors.Join(laneOf(e).in(tx).Delete(j.Place), addPending(tx, was.Priority, -1)); err != nil {
			return err
		}
		j.Place = nil
	}
	if e.State.Pending() {
		if j.Place == nil {
			place, err := newPlace(tx, e)
			if err := errors.Join(err, addPending(tx, e.Priority, 1)); err != nil {
				return err
			}
			j.Place = place
		}
		if err := laneOf(e).put(tx, j.Place, e.Ticket()); err != nil {
			return err
		}
	}
	return errors.Join(
		sourceJobsBucket.in(tx).Put(sourceKey(e.Source(), e.ID), []byte(e.State)),
		jobsBucket.put(tx, []byte(e.ID), j),
	)
}

func updateJob(tx *bolt.Tx, id digest.Digest, change func(*queue.Entry) error) (queue.Entry, error) {
	was, err := getJob(tx, id)
	if err != nil {
		return queue.Entry{}, err
	}
	e := was.Entry
	if err := change(&e); err != nil {
		return queue.Entry{}, err
	}
	return e, putJob(tx, was, e)
}

// UpdateJob changes a job, unless change fails, and returns it as it then is.
func (s *Store) UpdateJob(id digest.Digest, change func(*queue.Entry) error) (e queue.Entry, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		e, err = updateJob(tx, id, change)
		return err
	})
	return e, err
}

// UpdateJobs changes those of some jobs for which change reports true, in one transaction, and returns them.
func (s *Store) UpdateJobs(entries []queue.Entry, change func(*queue.Entry) bool) (changed []queue.Entry, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		for _, e := range entries {
			was, err := getJob(tx, e.ID)
			if e = was.Entry; err == nil && change(&e) {
				changed, err = append(changed, e), putJob(tx, was, e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return changed, nil
}

// CurrentJobs returns the jobs of some sources that are pending, or that a candidate names.
func (s *Store) CurrentJobs(wanted func(source string) bool) (found []queue.Entry, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		seen := map[digest.Digest]bool{}
		take := func(j storedJob) {
			if wanted(j.Source()) && !seen[j.ID] {
				found, seen[j.ID] = append(found, j.Entry), true
			}
		}
		return errors.Join(eachPending(tx, take), each(tx, candidatesBucket, func(_ []byte, c review.Candidate) error {
			for _, id := range c.Jobs() {
				if j, err := getJob(tx, id); err == nil {
					take(j)
				} else if !errors.Is(err, ErrNotFound) {
					return err
				}
			}
			return nil
		}))
	})
	return found, err
}

// Restart makes a job due now, as asked by a person, unless it is running.
func (s *Store) Restart(id digest.Digest, by string, now time.Time) (e queue.Entry, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		e, err = restartJob(tx, id, by, now)
		return err
	})
	return e, err
}

func restartJob(tx *bolt.Tx, id digest.Digest, by string, now time.Time) (queue.Entry, error) {
	return updateJob(tx, id, func(e *queue.Entry) error {
		if e.State == queue.Running {
			return review.Conflict.Refuse("%s is being vetted now; wait for that, or cancel it first", e.New.Package)
		}
		e.Restart(by, now.UTC())
		return nil
	})
}

// Admission is what came of offering jobs to the queue.
type Admission struct {
	// Added are the jobs that are pending and were not, and Known the others, as they stand.
	Added, Known []queue.Entry
	// Displaced are the jobs that the added ones have superseded.
	Displaced []queue.Entry
}

// Enqueue offers jobs to the queue, in one transaction.
func (s *Store) Enqueue(found []queue.Entry, policy queue.Policy) (Admission, error) {
	var a Admission
	err := s.update(func(tx *bolt.Tx) error {
		for _, e := range found {
			if err := a.admit(tx, e, policy); err != nil {
				return err
			}
		}
		return nil
	})
	return a, err
}

func (a *Admission) admit(tx *bolt.Tx, e queue.Entry, policy queue.Policy) error {
	was, err := getJob(tx, e.ID)
	if err == nil {
		e = queue.Merge(was.Entry, e)
	} else if !errors.Is(err, ErrNotFound) {
		return err
	}
	if !was.State.Pending() && e.State.Pending() {
		if err := weigh(tx, &e); err != nil {
			return err
		}
	}
	if !reflect.DeepEqual(e, was.Entry) {
		if err := putJob(tx, was, e); err != nil {
			return err
		}
	}
	if was.State.Pending() || !e.State.Pending() {
		a.Known = append(a.Known, e)
		return nil
	}
	a.Added = append(a.Added, e)
	others, err := jobsOf(tx, e.Source(), queue.State.Pending)
	for _, other := range others {
		changed := other.Entry
		switch {
		case policy.Displaces(e, other.Entry):
			changed.State = queue.Superseded
			a.Displaced = append(a.Displaced, changed)
		case e.Overtakes(other.Entry):
			changed.Priority = queue.Backlog
		default:
			continue
		}
		err = errors.Join(err, putJob(tx, other, changed))
	}
	return errors.Join(err, queued(tx, e))
}

// weigh adds to a campaign's risk what the screen of its release has shown.
func weigh(tx *bolt.Tx, e *queue.Entry) error {
	var release review.Release
	err := optional(releasesBucket.get(tx, sourceKey(e.Source(), e.New.Package.Digest()), &release))
	if v, found := release.Latest(func(v review.Vetting) bool { return v.Screen && !v.Outage }); found && !e.IsScreen() {
		e.Risk.Unsettled, e.Risk.Exposed, e.Risk.Unchanged = !v.Verdict.Passed(), v.Exposed, v.Verdict == report.Unchanged
	}
	return err
}

// reweigh follows a screen of a source.
func reweigh(tx *bolt.Tx, source string) error {
	waiting, err := jobsOf(tx, source, func(s queue.State) bool { return s == queue.Waiting })
	for _, j := range waiting {
		e := j.Entry
		err = errors.Join(err, weigh(tx, &e), putJob(tx, j, e))
	}
	return err
}

// jobsOf returns those jobs of a source whose state is wanted.
func jobsOf(tx *bolt.Tx, source string, wanted func(queue.State) bool) ([]storedJob, error) {
	var jobs []storedJob
	prefix, cursor := sourceKey(source, ""), sourceJobsBucket.in(tx).Cursor()
	for key, state := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, state = cursor.Next() {
		if wanted(queue.State(state)) {
			j, err := getJob(tx, digest.Digest(key[len(prefix):]))
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

// JobsOf returns every job of a source, pending or settled.
func (s *Store) JobsOf(source string) (all []queue.Entry, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		jobs, err := jobsOf(tx, source, func(queue.State) bool { return true })
		for _, j := range jobs {
			all = append(all, j.Entry)
		}
		return err
	})
	return all, err
}

// minPrefix keeps a source's name, such as "dd", from passing for an id.
const minPrefix = 6

// FindJobs returns the jobs of the source called name; or else the job whose id,
// or whose report's id, starts with name.
func (s *Store) FindJobs(name string) (found []queue.Entry, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		jobs, err := jobsOf(tx, name, func(queue.State) bool { return true })
		for _, j := range jobs {
			found = append(found, j.Entry)
		}
		if err != nil || len(found) > 0 || len(name) < minPrefix {
			return err
		}
		id, _, err := jobsBucket.only(tx, name)
		if errors.Is(err, ErrNotFound) {
			id, err = jobOfReport(tx, name)
		}
		if err != nil {
			return err
		}
		j, err := getJob(tx, digest.Digest(id))
		found = append(found, j.Entry)
		return err
	})
	if errors.Is(err, ErrNotFound) || err == nil && len(found) == 0 {
		return nil, fmt.Errorf("job %.80q: %w; lilygate queue shows the ids", name, ErrNotFound)
	}
	return found, err
}

func jobOfReport(tx *bolt.Tx, prefix string) ([]byte, error) {
	id, _, err := casesBucket.only(tx, prefix)
	if err != nil {
		return nil, err
	}
	var c Case
	err = casesBucket.get(tx, id, &c)
	return []byte(c.ID()), err
}
