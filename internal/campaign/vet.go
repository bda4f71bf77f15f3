package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lilygate/internal/corpus"
	"lilygate/internal/digest"
	"lilygate/internal/fuzz"
	"lilygate/internal/report"
)

// minDrain is the least time that the judge has, once the fuzzer has ended, for
// the inputs that still wait. It has as long as the fuzzer had, if that is more.
const minDrain = 3 * time.Minute

// vet fuzzes a target on NEW, and judges each input that the fuzzer keeps.
func (c *campaign) vet(ctx context.Context, t *target) (err error) {
	defer c.watcher.Begin(Fuzzing, fmt.Sprintf("fuzzing %s (%s)", c.newer.release.Package, t.Name))()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	j, err := c.newJudge(ctx, t)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.close()) }()

	// The fuzzer starts at once. What it finds waits until the standard is known.
	var (
		queue   = newQueue()
		stop    atomic.Bool
		stats   fuzz.Stats
		fuzzErr error
		fuzzing sync.WaitGroup
		overdue *time.Timer
		plan    = c.plan(t, j.coverage.aim.Dictionary())
		line    = report.Timeline{{}}
	)
	fuzzing.Go(func() {
		stats, fuzzErr = fuzz.Run(ctx, c.workshop.Sandbox, t.fuzzable, plan, func(update fuzz.Update) fuzz.Reply {
			queue.push(update.Inputs)
			progress := j.tally.progress(t.progress(update.Stats))
			line = line.Add(progress.sample())
			c.watcher.Progress(progress)
			return fuzz.Reply{Inputs: queue.takeOffers(), Stop: stop.Load()}
		})
		queue.close()
		drain := max(minDrain, t.share)
		overdue = time.AfterFunc(drain, func() {
			cancel(fmt.Errorf("the fuzzer kept more inputs than could be traced in a further %s", drain))
		})
	})
	complete, err := j.work(queue)
	stop.Store(true)
	fuzzing.Wait()
	overdue.Stop()

	c.record(j, stats, line.Add(j.tally.progress(t.progress(stats)).sample()), complete)
	if err != nil || !complete {
		return err
	}
	if fuzzErr != nil {
		return fuzzErr
	}
	if err := c.bequeath(ctx, j, queue.all()); err != nil || !c.job.Sanitizers {
		return err
	}
	// The corpus leaves out what crashes, and a fault need not show as new coverage.
	if err := c.sanitize(ctx, t, corpus.Distinct(slices.Concat(c.result.New[t.Name].Inputs(), queue.all()))); err != nil {
		c.noteFailure(t.Name, "The replay with sanitizers", err)
	}
	return nil
}

// record puts a target's results in the report.
func (c *campaign) record(j *judge, stats fuzz.Stats, timeline report.Timeline, complete bool) {
	r := &c.result.Report
	r.Findings, r.Notes = append(r.Findings, j.findings...), append(r.Notes, j.notes...)
	r.Targets = append(r.Targets, report.Target{
		Name:                j.target.Name,
		Execs:               stats.Execs,
		ChangedLines:        len(j.coverage.Code),
		ChangedLinesCovered: len(j.coverage.executed),
		LibFuzzerExecs:      stats.LibFuzzerExecs,
		Runs:                c.describeTarget(j.target),
		SecondsFuzzed:       stats.Elapsed.Round(time.Millisecond).Seconds(),
		InputsInherited:     len(j.target.inherited.Entries),
		InputsTraced:        len(j.profiles),
		StandardProfiles:    j.oracle.Standards(),
		CutShort:            !complete,
		Timeline:            timeline,
	})
	for _, line := range j.coverage.Code {
		c.code[line] = true
	}
	for line := range j.coverage.executed {
		c.covered[line] = true
	}
}

// bequeath makes the corpus that NEW leaves to its successor, if it is accepted.
func (c *campaign) bequeath(ctx context.Context, j *judge, found [][]byte) error {
	t := j.target
	grown, err := c.distil(ctx, t, t.fuzzable, append(t.seeds(), found...))
	if err != nil {
		return err
	}
	grown.Build = buildOf(t.newer)
	for i, entry := range grown.Entries {
		grown.Entries[i].Profile = j.profiles[digest.Of(entry.Input)]
	}
	c.result.New[t.Name] = grown
	return nil
}
