package campaign

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"lilygate/internal/aim"
	"lilygate/internal/change"
	"lilygate/internal/oracle"
)

const (
	// maxAimedLines is how much of a change is read for its constants.
	maxAimedLines = 200_000
	// aimLimit is how long one aimed input may run. What it reached by then still counts.
	aimLimit = 500 * time.Millisecond
	// aimedFirst is the most time for which aimed inputs go before the fuzzer's.
	// A slow target's judge is never idle.
	aimedFirst = 6 * time.Second
)

// takeAim reads the changed code. The paper's modes fuzz blindly, and are left with nothing to aim at.
func (j *judge) takeAim(ctx context.Context) error {
	if j.job.Mode != oracle.Default || j.older == nil {
		return nil
	}
	files := map[string]bool{}
	for _, line := range j.coverage.Code {
		files[line.File] = true
	}
	texts, err := change.Excerpt(ctx, j.workshop.Sandbox, j.newer.tree, j.change.LinesOf(slices.Sorted(maps.Keys(files)), maxAimedLines))
	if err != nil {
		return fmt.Errorf("read the changed code: %w", err)
	}
	j.coverage.aim = aim.New(texts, j.coverage.Code)
	return nil
}

// aimFirst tries what can be made of the recipe's seeds, whatever else waits.
func (j *judge) aimFirst(queue *queue) error {
	if len(j.coverage.aim.Dictionary()) == 0 {
		return nil
	}
	deadline, rest := time.Now().Add(min(aimedFirst, j.target.share/2)), len(j.coverage.waiting)-len(j.target.Seeds)
	inTime := func() bool { return time.Now().Before(deadline) }
	if err := j.coverage.catchUp(func() bool { return len(j.coverage.waiting) <= rest || !inTime() }); err != nil {
		return err
	}
	return j.tryAimed(queue, inTime)
}

// tryAimed runs inputs that are made from the change, for as long as it may. One
// that runs new code is judged, and given to the fuzzer.
func (j *judge) tryAimed(queue *queue, may func() bool) error {
	for may() && !j.satisfied() {
		input, more := j.coverage.aim.Next()
		if !more {
			return nil
		}
		path, err := j.coverage.Add(input, aimLimit)
		if err != nil {
			return fmt.Errorf("measure coverage: %w", err)
		}
		if len(path.Lines) == 0 {
			continue
		}
		harmless, err := j.examine(input)
		if err != nil {
			return err
		}
		if j.coverage.take(input, path.Lines, harmless); harmless {
			queue.offer(input)
		}
	}
	return nil
}
