package behavior

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"lilygate/internal/check/scout"
	"lilygate/internal/check/solve"
	"lilygate/internal/model/change"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
)

const (
	// maxAimedLines is how much of a change is read for its constants.
	maxAimedLines = 200_000
	// A harness takes harnessBatch inputs in one process. Any other program takes
	// one in each, and is asked for a few at a time.
	harnessBatch = 64
	programBatch = 4
)

// coverage keeps account of the changed lines that a target's inputs execute,
// and aims at the others. The surveyor and the judge share it.
type coverage struct {
	mu sync.Mutex
	*probe.Coverage
	// first holds, for each line that ran, the first input to run it.
	first map[change.Line][]byte
	tally *tally
	// watched is the change, or the part of it that is measured.
	watched change.Change
	// texts holds the changed lines, and questions what their functions were seen to ask of the world.
	texts     map[change.Line]string
	questions []question
	// aims is false in the paper's modes, which fuzz blindly, and aim then has nothing to aim at.
	aims bool
	// small says that the change is of a few lines.
	small      bool
	aim        *solve.Aim
	batch      int
	sweepLimit time.Duration
}

func newCoverage(ctx context.Context, k *Task, program ptrace.Program, tally *tally) (*coverage, error) {
	measure, err := probe.NewCoverage(ctx, k.Workshop.Sandbox, program, k.Change, k.Plan.Steers)
	if err != nil {
		return nil, fmt.Errorf("find the changed lines in the build: %w", err)
	}
	tally.code.Store(int64(len(measure.Code)))
	made := &coverage{Coverage: measure, first: map[change.Line][]byte{}, tally: tally, aims: k.Plan.Steers, batch: programBatch, sweepLimit: traceLimit}
	if program.Feed == ptrace.Harness {
		made.batch, made.sweepLimit = harnessBatch, 2*aimLimit
	}
	texts, err := changedText(ctx, k, measure.Code)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read the changed code: %w", err), measure.Close())
	}
	made.watched, made.texts = k.Change, scout.Respell(texts)
	made.aim = solve.New(made.texts, measure.Code, measure.Spots, made.batch)
	if made.small = made.aims && probe.IsSmall(measure.Code); made.small {
		made.aim.Concentrate()
	}
	return made, nil
}

// changedText returns the changed lines of the files that hold code.
func changedText(ctx context.Context, k *Task, code []change.Line) (map[change.Line]string, error) {
	files := map[string]bool{}
	for _, line := range code {
		files[line.File] = true
	}
	if !k.Plan.Steers || len(files) == 0 {
		return map[change.Line]string{}, nil
	}
	return k.Excerpt(ctx, k.Change.LinesOf(slices.Sorted(maps.Keys(files)), maxAimedLines))
}

// executed returns the changed lines that any input has run.
func (c *coverage) executed() map[change.Line]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines := make(map[change.Line]bool, len(c.first))
	for line := range c.first {
		lines[line] = true
	}
	return lines
}

// firsts returns the inputs that were the first to run a line, the longest first.
func (c *coverage) firsts() [][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.first), func(a, b []byte) int { return cmp.Or(len(b)-len(a), bytes.Compare(a, b)) })
}

func (c *coverage) dictionary() [][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.aim.Dictionary()
}

func (c *coverage) locked() []solve.Locked {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.aim.Locked()
}

// pathOf returns all changed lines that an input executes, and for each the
// first input to have run it, which may be this one.
func (c *coverage) pathOf(input []byte) (lines []change.Line, firsts [][]byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	path, err := c.Of(input, traceLimit)
	if err != nil {
		return nil, nil, fmt.Errorf("measure coverage: %w", err)
	}
	c.take(solve.Hit{Input: input, Path: path})
	for _, line := range path.Lines {
		firsts = append(firsts, c.first[line])
	}
	return path.Lines, firsts, nil
}
