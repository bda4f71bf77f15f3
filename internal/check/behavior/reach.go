package behavior

import (
	"context"
	"errors"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
)

// maxProbes and probeTime bound the runs that show what a target reaches.
const (
	maxProbes = 200
	probeTime = 10 * time.Second
)

// reach is what a target's seeds run of the change.
type reach struct {
	lines map[change.Line]bool
	// code counts the changed lines of code, and perils the dangerous calls whose guard is among the lines.
	code, perils int
}

func reachOf(ctx context.Context, k *Task, definition recipe.Target) (_ reach, err error) {
	t := &target{Target: definition, inherited: k.Job.Inherited[definition.Name]}
	if t.newer, err = k.New.Builder.Program(ctx, k.New.Installation, definition); err != nil {
		return reach{}, err
	}
	measure, err := newCoverage(ctx, k, t.newer, &tally{})
	if err != nil {
		return reach{}, err
	}
	seeds, deadline := t.seeds(), time.Now().Add(probeTime)
	for seeds = seeds[:min(len(seeds), maxProbes)]; len(seeds) > 0 && time.Now().Before(deadline); {
		seeds, err = measure.sweep(seeds, nil)
	}
	return reach{lines: measure.executed(), code: len(measure.Code), perils: len(measure.locked())}, errors.Join(err, measure.Close())
}
