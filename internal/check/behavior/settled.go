package behavior

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	"lilygate/internal/model/budget"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
)

// leastPart is the part of its share that a target is fuzzed for in any case.
const leastPart = 5

// holdsValue matches a line that defines a macro, or has a number, a character or a string.
var holdsValue = regexp.MustCompile(`^\s*#\s*(define|undef|if|el)|^[^#]*(\b\d|["'])`)

// mayEndEarly reports whether running some lines would be running all of the change. A duration that someone
// named is kept to, and so is one that was drawn at random, which no uploader is to be able to shorten.
func (k *Task) mayEndEarly(ctx context.Context, code []change.Line) bool {
	policy, facts := k.Job.Budget, budget.FactsOf(k.Change, "")
	if policy == nil || policy.Surprise || !k.Plan.Aims || k.Old == nil || len(code) == 0 || facts.BinaryFiles+facts.BuildFiles > 0 {
		return false
	}
	record, err := k.New.Subject().Genuine.Record.Open()
	if err != nil {
		return false
	}
	compiled := record.Compiled()
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(k.Change.Ranges)), func(file string) bool { return !compiled[file] })
	lines := k.Change.LinesOf(files, maxAimedLines)
	texts, err := k.Excerpt(ctx, lines)
	return err == nil && len(lines) < maxAimedLines && !changesValues(texts, code, k.Read.Lines)
}

// changesValues reports whether a table or a macro has changed. That acts through lines which have not.
func changesValues(texts map[change.Line]string, code []change.Line, read []ledger.Lines) bool {
	texts = maps.Clone(texts)
	for _, line := range code {
		delete(texts, line)
	}
	for _, lines := range read {
		for n := lines.First; n <= lines.Last && lines.Status == ledger.Inert; n++ {
			delete(texts, change.Line{File: lines.File, Number: n})
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(texts)), holdsValue.MatchString)
}

// isSettled reports whether every changed line has run, and no dangerous call is held back.
func (c *coverage) isSettled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.first) >= len(c.Code) && len(c.aim.Locked()) == 0
}

// settling says when a target has been fuzzed enough.
type settling struct {
	share time.Duration
	// since is when the change was last seen to be unsettled.
	since time.Duration
}

// isOver waits for as long again as it took to settle the change.
func (s *settling) isOver(elapsed time.Duration, settled bool) bool {
	if !settled {
		s.since = elapsed
	}
	return settled && elapsed < s.share && elapsed >= max(s.share/leastPart, 2*s.since)
}
