// Package gatefiles owns the step from a decision to the archive: it records what
// people decide, and keeps the gate's files in step with the database. The
// daemon, its pages, and a command that finds no daemon all go through it.
package gatefiles

import (
	"fmt"
	"slices"
	"time"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
)

// Desk is a state directory, under a configuration.
type Desk struct {
	*statedir.State
	Config *config.Config
}

// Decide records a decision. When it returns, the gate's files show it. With an
// error, the receipt is empty unless the decision was recorded all the same.
func (d Desk) Decide(who review.Person, request review.Request) (gate.Receipt, error) {
	decision, err := d.Store.Decide(who, request, time.Now())
	if err != nil {
		return gate.Receipt{}, err
	}
	receipt := gate.Receipt{Decision: decision, Gate: []gate.Ruling{}}
	var dossier *review.Dossier
	rulings, err := d.publish(func(visited *review.Dossier, _ time.Time) {
		if visited.Source == decision.Source {
			dossier = visited
		}
	})
	for _, r := range rulings {
		if r.Release == decision.Release {
			receipt.Gate = slices.Insert(receipt.Gate, 0, r)
		} else if r.Source == decision.Source && (r.Held || dossier.Replaces(r.Candidate, decision.Release)) {
			receipt.Gate = append(receipt.Gate, r)
		}
	}
	if err != nil {
		return receipt, fmt.Errorf("the decision is recorded, but has not reached the archive: %w", err)
	}
	return receipt, nil
}

// Ask rules on one version of a source or, with no source, on everything at the gate.
func (d Desk) Ask(source, version string) ([]gate.Ruling, error) {
	if source == "" {
		return d.rule(func(*review.Dossier, time.Time) {})
	}
	dossier, err := d.Store.Dossier(source)
	if err != nil {
		return nil, err
	}
	return gate.Ask(dossier, version, d.policy, time.Now()), nil
}

func (d Desk) rule(visit func(*review.Dossier, time.Time)) ([]gate.Ruling, error) {
	rulings, now := []gate.Ruling{}, time.Now()
	err := d.Store.EachAtGate(func(dossier *review.Dossier) {
		rulings = append(rulings, d.Judge(dossier, now)...)
		visit(dossier, now)
	})
	return rulings, err
}

// Judge rules on those of a source's candidates that are still watched.
func (d Desk) Judge(dossier *review.Dossier, now time.Time) []gate.Ruling {
	return gate.Judge(dossier, d.policy, now)
}

// watchOf returns the first watch that covers a candidate on its route. If there is
// none, as for a release that has left, it returns the strictest of its source's.
func (d Desk) watchOf(c review.Candidate) (found *config.Watch) {
	for i, watch := range d.Config.Watches {
		switch {
		case watch.Incoming == "" || !watch.Matches(c.Watched()):
		case watch.Incoming == c.Incoming && watch.Shipped == c.Shipped:
			return &d.Config.Watches[i]
		case found == nil || found.Advisory:
			found = &d.Config.Watches[i]
		}
	}
	return found
}

func (d Desk) policy(c review.Candidate) gate.Policy {
	watch := d.watchOf(c)
	if watch == nil {
		return gate.Policy{Unwatched: true}
	}
	files := d.Config.Gate.FilesOf(*watch)
	return gate.Policy{
		Advisory: watch.Advisory, MaxWait: d.Config.Gate.MaxWait, ScreenOnly: watch.ScreenOnly, MustRun: watch.MinRanShare > 0,
		Hints: files.BritneyHints, Filter: files.RepreproFilter,
	}
}
