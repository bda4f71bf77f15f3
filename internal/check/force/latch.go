package force

import (
	"slices"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/report"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/probe"
)

// maxLatched is how many acts behind a flag are looked into, and maxSetters how many conditions that set each.
const maxLatched, maxSetters = 8, 8

// latched is a grave act that waits for a static variable, which another function may set when it sees a secret.
type latched struct {
	on *search
	suspect
	wait
	variable place
}

func (s *search) keepLatched(c suspect, waits []wait) {
	for _, w := range waits {
		variable := place{s.placeOf(c.turns[w.guards[0]].Block).binary, w.static}
		isKept := slices.ContainsFunc(s.latched, func(l latched) bool { return l.variable == variable })
		if w.static != 0 && !isKept && len(s.latched) < maxLatched && slices.ContainsFunc(c.gains, oracle.IsGrave) {
			s.latched = append(s.latched, latched{on: s, suspect: c, wait: w, variable: variable})
		}
	}
}

// sets reports whether a condition stores its outcome in a variable, or leads straight to a store.
func (s *search) sets(turn probe.Turn, variable place) bool {
	const farthest = 3
	block := s.Blocks[turn.Block]
	if s.placeOf(turn.Block).binary != variable.binary {
		return false
	}
	stores := block.Exit == objfile.Select && slices.Contains(block.Stores, variable.address)
	for i, n := 0, block.Next[min(turn.To, len(block.Next)-1)]; i < farthest && n != objfile.Nowhere && !stores; i++ {
		block, n = s.Blocks[n], objfile.Nowhere
		if stores = slices.Contains(block.Stores, variable.address); len(block.Next) == 1 {
			n = block.Next[0]
		}
	}
	return stores
}

// unlatch judges each such act by what the conditions that set its variable wait for.
func (s *search) unlatch() error {
	for _, l := range s.latched {
		setters := slices.DeleteFunc(slices.Clone(s.turned), func(p *route) bool { return !s.sets(p.last(), l.variable) })
		for _, p := range setters[:min(len(setters), maxSetters)] {
			if s.hasEnough() || s.told[s.lineOf(p.last())] {
				continue
			}
			if err := s.weighLatched(l, suspect{route: p, turns: s.changedTurns(p)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) weighLatched(l latched, setter suspect) error {
	waits, err := s.explain(setter)
	// Only the last condition is sure to be needed.
	i := slices.IndexFunc(waits, func(w wait) bool { return slices.Contains(w.guards, len(setter.turns)-1) })
	if err != nil || !waits[i].kind.IsSecret() {
		return err
	}
	secret, line := waits[i], s.lineOf(setter.turns[waits[i].guards[0]])
	s.told[s.lineOf(setter.last())] = true
	finding, err := l.on.confirm(l.suspect, l.wait)
	if finding == nil || err != nil || s.told[l.on.lineOf(l.turns[l.guards[0]])] {
		return err
	}
	finding.Forcing.Waits, finding.Forcing.Value = secret.kind, secret.value
	finding.Locations = slices.Insert(finding.Locations, 1, report.Location{File: line.File, Line: line.Number, Zone: report.Trigger})
	if err := s.Quote(s.ctx, finding); err != nil {
		return err
	}
	known, err := lookUp(s.ctx, s.Builds, secret, finding.Locations)
	isFiled := slices.ContainsFunc(s.Findings, func(f report.Finding) bool {
		return f.Forcing.Condition() == finding.Forcing.Condition() && f.Forced() == finding.Forced()
	})
	if known == (knowledge{}) && err == nil && !isFiled {
		s.Findings = append(s.Findings, *finding)
	}
	return err
}
