package store

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
)

func candidateKey(c review.Candidate) []byte {
	key := sourceKey(c.Source, digest.Digest(c.Incoming+" "+c.Shipped))
	if c.Awaits == review.WholePoll {
		return append(key, " "+c.Awaits...)
	}
	return key
}

func candidatesOf(tx *bolt.Tx, source string, release digest.Digest) ([]review.Candidate, error) {
	candidates, err := allOf[review.Candidate](tx, candidatesBucket, source)
	return slices.DeleteFunc(candidates, func(c review.Candidate) bool { return c.Release != release }), err
}

// isBacklog reports whether a job is of a release that is at the gate only as part of a backlog.
func isBacklog(tx *bolt.Tx, p job.Pair) bool {
	candidates, _ := candidatesOf(tx, p.New.Package.Name, p.New.Package.Digest()) // Then it is held.
	isNews := func(c review.Candidate) bool { return !c.Backlog || c.LateBinaries && p.Built != "" }
	return len(candidates) > 0 && !slices.ContainsFunc(candidates, isNews)
}

// Backlog returns the releases that are at the gate as part of one.
func (s *Store) Backlog() (map[digest.Digest]bool, error) {
	releases := map[digest.Digest]bool{}
	return releases, s.view(func(tx *bolt.Tx) error {
		return each(tx, candidatesBucket, func(_ []byte, c review.Candidate) error {
			if c.Backlog {
				releases[c.Release] = true
			}
			return nil
		})
	})
}

// Nominate puts releases before the gate, each in the place of the one of its
// source that took the same route. Of the others, those go that gone picks. If
// that is nil the list is only a part, and displaces no higher version. One that
// is there already keeps its place in time.
func (s *Store) Nominate(candidates []review.Candidate, gone func(review.Candidate) bool, now time.Time) error {
	return s.update(func(tx *bolt.Tx) error {
		listed := make(map[string]digest.Digest, len(candidates))
		for _, c := range candidates {
			listed[string(candidateKey(c))] = c.Release
			if err := nominate(tx, c, gone != nil, now); err != nil {
				return err
			}
		}
		var leaving []review.Candidate
		err := each(tx, candidatesBucket, func(key []byte, c review.Candidate) error {
			whole := c
			whole.Awaits = ""
			replaced := c.Awaits == review.WholePoll && listed[string(candidateKey(whole))] == c.Release
			if _, stays := listed[string(key)]; replaced || !stays && gone != nil && gone(c) {
				leaving = append(leaving, c)
			}
			return nil
		})
		for _, c := range leaving {
			err = errors.Join(err, withdraw(tx, c, now))
		}
		return err
	})
}

func nominate(tx *bolt.Tx, c review.Candidate, whole bool, now time.Time) error {
	var was review.Candidate
	if err := candidatesBucket.get(tx, candidateKey(c), &was); err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if !whole && source.Compare(c.Version, was.Version) < 0 {
		return nil
	}
	if c.Awaits == review.Excuses && jobsBucket.in(tx).Get([]byte(c.Job)) != nil {
		c.Awaits = ""
	}
	// What was first seen of it stands, on this route or another: only a first look finds a backlog.
	known, err := candidatesOf(tx, c.Source, c.Release)
	if err != nil {
		return err
	}
	if len(known) > 0 {
		c.Backlog = !slices.ContainsFunc(known, func(other review.Candidate) bool { return !other.Backlog })
	}
	c.LateBinaries = c.Backlog && was.Release == c.Release && (was.LateBinaries || was.Screen != c.Screen)
	c.Since, c.Escaped = now.UTC(), was.Escaped && was.Release == c.Release
	// Users that come and go do not prolong its wait.
	if was.Release == c.Release && was.Old == c.Old && was.Exempt == c.Exempt {
		c.Since, c.SecondsWaited, c.Alerted = was.Since, was.SecondsWaited, was.Alerted
	}
	if reflect.DeepEqual(was, c) {
		return nil
	}
	return errors.Join(leave(tx, was, now), candidatesBucket.put(tx, candidateKey(c), c), settle(tx, c.Source, now))
}

