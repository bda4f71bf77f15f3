package campaign

import (
	"context"
	"fmt"

	"lilygate/internal/aim"
	"lilygate/internal/change"
	"lilygate/internal/sandbox"
	"lilygate/internal/trace"
)

// coverage keeps account of the changed lines that a target's inputs execute.
// Judging comes first, so harmless inputs wait here until the judge is idle.
type coverage struct {
	*trace.Coverage
	waiting [][]byte
	// ordinary holds the lines that harmless inputs execute, and executed those that any does.
	ordinary, executed map[change.Line]bool
	tally              *tally
	aim                *aim.Aim
}

func newCoverage(ctx context.Context, host *sandbox.Host, program trace.Program, source change.Change, tally *tally) (*coverage, error) {
	measure, err := trace.NewCoverage(ctx, host, program, source)
	if err != nil {
		return nil, fmt.Errorf("find the changed lines in the build: %w", err)
	}
	tally.code.Store(int64(len(measure.Code)))
	return &coverage{Coverage: measure, ordinary: map[change.Line]bool{}, executed: map[change.Line]bool{}, tally: tally, aim: aim.New(nil, nil)}, nil
}

func (c *coverage) addHarmless(input []byte) {
	c.waiting = append(c.waiting, input)
}

// catchUp measures the waiting inputs, until interrupted, if set, reports true.
func (c *coverage) catchUp(interrupted func() bool) error {
	for len(c.waiting) > 0 && len(c.ordinary) < len(c.Code) && (interrupted == nil || !interrupted()) {
		path, err := c.Add(c.waiting[0], traceLimit)
		if err != nil {
			return fmt.Errorf("measure coverage: %w", err)
		}
		c.take(c.waiting[0], path.Lines, true)
		c.waiting = c.waiting[1:]
	}
	return nil
}

// take counts the lines that an input was the first to run.
func (c *coverage) take(input []byte, lines []change.Line, harmless bool) {
	if c.count(lines); !harmless {
		return
	}
	for _, line := range lines {
		c.ordinary[line] = true
	}
	c.aim.Reached(input, lines)
}

// ofSuspect returns all changed lines that an input executes, once it is known
// which of them are ordinary.
func (c *coverage) ofSuspect(input []byte) ([]change.Line, error) {
	if err := c.catchUp(nil); err != nil {
		return nil, err
	}
	path, err := c.Of(input, traceLimit)
	if err != nil {
		return nil, fmt.Errorf("measure coverage: %w", err)
	}
	c.count(path.Lines)
	return path.Lines, nil
}

func (c *coverage) count(lines []change.Line) {
	for _, line := range lines {
		c.executed[line] = true
	}
	c.tally.covered.Store(int64(len(c.executed)))
}
