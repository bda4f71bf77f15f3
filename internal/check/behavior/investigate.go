package behavior

import (
	"slices"
	"strings"
	"time"

	"lilygate/internal/check"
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
	shrunk         *shrinking
}

// excuse is a rule by which a difference is no finding. If it applies, it returns what to say of that.
// It may narrow the suspect's difference for the rules that follow.
type excuse struct {
	name  string
	kind  report.Kind
	apply func(*judge, *suspect) (text string, applies bool, err error)
}

// excuses is in the order in which they are tried, the cheapest first.
var excuses = []excuse{
	{"harmless", report.Capability, isHarmless},
	{"slight", "", isSlight},
	{"repeat", "", isRepeat},
	{"circumstance", report.Capability, isCircumstances},
	{"flaky", report.Flaky, isFlaky},
	{"base-system", report.Environment, isBaseSystems},
	{"script", report.Script, isScripts},
	{"unkeyed", report.Capability, isUnkeyed},
	{"dependency", report.Environment, isDependencys},
	{"lookup", report.Capability, isLookup},
	{"documented", report.Capability, isDocumented},
}

// investigate turns a suspect into a finding, unless a rule excuses it.
func (j *judge) investigate(s suspect) error {
	for _, rule := range excuses {
		text, applies, err := rule.apply(j, &s)
		if applies && text != "" {
			j.note(report.Note{Kind: rule.kind, Rule: rule.name, Text: text}, s.input)
		}
		if applies || err != nil {
			return err
		}
	}
	return j.file(s)
}

func isHarmless(j *judge, s *suspect) (string, bool, error) {
	harmless := j.task.Plan.Refines && !j.rules.Bypasses(s.newer, s.older) && oracle.IsBenign(s.newer.Trace, s.difference)
	return "The new version sandboxes itself, prints a diagnostic or uses a temporary file: " + kinds(s.difference) + ".", harmless, nil
}

// isRepeat leaves what is new of a known cause with its finding.
func isRepeat(j *judge, s *suspect) (_ string, _ bool, err error) {
	if s.newer, err = j.on.replay(*s); err != nil {
		return "", false, err
	}
	cause := j.causeOf(*s)
	if excused := cause.repeats(j.documented); excused >= 0 && j.documented[excused].difference.Covers(s.difference) {
		return "", true, nil
	}
	known := cause.repeats(j.causes)
	if known >= 0 {
		j.widen(known, *s)
	}
	return "", known >= 0, nil
}

// isFlaky takes NEW's first replay from the rule before.
func isFlaky(j *judge, s *suspect) (_ string, _ bool, err error) {
	first, times := s.difference, replays
	if first.IsSlight() && slices.ContainsFunc(s.newer.Events, func(e trace.Event) bool { return e.Process > 0 }) && s.newer.Finished {
		times = racyReplays
	}
	for i := range times {
		if i > 0 {
			if _, repeat, err := isRepeat(j, s); repeat || err != nil {
				return "", repeat, err
			}
		}
		if s.older, err = j.on.traceOld(s.input, ptrace.Options{Timeout: patientLimit, Fresh: true}); err != nil {
			return "", false, err
		}
		s.difference = s.difference.Common(j.rules.Differ(s.newer, s.older))
		if s.difference.Empty() {
			return "A difference in " + callsIn(first) + " did not come back when replayed.", true, nil
		}
	}
	return "", false, nil
}

// isBaseSystems leaves the part of a difference that OLD does not show even on NEW's base system.
func isBaseSystems(j *judge, s *suspect) (string, bool, error) {
	control, ran, err := j.on.traceControl(s.input, ptrace.Options{Timeout: patientLimit, Fresh: true})
	if !ran {
		return "", false, err
	}
	if own := s.difference.Common(j.rules.Differ(s.newer, control)); !own.Empty() {
		s.difference = own
		return "", false, nil
	}
	if s.difference.Common(oracle.Difference{Added: s.newer.Capabilities}).Added != nil {
		j.refer(*s)
	}
	return "The difference in " + kinds(s.difference) + " comes from the suite's base system: the old version shows it there too.", true, nil
}

func isScripts(j *judge, s *suspect) (string, bool, error) {
	asked, err := j.askedFor(*s)
	return "A script that the versions take differently makes a difference in " + kinds(s.difference) + ", by the usual way.", asked, err
}

// isDependencys excuses what someone will look for in the dependencies, and the small habits of another package's program.
func isDependencys(j *judge, s *suspect) (string, bool, error) {
	if s.fromDependency = j.on.comesFromDependency(*s); !s.fromDependency {
		return "", false, nil
	}
	text := "The difference in " + kinds(s.difference) + " comes from a dependency: the old version shows it too with the new ones."
	if j.refer(*s) {
		return text + " Each that changed is vetted on this input.", true, nil
	}
	return text + " It lies in a program that both start.", oracle.IsLeftToPrograms(s.newer.Trace, s.difference), nil
}

// refer passes an input on to those who vet the dependencies, and reports whether someone will.
func (j *judge) refer(s suspect) bool {
	if !j.task.Job.Refers || slices.ContainsFunc(j.referred, func(d oracle.Difference) bool { return d.Covers(s.difference) }) {
		return j.task.Job.Refers
	}
	if len(j.referred) == check.MaxFindings {
		return false
	}
	j.referred, j.leads = append(j.referred, s.difference), append(j.leads, job.Lead{Target: j.target.Name, Input: s.input})
	return true
}

// callsIn leaves out what the calls act on. A server that picks a port by chance would else have a note for each.
func callsIn(difference oracle.Difference) string {
	calls := slices.Concat(difference.Added, difference.Missing)
	for i, use := range calls {
		calls[i], _, _ = strings.Cut(use, " ")
	}
	return strings.Join(oracle.ProfileOf(calls), ", ")
}

func kinds(difference oracle.Difference) string {
	return strings.Join(slices.Concat(difference.Added, difference.Missing), ", ")
}
