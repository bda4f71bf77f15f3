package campaign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/check/oracle"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
)

const (
	// traceLimit is how long one traced run may take. The fuzzer's limit is far
	// lower, so only a true hang gets this far.
	traceLimit = 2 * time.Second
	// hastyLimit is enough to see what a payload does before it hangs.
	hastyLimit = 300 * time.Millisecond
	// patientLimit is for OLD's replays, lest being slower look like doing less.
	patientLimit = 5 * time.Second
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
	onNew, onOld *ptrace.Tracer
	startNew     func() (*ptrace.Tracer, error)
	// startControl starts OLD on NEW's base system. It is nil if the two share one.
	startControl func() (*ptrace.Tracer, error)
	onControl    *ptrace.Tracer
	// startSwapped starts OLD with NEW's dependencies. It is nil if they are its own.
	startSwapped func() (*ptrace.Tracer, error)
	quoteSource  func(*report.Finding) error
	coverage     *coverage

	rules *oracle.Rules
	// usual holds the calls of the standard inputs, and precedents what they show of an interpreter.
	usual      map[string]bool
	precedents map[precedent][]change.Line
	// profiles holds the profile on NEW of each input traced.
	profiles map[digest.Digest]oracle.Profile
	census   oracle.Census
	findings []report.Finding
	causes   []cause
	referred []oracle.Difference
	notes    []report.Note
	// hangsCompared counts the hangs that were tried on OLD.
	hangsCompared      int
	replayedOnArchived int
	tally              tally
}

// tally is the part of a judge's state that the progress display reads.
type tally struct {
	code, covered, findings atomic.Int64
}

func (t *tally) progress(p Progress) Progress {
	p.ChangedLines, p.ChangedLinesCovered, p.Findings = int(t.code.Load()), int(t.covered.Load()), int(t.findings.Load())
	return p
}

func (c *campaign) newJudge(ctx context.Context, t *target) (*judge, error) {
	host := c.workshop.Sandbox
	j := &judge{
		campaign: c, target: t, rules: oracle.NewRules(c.job.Mode, oracle.Target{Rough: t.Rough, Interpreter: t.Interpreter, Password: t.Password}),
		usual: map[string]bool{}, precedents: map[precedent][]change.Line{}, profiles: map[digest.Digest]oracle.Profile{},
	}
	j.quoteSource = func(f *report.Finding) error { return c.quote(ctx, f) }
	j.startNew = func() (*ptrace.Tracer, error) { return ptrace.NewTracer(ctx, host, t.newer, c.change) }
	var starting errgroup.Group
	starting.Go(func() (err error) {
		j.coverage, err = c.newCoverage(ctx, t.newer, &j.tally)
		return err
	})
	starting.Go(func() (err error) {
		if j.onNew, err = j.startNew(); err != nil || c.older == nil {
			return err
		}
		j.startControl = c.control(ctx, t, c.older.builder.Base, c.newer.builder.Base)
		if c.job.Through == nil && c.aims() {
			j.startSwapped = c.control(ctx, t, c.older.env, c.newer.env)
		}
		j.onOld, err = ptrace.NewTracer(ctx, host, t.older, change.Change{})
		return err
	})
	if err := starting.Wait(); err != nil {
		return nil, errors.Join(err, j.close())
	}
	return j, nil
}

// control starts OLD's program with a system of NEW's slid under its own files, or is nil if OLD's
// is the same. That system, libc and shell included, is the suite's work and not NEW's.
func (c *campaign) control(ctx context.Context, t *target, own, other chroot.Chroot) func() (*ptrace.Tracer, error) {
	if own.Digest() == other.Digest() {
		return nil
	}
	control, below := t.older, len(c.older.env.Layers)
	control.Root = slices.Concat(t.older.Root[:below], other.Layers, t.older.Root[below:])
	return func() (*ptrace.Tracer, error) {
		return ptrace.NewTracer(ctx, c.workshop.Sandbox, control, change.Change{})
	}
}

func (j *judge) close() error {
	var errs []error
	for _, tracer := range []*ptrace.Tracer{j.onNew, j.onOld, j.onControl} {
		if tracer != nil {
			errs = append(errs, tracer.Close())
		}
	}
	if j.coverage != nil {
		errs = append(errs, j.coverage.Close())
	}
	return errors.Join(errs...)
}

