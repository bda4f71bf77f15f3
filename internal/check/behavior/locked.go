package behavior

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check/solve"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

// maxLocked is how many locked branches a report shows.
const maxLocked = 8

// opensFile picks the calls that most code has an innocent use for.
func opensFile(l solve.Locked) bool {
	return strings.Contains(l.Call, "open") && l.Call != "popen"
}

// branches holds the dangerous calls that some target's inputs were held back from,
// and the lines of those that some target's made.
type branches struct {
	locked []solve.Locked
	made   []change.Line
}

func (b *branches) add(c *coverage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	locked := c.aim.Locked()
	// One line may hold a call that is made, and a second that the first one guards.
	made := slices.DeleteFunc(c.aim.Made(), func(line change.Line) bool {
		return slices.ContainsFunc(locked, func(l solve.Locked) bool { return l.At == line })
	})
	b.locked, b.made = append(b.locked, locked...), append(b.made, made...)
}

// notes tells of the changed branches that no target opened, those that guard the opening of a file last.
func (b *branches) notes() []report.Note {
	locked := slices.DeleteFunc(slices.Clone(b.locked), func(l solve.Locked) bool { return slices.Contains(b.made, l.At) })
	locked = append(slices.DeleteFunc(slices.Clone(locked), opensFile), locked...)
	var notes []report.Note
	for _, l := range locked {
		guard := report.Location{File: l.Guard.File, Line: l.Guard.Number, Zone: report.Trigger, Text: l.Condition}
		if len(notes) < maxLocked && !slices.ContainsFunc(notes, func(n report.Note) bool { return n.Locations[0] == guard }) {
			notes = append(notes, report.Note{
				Kind: report.Locked, Locations: []report.Location{guard, {File: l.At.File, Line: l.At.Number, Zone: report.Impact}},
				Text: fmt.Sprintf("No input got past %s:%d, which guards a call of %s at %s:%d: %s", l.Guard.File, l.Guard.Number, l.Call, l.At.File, l.At.Number, l.Condition),
			})
		}
	}
	return notes
}

// overtime is how much longer a target may be fuzzed while such a branch holds.
// A duration that someone named is kept to, and so is a watch's longest budget.
func (t *target) overtime(k *Task) time.Duration {
	if k.Job.Budget == nil || !k.Plan.Aims {
		return 0
	}
	room := float64(k.Job.Budget.Durations[k.Job.Budget.Most])/float64(k.Job.Duration) - 1
	return time.Duration(float64(t.share) * min(max(room, 0), 0.5))
}

func (c *coverage) deservesOvertime() bool {
	return len(c.locked()) > 0
}
