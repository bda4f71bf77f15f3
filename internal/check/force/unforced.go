package force

import (
	"slices"

	"lilygate/internal/check/oracle"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/probe"
)

// maxReconsidered is how many acts are looked into again, and maxUnforced how many conditions before each.
const maxReconsidered, maxUnforced = 24, 6

// reconsider is for a grave act that no forced condition has made a finding. The run may have passed its secret without
// being forced: a comparison that crashes gives zero, which says that the texts are equal.
func (s *search) reconsider(c suspect) (filed bool, _ error) {
	if s.reconsidered == maxReconsidered || !slices.ContainsFunc(c.gains, oracle.IsGrave) {
		return false, nil
	}
	s.reconsidered++
	for _, block := range s.unforced(c) {
		pinned, err := s.pin(c, block)
		if err != nil {
			return false, err
		}
		if pinned == nil {
			continue
		}
		waits, err := s.explain(*pinned)
		if err != nil {
			return false, err
		}
		w := waits[0]
		if !w.kind.IsSecret() {
			continue
		}
		finding, known, err := s.try(*pinned, w)
		if finding == nil || known != (knowledge{}) || err != nil {
			return false, err
		}
		s.told[s.Blocks[block].Line] = true
		s.file(*finding)
		return true, nil
	}
	return false, nil
}

// unforced returns the changed branches that have run in the function of a suspect's last turn, the nearest to that first.
func (s *search) unforced(c suspect) (blocks []int) {
	last := s.Blocks[c.last().Block]
	for n, block := range s.Blocks {
		isForced := slices.ContainsFunc(c.Turns, func(t probe.Turn) bool { return t.Block == n })
		if block.Function == last.Function && block.Exit == objfile.Branch && s.reached[n] && !isForced && s.isChangedChoice(block) && !s.told[block.Line] {
			blocks = append(blocks, n)
		}
	}
	distance := func(n int) int {
		return max(s.Blocks[n].Line.Number-last.Line.Number, last.Line.Number-s.Blocks[n].Line.Number)
	}
	slices.SortStableFunc(blocks, func(a, b int) int { return distance(a) - distance(b) })
	return blocks[:min(len(blocks), maxUnforced)]
}

// pin forces a branch both ways. If the act comes on just one of them, it returns that run.
func (s *search) pin(c suspect, block int) (pinned *suspect, _ error) {
	for to := range 2 {
		turn, attempt := probe.Turn{Block: block, To: to}, c.Attempt
		attempt.Turns = append(slices.Clone(c.Turns), turn)
		p, err := s.run(attempt, c.from)
		switch {
		case err != nil:
			return nil, err
		case !slices.Equal(gainsOf(p, c.from), c.gains):
		case pinned != nil:
			return nil, nil
		default:
			pinned = &suspect{route: p, gains: c.gains, turns: []probe.Turn{turn}, isPinned: true}
		}
	}
	return pinned, nil
}
