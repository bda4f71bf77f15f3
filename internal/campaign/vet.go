package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/report"
	"lilygate/internal/run/fuzz"
)

// headStart is the most time for which the default mode keeps the cores from the
// fuzzer. By then it knows the usual calls, and has found most triggers. In the
// other modes the fuzzer starts at once, and what it finds waits for the standard.
const headStart = 3 * time.Second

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

	f := &fuzzing{judge: j, queue: newQueue(), timeline: report.Timeline{{}}, giveUp: cancel}
	for _, referred := range c.job.Leads {
		if referred.Target == t.Name {
			f.queue.lead(lead{input: referred.Input, perilous: true})
		}
	}
	began := time.Now()
	complete, err := j.work(ctx, f.queue, func(ready bool) {
		if ready || !c.steers() || time.Since(began) > min(headStart, t.share/2) {
			f.start(ctx)
		}
	})
	if f.end(); complete && err == nil {
		j.replayedOnArchived, err = j.replayArchived(ctx, corpus.Distinct(slices.Concat(t.seeds(), f.queue.all())))
	}
	if c.job.Audit && err == nil {
		err = j.noteRare()
	}
	c.record(j, f.stats, f.timeline.Add(j.tally.progress(t.progress(f.stats)).sample()), complete)
	if err == nil && complete {
		err = f.err
	}
	// A found target that failed is set aside, so what it ran must not vouch for the release.
	if err == nil || !c.isFound() {
		maps.Copy(c.covered, j.coverage.executed())
	}
	if err != nil || !complete {
		return err
	}
	if err := c.bequeath(ctx, j, f.queue.all()); err != nil || !c.job.Sanitizers {
		return err
	}
	// The corpus leaves out what crashes, and a fault need not show as new coverage.
	if err := c.sanitize(ctx, t, corpus.Distinct(slices.Concat(c.result.New[t.Name].Inputs(), f.queue.all()))); err != nil {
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
		ChangedLinesCovered: len(j.coverage.executed()),
		LibFuzzerExecs:      stats.LibFuzzerExecs,
		EveryExecChecked:    stats.Checked,
		Runs:                c.describeTarget(j.target),
		SecondsFuzzed:       stats.Elapsed.Round(time.Millisecond).Seconds(),
		InputsInherited:     len(j.target.inherited.Entries),
		InputsTraced:        len(j.profiles),
		StandardProfiles:    j.rules.Standards(),
		InputsOnArchived:    j.replayedOnArchived,
		CutShort:            !complete,
		Timeline:            timeline,
	})
	for _, line := range j.coverage.Code {
		c.code[line] = true
	}
	c.branches.add(j.coverage)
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
