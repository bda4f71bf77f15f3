package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"lilygate/internal/change"
	"lilygate/internal/digest"
	"lilygate/internal/oracle"
	"lilygate/internal/report"
	"lilygate/internal/trace"
)

const (
	// traceLimit is how long one traced run may take. The fuzzer's limit is far
	// lower, so only a true hang gets this far.
	traceLimit = 2 * time.Second
	// patientLimit is for OLD's replays, lest being slower look like doing less.
	patientLimit = 5 * time.Second
	// backtraceLimit leaves the tracer time to read large debug information.
	backtraceLimit = 30 * time.Second
	// maxFindings ends a target's campaign; a reviewer needs no more than that.
	maxFindings = 10
	// findingContext is how many rows of the difference are shown on each side of a location.
	findingContext = 4
)

// judge traces one target's inputs on the genuine builds, and asks the oracle.
type judge struct {
	*campaign
	target *target
	// onOld is nil for a baseline.
	onNew, onOld *trace.Tracer
	startNew     func() (*trace.Tracer, error)
	// startControl starts OLD on NEW's base system. It is nil if the two share one.
	startControl func() (*trace.Tracer, error)
	onControl    *trace.Tracer
	excerpt      func([]change.Line) ([]report.Hunk, error)
	coverage     *coverage

	oracle oracle.Oracle
	// capabilities holds those of the standard inputs on NEW, and shared those that OLD has on them too.
	capabilities, shared oracle.Profile
	// profiles holds the profile on NEW of each input traced.
	profiles map[digest.Digest]oracle.Profile
	findings []report.Finding
	causes   []cause
	notes    []report.Note
	// hangsCompared counts the hangs that were tried on OLD.
	hangsCompared int
	// until, if set, is when the remaining seeds are left untried.
	until time.Time
	tally tally
}

// tally is the part of a judge's state that the progress display reads.
type tally struct {
	code, covered, findings atomic.Int64
}

func (t *tally) progress(p Progress) Progress {
	p.ChangedLines, p.ChangedLinesCovered, p.Findings = int(t.code.Load()), int(t.covered.Load()), int(t.findings.Load())
	return p
}

func (c *campaign) newJudge(ctx context.Context, t *target) (_ *judge, err error) {
	host := c.workshop.Sandbox
	j := &judge{campaign: c, target: t, profiles: map[digest.Digest]oracle.Profile{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, j.close())
		}
	}()
	j.excerpt = func(lines []change.Line) ([]report.Hunk, error) {
		return change.Hunks(ctx, host, c.trees(), lines, findingContext)
	}
	j.startNew = func() (*trace.Tracer, error) { return trace.NewTracer(ctx, host, t.newer, c.change) }
	if j.onNew, err = j.startNew(); err != nil {
		return nil, err
	}
	if j.coverage, err = newCoverage(ctx, host, t.newer, c.change, &j.tally); err != nil || c.older == nil {
		return j, err
	}
	if err := j.takeAim(ctx); err != nil {
		return nil, err
	}
	if control, differs := c.control(t); differs {
		j.startControl = func() (*trace.Tracer, error) { return trace.NewTracer(ctx, host, control, change.Change{}) }
	}
	j.onOld, err = trace.NewTracer(ctx, host, t.older, change.Change{})
	return j, err
}

// control returns OLD's program with NEW's base system, libc and shell included,
// slid under its own files. That base is the suite's work, and not NEW's.
func (c *campaign) control(t *target) (trace.Program, bool) {
	oldBase, newBase, below := c.older.builder.Base, c.newer.builder.Base, len(c.older.env.Layers)
	control := t.older
	control.Root = slices.Concat(t.older.Root[:below], newBase.Layers, t.older.Root[below:])
	return control, oldBase.Digest() != newBase.Digest()
}

func (j *judge) close() error {
	var errs []error
	for _, tracer := range []*trace.Tracer{j.onNew, j.onOld, j.onControl} {
		if tracer != nil {
			errs = append(errs, tracer.Close())
		}
	}
	if j.coverage != nil {
		errs = append(errs, j.coverage.Close())
	}
	return errors.Join(errs...)
}

// work judges inputs until there are no more, and reports true, or until it has
// found enough.
func (j *judge) work(queue *queue) (complete bool, err error) {
	pruned, err := j.baseline()
	if err != nil {
		return false, err
	}
	for _, input := range pruned {
		if _, err := j.examine(input); err != nil || j.satisfied() {
			return false, err
		}
	}
	if err := j.aimFirst(queue); err != nil {
		return false, err
	}
	for !j.satisfied() {
		if err := j.coverage.catchUp(queue.waiting); err != nil {
			return false, err
		}
		if err := j.tryAimed(queue, queue.idle); err != nil || j.satisfied() {
			return false, err
		}
		input, more := queue.pop()
		if !more {
			return true, j.coverage.catchUp(nil)
		}
		if _, err := j.examine(input); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (j *judge) satisfied() bool {
	return len(j.findings) >= maxFindings || j.job.FailFast && len(j.findings) > 0
}

// examine decides on one input.
func (j *judge) examine(input []byte) (harmless bool, err error) {
	run, err := j.traceNew(input)
	if err != nil {
		return false, err
	}
	if j.onOld != nil && j.doubts(input, run) {
		oldRun, err := j.onOld.Trace(input, trace.Options{Timeout: traceLimit})
		if err != nil {
			return false, fmt.Errorf("trace the old version: %w", err)
		}
		if difference := j.differ(input, run, oldRun); !difference.Empty() {
			return false, j.investigate(input, difference, run.Ending)
		}
	}
	// A hang would cost its whole time limit again, and shows little.
	if !run.Ending.TimedOut {
		j.coverage.addHarmless(input)
	}
	return true, j.compareEndings(input, run.Ending)
}

func (j *judge) traceNew(input []byte) (trace.Trace, error) {
	run, err := j.onNew.Trace(input, trace.Options{Timeout: traceLimit})
	if err != nil {
		return trace.Trace{}, fmt.Errorf("trace the new version: %w", err)
	}
	j.profiles[digest.Of(input)] = oracle.Observe(run).Profile
	j.shipment.observe(j.target, run)
	return run, nil
}