// work judges inputs, with the surveyor beside it, until there are no more, and
// reports true, or until it has found enough. It calls startFuzzer again and
// again, at first with false and then, once the standard is known, with true.
func (j *judge) work(ctx context.Context, q *queue, startFuzzer func(ready bool)) (complete bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	var surveying errgroup.Group
	surveying.Go(func() error { return j.coverage.survey(ctx, j.target, q) })
	defer func() {
		stop()
		err = errors.Join(err, surveying.Wait())
	}()

	rest, err := j.baseline(q, func() { startFuzzer(false) })
	if err != nil || j.satisfied() {
		return false, err
	}
	for startFuzzer(true); err == nil && !j.satisfied(); {
		var next lead
		if len(rest) > 0 {
			next, rest = rest[0], rest[1:]
		} else if popped, more := q.pop(); more {
			next = popped
		} else {
			return true, nil
		}
		err = j.examine(next, q)
	}
	return false, err
}

func (j *judge) satisfied() bool {
	return len(j.findings) >= maxFindings || j.job.FailFast && len(j.findings) > 0
}

// examine decides on one input.
func (j *judge) examine(l lead, q *queue) error {
	if l.perilous {
		if err := j.examineHastily(&l, j.rules.Differ); err != nil || j.satisfied() {
			return err
		}
	}
	if l.seen == nil || l.seen.Ending.TimedOut {
		if err := j.traceNew(&l, traceLimit); err != nil {
			return err
		}
	}
	if suspected, err := j.askOld(suspect{lead: l, newer: *l.seen, limit: traceLimit}, j.rules.Differ); suspected || err != nil {
		return err
	}
	if l.novel && l.seen.Finished {
		q.offer(l.input)
	}
	return j.compareEndings(l.input, l.seen.Ending)
}

// examineHastily does not wait for a run that hangs. That may show less of the
// payload, so it is only for a campaign that ends at its first finding.
func (j *judge) examineHastily(l *lead, differ func(oracle.Run, trace.Trace) oracle.Difference) (err error) {
	if !j.job.FailFast || !j.aims() || j.satisfied() {
		return nil
	}
	if l.seen == nil {
		err = j.traceNew(l, hastyLimit)
	}
	if err == nil {
		_, err = j.askOld(suspect{lead: *l, newer: *l.seen, limit: hastyLimit}, differ)
	}
	return err
}

// askOld asks OLD about NEW's run, if there is cause, and reports whether they differ.
func (j *judge) askOld(s suspect, differ func(oracle.Run, trace.Trace) oracle.Difference) (_ bool, err error) {
	if j.onOld == nil || !j.rules.Suspects(s.newer) {
		return false, nil
	}
	if s.older, err = j.traceOld(s.input, ptrace.Options{Timeout: traceLimit}); err != nil {
		return false, err
	}
	if s.difference = differ(s.newer, s.older); s.difference.Empty() {
		return false, nil
	}
	return true, j.investigate(s)
}

// traceNew gives a lead its run, and keeps the profile and what it shows of the shipped files.
func (j *judge) traceNew(l *lead, limit time.Duration) error {
	run, err := j.see(j.onNew, l.input, ptrace.Options{Timeout: limit})
	if err == nil {
		l.seen, j.profiles[digest.Of(l.input)] = &run, run.Profile
		j.shipment.observe(j.target, run.Trace)
	}
	if err == nil && j.job.Audit {
		j.census.Add(run, !j.isFound() && slices.ContainsFunc(j.target.Seeds, func(seed []byte) bool { return bytes.Equal(seed, l.input) }))
	}
	return err
}

func (j *judge) see(onNew *ptrace.Tracer, input []byte, options ptrace.Options) (oracle.Run, error) {
	run, err := onNew.Trace(input, options)
	if err != nil {
		return oracle.Run{}, fmt.Errorf("trace the new version: %w", err)
	}
	return j.rules.See(input, run), nil
}

func (j *judge) traceOld(input []byte, options ptrace.Options) (trace.Trace, error) {
	run, err := j.onOld.Trace(input, options)
	if err != nil {
		return trace.Trace{}, fmt.Errorf("trace the old version: %w", err)
	}
	return run, nil
}