// queued tells the candidates that a job is for that it has reached the queue.
func queued(tx *bolt.Tx, e queue.Entry) error {
	candidates, err := allOf[review.Candidate](tx, candidatesBucket, e.Source())
	for _, c := range candidates {
		if c.Awaits == review.Excuses && c.Job == e.ID {
			c.Awaits = ""
			err = errors.Join(err, candidatesBucket.put(tx, candidateKey(c), c))
		}
	}
	return err
}

func withdraw(tx *bolt.Tx, c review.Candidate, now time.Time) error {
	return errors.Join(candidatesBucket.in(tx).Delete(candidateKey(c)), leave(tx, c, now), settle(tx, c.Source, now))
}

func leave(tx *bolt.Tx, c review.Candidate, now time.Time) error {
	return amend(tx, releasesBucket, sourceKey(c.Source, c.Release), func(r *review.Release) { r.Left = now.UTC() })
}

// EachAtGate visits the dossier of each source that has a candidate, in order of
// name, as they all stand at one moment.
func (s *Store) EachAtGate(visit func(*review.Dossier)) error {
	return s.view(func(tx *bolt.Tx) error {
		var last []byte
		return candidatesBucket.in(tx).ForEach(func(key, _ []byte) error {
			name, _, _ := bytes.Cut(key, []byte("/"))
			if bytes.Equal(name, last) {
				return nil
			}
			last = name
			d, err := getDossier(tx, string(name))
			if err == nil {
				visit(d)
			}
			return err
		})
	})
}

// Charge adds to the wait of each candidate that has a job in the queue, or a cancelled one.
func (s *Store) Charge(charge func(review.Candidate, []queue.Entry) time.Duration) error {
	var (
		waiting []review.Candidate
		charges []time.Duration
	)
	err := s.view(func(tx *bolt.Tx) error {
		return each(tx, candidatesBucket, func(_ []byte, c review.Candidate) error {
			if jobs := unsettledJobs(tx, c); len(jobs) > 0 {
				if due := charge(c, jobs); due > 0 {
					waiting, charges = append(waiting, c), append(charges, due)
				}
			}
			return nil
		})
	})
	if err != nil || len(waiting) == 0 {
		return err
	}
	return s.update(func(tx *bolt.Tx) (err error) {
		for i, c := range waiting {
			err = errors.Join(err, amend(tx, candidatesBucket, candidateKey(c), func(stored *review.Candidate) {
				if stored.Job == c.Job {
					stored.SecondsWaited += charges[i].Seconds()
				}
			}))
		}
		return err
	})
}

func unsettledJobs(tx *bolt.Tx, c review.Candidate) (jobs []queue.Entry) {
	for _, id := range c.Jobs() {
		if state := queue.State(sourceJobsBucket.in(tx).Get(sourceKey(c.Source, id))); !state.Pending() && state != queue.Cancelled {
			continue
		}
		if j, err := getJob(tx, id); err == nil {
			jobs = append(jobs, j.Entry)
		}
	}
	return jobs
}

// Alarm is a notice about a candidate: that it is overdue, or has escaped.
type Alarm struct {
	Candidate review.Candidate
	Notice    review.Notice
}

// Alert posts the notices that were not posted before, and returns them.
func (s *Store) Alert(alarms []Alarm) (posted []review.Notice, err error) {
	if len(alarms) == 0 {
		return nil, nil
	}
	err = s.update(func(tx *bolt.Tx) error {
		for _, alarm := range alarms {
			var stored review.Candidate
			key, told := candidateKey(alarm.Candidate), &stored.Alerted
			if alarm.Notice.Event == review.Escaped {
				told = &stored.Escaped
			}
			if candidatesBucket.get(tx, key, &stored) != nil || stored.Job != alarm.Candidate.Job || *told {
				continue
			}
			*told, posted = true, append(posted, alarm.Notice)
			if err := errors.Join(candidatesBucket.put(tx, key, stored), post(tx, alarm.Notice)); err != nil {
				return err
			}
		}
		return nil
	})
	return posted, err
}

// EachRelease visits every release that has been vetted.
func (s *Store) EachRelease(visit func(source string, release review.Release)) error {
	return s.view(func(tx *bolt.Tx) error {
		return each(tx, releasesBucket, func(key []byte, release review.Release) error {
			name, _, _ := bytes.Cut(key, []byte("/"))
			visit(string(name), release)
			return nil
		})
	})
}
