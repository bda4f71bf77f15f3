package force

import (
	"slices"

	"lilygate/internal/model/capability"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/probe"
)

// isMasked reports a dangerous call that a run may have made with nothing to show for it, which leaves it for a direct
// call. To a server setuid is no news, and a script may start a shell by itself.
func (s *search) isMasked(p *route, block int) bool {
	if p.from == nil {
		return s.chart.distance[block] == 0 && capability.OfFunction(s.Blocks[block].Call).IsGrave()
	}
	return s.chart.distance[block] == 0 && gainsOf(p, p.from) == nil
}

// unmask is for a function whose caller does the same dangerous thing anyway. It calls that
// function by itself, and forces what was forced in it.
func (s *search) unmask(p *route) error {
	function := s.Blocks[p.last().Block].Function
	isOwn := func(block int) bool { return s.Blocks[block].Function == function }
	if !p.Called || p.Function == function || s.Functions[function].Entry == objfile.Nowhere || !slices.ContainsFunc(p.masked, isOwn) {
		return nil
	}
	attempt := probe.Attempt{Called: true, Function: function, Patience: longSpin}
	before, err := s.run(attempt, nil)
	if err != nil {
		return err
	}
	attempt.Turns = slices.DeleteFunc(slices.Clone(p.Turns), func(t probe.Turn) bool { return !isOwn(t.Block) })
	after, err := s.run(attempt, before)
	if err != nil {
		return err
	}
	return s.judge(after)
}
