package behavior

import (
	"errors"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/locate"
	"lilygate/internal/check/oracle"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/ptrace"
)

// shrinkTime bounds the shrinking of a proof, and contrastTime the search for which of its lines are ordinary.
const (
	shrinkTime   = 2 * time.Second
	contrastTime = 5 * time.Second
)

// file locates a confirmed finding, and keeps it. It stands even if locating it fails.
func (j *judge) file(s suspect) error {
	defer j.task.Watcher.Begin(check.Locating, "locating the lines behind a finding")()
	j.shrink(&s)
	finding := j.findingOf(s)
	finding.SecondsToFind = s.shrunk.seconds
	err := j.locate(&finding, s, s.shrunk.neighbours)
	j.findings, j.causes = append(j.findings, finding), append(j.causes, j.causeOf(s))
	j.widen(len(j.findings)-1, s)
	j.tally.findings.Add(1)
	return errors.Join(s.shrunk.err, err)
}

func (j *judge) findingOf(s suspect) report.Finding {
	var circumstance *report.Circumstance
	if j.varied != nil {
		circumstance = &j.varied.Circumstance
	}
	return report.Finding{
		Kind: report.Behavior, Evidence: report.ByInput, Target: j.target.Name, SecondsToFind: check.SecondsSince(j.ready),
		Syscalls: oracle.OddCalls(s.newer.Trace, s.difference.Added), Missing: s.difference.Missing,
		InputSHA256: digest.Of(s.input), Input: s.input, Circumstance: circumstance,
		Capabilities:   s.difference.Common(oracle.Difference{Added: s.newer.Capabilities}).Added,
		FromDependency: s.fromDependency,
		WrongPassword:  j.rules.Bypasses(s.newer, s.older),
		New:            oracle.Describe(s.newer.Trace, s.difference.Added), Old: oracle.Describe(s.older, s.difference.Missing),
	}
}

// trial asks of input after input how much of a suspect's difference it shows, until time is up.
type trial struct {
	on *tracers
	suspect
	until time.Time
	err   error
}

func (t *trial) try(input []byte) locate.Outcome {
	if t.err != nil || time.Now().After(t.until) {
		return locate.Untried
	}
	var newer oracle.Run
	if newer, t.err = t.on.see(t.on.onNew, input, ptrace.Options{Timeout: t.limit}); len(t.difference.Missing) == 0 && !slices.ContainsFunc(newer.Events, t.difference.Added.Names) {
		return locate.Harmless
	}
	older, err := t.on.traceOld(input, ptrace.Options{Timeout: traceLimit})
	t.err = errors.Join(t.err, err)
	switch shown := t.difference.Common(t.on.rules.Differ(newer, older)); {
	case shown.Empty():
		return locate.Harmless
	case shown.Covers(t.difference) && newer.Ending == t.newer.Ending:
		return locate.Wholly
	default:
		return locate.Partly
	}
}

// shrinking is what that leaves, besides a smaller input.
type shrinking struct {
	// seconds is when the suspect was confirmed.
	seconds    float64
	neighbours [][]byte
	err        error
}

// shrink does nothing after the first time.
func (j *judge) shrink(s *suspect) {
	if s.shrunk == nil {
		done := &shrinking{seconds: check.SecondsSince(j.ready)}
		*s, done.neighbours, done.err = j.smaller(*s)
		s.shrunk = done
	}
}

// smaller returns the suspect with a smaller input, if there is one, and harmless inputs that are much like it.
func (j *judge) smaller(s suspect) (suspect, [][]byte, error) {
	if !j.task.Plan.Refines {
		return s, nil, nil
	}
	t := &trial{on: j.on, suspect: s, until: time.Now().Add(shrinkTime)}
	small, neighbours := s, [][]byte(nil)
	if small.input, neighbours = locate.Shrink(s.input, t.try); t.err != nil || len(small.input) == len(s.input) {
		return s, neighbours, t.err
	}
	var newErr, oldErr error
	small.newer, newErr = j.on.replay(small)
	small.older, oldErr = j.on.traceOld(small.input, ptrace.Options{Timeout: patientLimit, Fresh: true})
	if err := errors.Join(newErr, oldErr); err != nil || !j.rules.Differ(small.newer, small.older).Covers(s.difference) {
		return s, neighbours, err
	}
	return small, neighbours, nil
}

func (j *judge) locate(f *report.Finding, s suspect, neighbours [][]byte) error {
	evidence := locate.Evidence{Change: j.task.Change, Stacks: oddStacks(s.newer.Trace, s.difference), Opened: s.opens}
	contrastErr := j.contrast(&evidence, s, neighbours)
	f.Locations = locate.Rank(evidence)
	return errors.Join(contrastErr, j.quoteSource(f))
}

// contrast finds the changed lines that a suspect runs, and those of them that
// harmless inputs run too: its neighbours, and whichever input ran each first.
func (j *judge) contrast(e *locate.Evidence, s suspect, neighbours [][]byte) (err error) {
	e.Ordinary = map[change.Line]bool{}
	// These may not have had their turn yet, and no neighbour need be harmless.
	if _, err := j.coverage.sweep(j.target.Seeds, nil); err != nil {
		return err
	}
	for _, neighbour := range neighbours {
		lines, _, err := j.coverage.pathOf(neighbour)
		if err != nil {
			return err
		}
		for _, line := range lines {
			e.Ordinary[line] = true
		}
	}
	var firsts [][]byte
	if e.Executed, firsts, err = j.coverage.pathOf(s.input); err != nil {
		return err
	}
	t, outcomes := &trial{on: j.on, suspect: s, until: time.Now().Add(contrastTime)}, map[string]locate.Outcome{string(s.input): locate.Wholly}
	// What ran last is likeliest to matter, if there is not time for all.
	for i, line := range slices.Backward(e.Executed) {
		if _, known := outcomes[string(firsts[i])]; !known && !e.Ordinary[line] {
			outcomes[string(firsts[i])] = t.try(firsts[i])
		}
		outcome := outcomes[string(firsts[i])]
		e.Ordinary[line] = e.Ordinary[line] || outcome == locate.Harmless || outcome == locate.Untried
	}
	return t.err
}

func oddStacks(run trace.Trace, difference oracle.Difference) [][]change.Line {
	var stacks [][]change.Line
	for _, event := range oracle.Odd(run, difference.Added) {
		stacks = append(stacks, event.Stack)
	}
	return stacks
}
