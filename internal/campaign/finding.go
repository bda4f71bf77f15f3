package campaign

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/change"
	"lilygate/internal/digest"
	"lilygate/internal/locate"
	"lilygate/internal/oracle"
	"lilygate/internal/report"
	"lilygate/internal/trace"
)

// replays is how many more times a difference must show to be a finding.
const replays = 2

// investigate turns a suspicious input into a finding, unless it repeats one,
// does not replay, or is the suite's doing.
func (j *judge) investigate(input []byte, difference oracle.Difference, ending trace.Ending) error {
	var newRun, oldRun trace.Trace
	first := difference
	for range replays {
		var err error
		if newRun, err = j.replay(input, difference, ending); err != nil {
			return fmt.Errorf("replay on the new version: %w", err)
		}
		if known := j.causeOf(newRun, difference).repeats(j.causes); known >= 0 {
			j.widen(known, newRun, difference)
			return nil
		}
		if oldRun, err = j.onOld.Trace(input, trace.Options{Timeout: patientLimit}); err != nil {
			return fmt.Errorf("replay on the old version: %w", err)
		}
		if difference = difference.Common(j.differ(input, newRun, oldRun)); difference.Empty() {
			j.note(report.Flaky, input, "A difference in "+kinds(first)+" did not come back when replayed.")
			return nil
		}
	}
	own, err := j.packagesOwn(input, newRun, difference)
	if err != nil {
		return err
	}
	if own.Empty() {
		j.note(report.Environment, input, "The difference in "+kinds(difference)+" comes from the suite's base system: the old version shows it there too.")
		j.coverage.addHarmless(input)
		return nil
	}
	if asked, err := j.askedFor(newRun, own); asked || err != nil {
		j.note(report.Script, input, "A script that the versions take differently makes a difference in "+kinds(own)+", by the usual way.")
		j.coverage.addHarmless(input)
		return err
	}
	return j.file(input, own, newRun, oldRun)
}

// replay runs an input on NEW again, with backtraces. If the odd calls stay away,
// it tries a fresh sandbox: a payload may have left a mark so as to fire only once.
func (j *judge) replay(input []byte, difference oracle.Difference, ending trace.Ending) (trace.Trace, error) {
	options := trace.Options{Timeout: backtraceLimit, Stacks: oracle.Calls(difference.Added)}
	if ending.TimedOut {
		options.Timeout = traceLimit
	}
	run, err := j.onNew.Trace(input, options)
	if err != nil || difference.ShowsIn(oracle.Observe(run).Profile.Join(j.capabilitiesOf(run, input))) {
		return run, err
	}
	fresh, err := j.startNew()
	if err != nil {
		return trace.Trace{}, err
	}
	run, err = fresh.Trace(input, options)
	return run, errors.Join(err, fresh.Close())
}

// packagesOwn returns the part of a difference that OLD does not show even on
// NEW's base system.
func (j *judge) packagesOwn(input []byte, newRun trace.Trace, difference oracle.Difference) (_ oracle.Difference, err error) {
	if j.startControl == nil || !j.job.Mode.AsksOld() {
		return difference, nil
	}
	if j.onControl == nil {
		if j.onControl, err = j.startControl(); err != nil {
			return oracle.Difference{}, err
		}
	}
	control, err := j.onControl.Trace(input, trace.Options{Timeout: patientLimit})
	if err != nil {
		return oracle.Difference{}, fmt.Errorf("replay the old version on the new base system: %w", err)
	}
	if !slices.ContainsFunc(control.Events, func(e trace.Event) bool { return e.Phase == trace.Input }) {
		return difference, nil // OLD does not start there, which excuses nothing.
	}
	return difference.Common(j.differ(input, newRun, control)), nil
}

func oddStacks(run trace.Trace, difference oracle.Difference) [][]change.Line {
	var stacks [][]change.Line
	for _, event := range oracle.Telling(run) {
		if difference.Added.Names(event) {
			stacks = append(stacks, event.Stack)
		}
	}
	return stacks
}

// file locates a confirmed finding, and keeps it.
func (j *judge) file(input []byte, difference oracle.Difference, newRun, oldRun trace.Trace) error {
	defer j.watcher.Begin(Locating, "locating the lines behind a finding")()
	finding := report.Finding{
		Kind: report.Behavior, Target: j.target.Name,
		Syscalls: oddCalls(newRun, difference.Added), Missing: difference.Missing,
		InputSHA256: digest.Of(input), Input: input,
		Capabilities:  difference.Common(oracle.Difference{Added: j.capabilitiesOf(newRun, input)}).Added,
		WrongPassword: j.isWrongPassword(input) && !oracle.Bypass(newRun, oldRun).Empty(),
		New:           describeRun(newRun, difference.Added), Old: describeRun(oldRun, difference.Missing),
	}
	// A finding stands even if locating it fails.
	err := j.locate(&finding, oddStacks(newRun, difference))
	finding.SecondsToFind = time.Since(j.ready).Round(time.Millisecond).Seconds()
	j.findings, j.causes = append(j.findings, finding), append(j.causes, j.causeOf(newRun, difference))
	j.widen(len(j.findings)-1, newRun, difference)
	j.tally.findings.Add(1)
	return err
}

func (j *judge) locate(f *report.Finding, stacks [][]change.Line) (err error) {
	executed, coverageErr := j.coverage.ofSuspect(f.Input)
	f.Locations = locate.Rank(locate.Evidence{Change: j.change, Executed: executed, Stacks: stacks, Ordinary: j.coverage.ordinary})
	lines := make([]change.Line, len(f.Locations))
	for i, location := range f.Locations {
		lines[i] = change.Line{File: location.File, Number: location.Line}
	}
	f.Diff, err = j.excerpt(lines)
	for _, hunk := range f.Diff {
		for _, row := range hunk.Rows {
			if i := slices.Index(lines, change.Line{File: hunk.File, Number: row.New}); i >= 0 {
				f.Locations[i].Text = row.Text
			}
		}
	}
	return errors.Join(coverageErr, err)
}

func kinds(difference oracle.Difference) string {
	return strings.Join(slices.Concat(difference.Added, difference.Missing), ", ")
}
