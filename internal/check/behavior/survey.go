package behavior

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check/solve"
	"lilygate/internal/model/trace"
)

const (
	// aimLimit is how long one aimed input may run. What it reached by then still counts.
	aimLimit = 250 * time.Millisecond
	// Aiming may take aimedFirst at once. After that it may take one part in
	// aimedPart of the time, or in dangerousPart while a dangerous call is held back.
	// At a small change it takes all that it has a use for.
	aimedFirst    = 6 * time.Second
	aimedPart     = 10
	dangerousPart = 3
	// idlePause is how long the surveyor waits for the fuzzer.
	idlePause = 20 * time.Millisecond
)

// survey runs beside the judge. It learns what each input runs of the change, and
// tries inputs that are aimed at the rest. It ends once the fuzzer has.
func (c *coverage) survey(ctx context.Context, t *target, q *queue) error {
	defer q.endSurvey()
	waiting := t.seeds()
	// The first input to reach a test is the one that is edited, and a small one has few places to try.
	slices.SortStableFunc(waiting[min(len(waiting), len(t.Seeds)):], func(a, b []byte) int { return len(a) - len(b) })
	c.offer(t)
	began, aimed, sampled, samples := time.Now(), time.Duration(0), time.Duration(0), t.samples
	for ctx.Err() == nil {
		found, fuzzing := q.takeUnsurveyed()
		waiting = append(waiting, found...)
		var err error
		if waiting, err = c.sweep(waiting, q); err != nil {
			return err
		}
		if len(waiting) == 0 && !fuzzing || t.isOverdue() {
			break
		}
		worked, now := false, time.Now()
		if beyond := aimed - min(aimedFirst, t.share/2); fuzzing && (c.small || beyond < now.Sub(began)/dangerousPart) {
			if worked, err = c.tryAimed(q, !c.small && beyond >= now.Sub(began)/aimedPart); err != nil {
				return err
			}
			aimed += time.Since(now)
		}
		if now = time.Now(); fuzzing && len(waiting) == 0 && len(samples) > 0 && sampled < now.Sub(began)/aimedPart {
			if samples, err = c.sweepUnjudged(samples, q); err != nil {
				return err
			}
			sampled += time.Since(now)
		}
		if !worked && len(waiting) == 0 {
			time.Sleep(idlePause)
		}
	}
	return nil
}

// offer tells the solver where to take records from.
func (c *coverage) offer(t *target) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.aims {
		c.aim.Offer(slices.Concat(t.Seeds, t.samples), t.Dictionary)
	}
}

// sweep measures the first of some inputs that the judge will see in any case, and returns the rest.
func (c *coverage) sweep(inputs [][]byte, q *queue) ([][]byte, error) {
	return c.measure(inputs, func(l lead, path trace.Path) {
		if q != nil && c.aims && (l.dangerous || path.Sequence != nil) {
			l.novel = false
			q.lead(l)
		}
	})
}

// sweepUnjudged is for inputs that the judge sees only if they run something new.
func (c *coverage) sweepUnjudged(inputs [][]byte, q *queue) ([][]byte, error) {
	return c.measure(inputs, func(l lead, path trace.Path) {
		if len(path.Lines)+len(path.Spots) > 0 {
			q.lead(l)
		}
	})
}

func (c *coverage) measure(inputs [][]byte, each func(lead, trace.Path)) ([][]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(inputs) == 0 || len(c.first) == len(c.Code) && len(c.Spots) == 0 {
		return nil, nil
	}
	paths, err := c.Probe(inputs[:min(len(inputs), c.batch)], trace.Watch{}, c.sweepLimit)
	if err != nil {
		return nil, fmt.Errorf("measure coverage: %w", err)
	}
	for i, path := range paths {
		hit := solve.Hit{Input: inputs[i], Path: path}
		if path.Sequence != nil {
			hit.Input = path.Sequence
		}
		c.aim.Know(hit.Input, path)
		each(c.take(hit), path)
	}
	return inputs[len(paths):], nil
}

func (c *coverage) tryAimed(q *queue, dangerousOnly bool) (worked bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hits, worked, err := c.aim.Step(func(inputs [][]byte, watch trace.Watch) ([]trace.Path, error) {
		return c.Probe(inputs, watch, aimLimit)
	}, dangerousOnly)
	if err != nil {
		return false, fmt.Errorf("try inputs that are aimed at the change: %w", err)
	}
	for _, hit := range hits {
		q.lead(c.take(hit))
	}
	return worked, nil
}

// take counts the lines that an input was the first to run.
func (c *coverage) take(hit solve.Hit) lead {
	for _, line := range hit.Path.Lines {
		if _, known := c.first[line]; !known {
			c.first[line] = hit.Input
		}
	}
	c.noteQuestions(hit.Input, hit.Path)
	c.tally.covered.Store(int64(len(c.first)))
	return lead{
		input: hit.Input, opens: hit.Line,
		dangerous: slices.ContainsFunc(hit.Path.Spots, func(spot int) bool { return c.Spots[spot].Dangerous() }),
		novel:     len(hit.Path.Lines)+len(hit.Path.Spots) > 0 && !trace.IsSequence(hit.Input),
	}
}
