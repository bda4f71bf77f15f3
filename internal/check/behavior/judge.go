package behavior

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/check"
	"lilygate/internal/check/force"
	"lilygate/internal/check/oracle"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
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
)

// judge traces one target's inputs on the genuine builds, and asks the oracle.
type judge struct {
	task        *Task
	target      *target
	on          *tracers
	coverage    *coverage
	usage       usage
	quoteSource func(*report.Finding) error
	lookUp      func(word string) (quote string, _ error)
	isSecretKey func(key string) (bool, error)
	// ready is when the clock of a finding starts.
	ready time.Time

	rules *oracle.Rules
	// varied is set while the target is run in another circumstance.
	varied *varied
	// inputs holds all that the fuzzer had and found, once it has ended.
	inputs [][]byte
	// usual holds the calls of the standard inputs, and precedents what they show of an interpreter.
	usual      map[string]bool
	precedents map[precedent][]change.Line
	// profiles holds the profile on NEW of each input traced.
	profiles map[digest.Digest]oracle.Profile
	census   oracle.Census
	findings []report.Finding
	causes   []cause
	// documented holds the causes that a new option explains, and features their lines.
	documented []cause
	features   []change.Line
	// unkeyed holds the gains that were seen to wait for no key.
	unkeyed  oracle.Profile
	referred []oracle.Difference
	leads    []job.Lead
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

func (t *tally) progress(p check.Progress) check.Progress {
	p.ChangedLines, p.ChangedLinesCovered, p.Findings = int(t.code.Load()), int(t.covered.Load()), int(t.findings.Load())
	return p
}

func newJudge(ctx context.Context, s *session, t *target) (*judge, error) {
	k := s.task
	j := &judge{
		task: k, target: t, usage: s.usage, ready: s.ready,
		usual: map[string]bool{}, precedents: map[precedent][]change.Line{}, profiles: map[digest.Digest]oracle.Profile{},
	}
	j.rules = oracle.NewRules(k.Job.Mode, oracle.Target{Rough: t.Rough, Interpreter: t.Interpreter, Password: t.Password})
	j.quoteSource = func(f *report.Finding) error { return k.Quote(ctx, f) }
	j.lookUp = func(word string) (string, error) { return force.NewlyDocumented(ctx, k.Builds, word) }
	j.isSecretKey = func(key string) (bool, error) { return force.IsSecretSetting(ctx, k.Builds, "", key) }
	if err := j.open(ctx, k.Change); err != nil {
		return nil, err
	}
	return j, nil
}

// open starts the sandboxes, in which all or a part of the change is watched.
func (j *judge) open(ctx context.Context, watched change.Change) error {
	k := *j.task
	k.Change, j.on = watched, newTracers(ctx, j.task, j.target, j.rules)
	var starting errgroup.Group
	starting.Go(func() (err error) {
		j.coverage, err = newCoverage(ctx, &k, j.target.newer, &j.tally)
		return err
	})
	starting.Go(j.on.start)
	if err := starting.Wait(); err != nil {
		return errors.Join(err, j.close())
	}
	return nil
}

func (j *judge) close() error {
	if j.coverage == nil {
		return j.on.stop()
	}
	return errors.Join(j.on.stop(), j.coverage.Close())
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
	return len(j.findings) >= check.MaxFindings || j.task.Job.FailFast && len(j.findings) > 0
}

// examine decides on one input.
func (j *judge) examine(l lead, q *queue) error {
	if l.dangerous {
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
	if !j.task.Job.FailFast || !j.task.Plan.Aims || j.satisfied() {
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
	if j.on.onOld == nil || !j.rules.Suspects(s.newer) {
		return false, nil
	}
	if s.older, err = j.on.traceOld(s.input, ptrace.Options{Timeout: traceLimit}); err != nil {
		return false, err
	}
	if s.difference = differ(s.newer, s.older); s.difference.Empty() {
		return false, nil
	}
	return true, j.investigate(s)
}

// traceNew gives a lead its run, and keeps the profile and what it shows of the shipped files.
func (j *judge) traceNew(l *lead, limit time.Duration) error {
	run, err := j.on.see(j.on.onNew, l.input, ptrace.Options{Timeout: limit})
	if err == nil {
		l.seen, j.profiles[digest.Of(l.input)] = &run, run.Profile
		j.usage.observe(j.target, run.Trace)
	}
	if err == nil && j.task.Job.Audit {
		j.census.Add(run, !j.task.isFound() && slices.ContainsFunc(j.target.Seeds, func(seed []byte) bool { return bytes.Equal(seed, l.input) }))
	}
	return err
}
