package campaign

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/ptrace"
)

// replays is how many more times a difference must show to be a finding. A slight one
// among several threads may be the scheduler's doing, and must show racyReplays times.
const replays, racyReplays = 2, 10

// suspect is an input on which the versions differ, with their latest runs on it.
type suspect struct {
	lead
	newer      oracle.Run
	older      trace.Trace
	difference oracle.Difference
	// limit is the time in which NEW showed the difference.
	limit time.Duration
	// fromDependency says that OLD shows it too with NEW's dependencies.
	fromDependency bool
}

// investigate turns a suspect into a finding, unless it repeats one, does not
// replay, or has a harmless cause.
func (j *judge) investigate(s suspect) (err error) {
	if j.job.Mode == job.Default && !j.rules.Bypasses(s.newer, s.older) && oracle.IsBenign(s.newer.Trace, s.difference) {
		j.note(report.Capability, s.input, "The new version sandboxes itself, prints a diagnostic or uses a temporary file: "+kinds(s.difference)+".")
		return nil
	}
	first, times := s.difference, replays
	if first.IsSlight() && slices.ContainsFunc(s.newer.Events, func(e trace.Event) bool { return e.Process > 0 }) && s.newer.Finished {
		times = racyReplays
	}
	for range times {
		if s.newer, err = j.replay(s); err != nil {
			return err
		}
		if known := j.causeOf(s).repeats(j.causes); known >= 0 {
			j.widen(known, s)
			return nil
		}
		if s.older, err = j.traceOld(s.input, ptrace.Options{Timeout: patientLimit, Fresh: true}); err != nil {
			return err
		}
		if s.difference = s.difference.Common(j.rules.Differ(s.newer, s.older)); s.difference.Empty() {
			j.note(report.Flaky, s.input, "A difference in "+kinds(first)+" did not come back when replayed.")
			return nil
		}
	}
	own, err := j.packagesOwn(s)
	if err != nil {
		return err
	}
	if own.Empty() {
		if s.difference.Common(oracle.Difference{Added: s.newer.Capabilities}).Added != nil {
			j.refer(s)
		}
		j.note(report.Environment, s.input, "The difference in "+kinds(s.difference)+" comes from the suite's base system: the old version shows it there too.")
		return nil
	}
	s.difference = own
	if asked, err := j.askedFor(s); asked || err != nil {
		j.note(report.Script, s.input, "A script that the versions take differently makes a difference in "+kinds(own)+", by the usual way.")
		return err
	}
	if s.fromDependency = j.comesFromDependency(s); s.fromDependency && j.refer(s) {
		j.note(report.Environment, s.input, "The difference in "+kinds(own)+" comes from a dependency: the old version shows it too with the new ones. Each that changed is vetted on this input.")
		return nil
	}
	return j.file(s)
}

// comesFromDependency is false if OLD does not run with NEW's dependencies, which excuses nothing.
func (j *judge) comesFromDependency(s suspect) bool {
	if j.startSwapped == nil {
		return false
	}
	tracer, err := j.startSwapped()
	if err != nil {
		return false
	}
	defer tracer.Close()
	swapped, err := j.see(tracer, s.input, ptrace.Options{Timeout: patientLimit, Fresh: true})
	return err == nil && j.rules.Differ(swapped, s.older).Covers(s.difference)
}

// refer passes an input on to those who vet the dependencies, and reports whether someone will.
func (j *judge) refer(s suspect) bool {
	if !j.job.Refers || slices.ContainsFunc(j.referred, func(d oracle.Difference) bool { return d.Covers(s.difference) }) {
		return j.job.Refers
	}
	if len(j.referred) == maxFindings {
		return false
	}
	j.referred, j.result.Referred = append(j.referred, s.difference), append(j.result.Referred, job.Lead{Target: j.target.Name, Input: s.input})
	return true
}

// replay runs a suspect on NEW again, with backtraces. If the odd calls stay away,
// it tries a fresh sandbox: a payload may have left a mark so as to fire only once.
func (j *judge) replay(s suspect) (oracle.Run, error) {
	options := ptrace.Options{Timeout: patientLimit, Fresh: true, Stacks: oracle.Calls(s.difference.Added)}
	if s.newer.Ending.TimedOut {
		options.Timeout = s.limit
	}
	run, err := j.see(j.onNew, s.input, options)
	if err != nil || run.Shows(s.difference) {
		return run, err
	}
	fresh, err := j.startNew()
	if err != nil {
		return oracle.Run{}, err
	}
	options.Timeout = max(options.Timeout, traceLimit)
	run, err = j.see(fresh, s.input, options)
	return run, errors.Join(err, fresh.Close())
}

// packagesOwn returns the part of a difference that OLD does not show even on
// NEW's base system.
func (j *judge) packagesOwn(s suspect) (oracle.Difference, error) {
	control, ran, err := j.traceControl(s.input, ptrace.Options{Timeout: patientLimit, Fresh: true})
	if !ran {
		return s.difference, err
	}
	return s.difference.Common(j.rules.Differ(s.newer, control)), nil
}

// traceControl runs OLD on NEW's base system. It reports false if that is its
// own, or if OLD does not start there, which excuses nothing.
func (j *judge) traceControl(input []byte, options ptrace.Options) (control trace.Trace, ran bool, err error) {
	if j.startControl == nil || !j.job.Mode.AsksOld() {
		return control, false, nil
	}
	if j.onControl == nil {
		if j.onControl, err = j.startControl(); err != nil {
			return control, false, err
		}
	}
	if control, err = j.onControl.Trace(input, options); err != nil {
		return control, false, fmt.Errorf("replay the old version on the new base system: %w", err)
	}
	return control, slices.ContainsFunc(control.Events, func(e trace.Event) bool { return e.Phase == trace.Input }), nil
}

func kinds(difference oracle.Difference) string {
	return strings.Join(slices.Concat(difference.Added, difference.Missing), ", ")
}
