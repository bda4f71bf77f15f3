package gatefiles

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/store"
)

// Round is what came of tending the gate.
type Round struct {
	Held int
	// Overdue tells of the candidates whose wait was found to be over.
	Overdue []review.Notice
	// Next is when a ruling changes by itself, or zero.
	Next time.Time
}

// Tend writes the gate's files, and records what time and the configuration have
// done: waits that are over, waivers that have ended, and watches that are gone.
func (d Desk) Tend() (round Round, err error) {
	var (
		stale     []string
		unwatched bool
		overdue   []store.Alarm
	)
	isUnwatched := func(c review.Candidate) bool { return d.policy(c).Unwatched }
	rulings, err := d.publish(func(dossier *review.Dossier, now time.Time) {
		if unwatched = unwatched || slices.ContainsFunc(dossier.Candidates, isUnwatched); dossier.Stale(now) {
			stale = append(stale, dossier.Source)
		}
	})
	for _, r := range rulings {
		if round.Next = gate.Earlier(round.Next, r.Until); r.Held {
			round.Held++
		}
		if r.Ground == gate.Overdue && !r.Alerted && !d.policy(r.Candidate).Advisory {
			overdue = append(overdue, store.Alarm{Candidate: r.Candidate, Notice: review.TellOverdue(r.Candidate, time.Now())})
		}
	}
	for _, source := range stale {
		err = errors.Join(err, d.Store.Settle(source, time.Now()))
	}
	if unwatched {
		err = errors.Join(err, d.Store.Nominate(nil, isUnwatched, time.Now()))
	}
	var alertErr error
	round.Overdue, alertErr = d.Store.Alert(overdue)
	return round, errors.Join(err, alertErr)
}

// publish reads the database and writes the files under one lock, so that of two
// processes the one that read later also writes later.
func (d Desk) publish(visit func(*review.Dossier, time.Time)) ([]gate.Ruling, error) {
	lock, err := os.Open(d.Dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return nil, fmt.Errorf("lock %s: %w", d.Dir, err)
	}
	// The times come first, so that no file claims a poll whose candidates it lacks.
	files, err := d.files()
	if err != nil {
		return nil, err
	}
	// Files made from half of the database would open the gate.
	rulings, err := d.rule(visit)
	if err != nil {
		return nil, err
	}
	for _, r := range rulings {
		policy := d.policy(r.Candidate)
		for _, path := range []string{policy.Hints, policy.Filter} {
			if f := files[path]; f != nil {
				f.Rulings = append(f.Rulings, r)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		err = errors.Join(err, files[path].write())
	}
	return rulings, err
}
