package behavior

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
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
	// code counts the changed lines of code, and dangers the dangerous calls whose guard is among the lines.
	code, dangers int
	// called holds those of a reserve of inputs that ran lines which the seeds did not.
	called [][]byte
}

func reachOf(ctx context.Context, k *Task, definition recipe.Target, reserve ...[]byte) (_ reach, err error) {
	t := &target{Target: definition, inherited: k.Job.Inherited[definition.Name]}
	if t.newer, err = k.New.Builder.Program(ctx, k.New.Installation, definition); err != nil {
		return reach{}, err
	}
	measure, err := newCoverage(ctx, k, t.newer, &tally{})
	if err != nil {
		return reach{}, err
	}
	sweep := func(inputs [][]byte, limit time.Duration) {
		for deadline := time.Now().Add(limit); len(inputs) > 0 && time.Now().Before(deadline) && err == nil; {
			inputs, err = measure.sweep(inputs, nil)
		}
	}
	seeds := t.seeds()
	sweep(seeds[:min(len(seeds), maxProbes)], probeTime)
	reserve = slices.DeleteFunc(slices.Clone(reserve), func(input []byte) bool { return has(seeds, input) })
	sweep(reserve, probeTime/2)
	called := slices.DeleteFunc(corpus.Distinct(measure.firsts()), func(input []byte) bool { return !has(reserve, input) })
	reached := reach{lines: measure.executed(), code: len(measure.Code), dangers: len(measure.locked()), called: called[:min(len(called), maxProbes)]}
	return reached, errors.Join(err, measure.Close())
}

func has(inputs [][]byte, input []byte) bool {
	return slices.ContainsFunc(inputs, func(other []byte) bool { return bytes.Equal(other, input) })
}
