package behavior

import (
	"maps"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check/oracle"
	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/ptrace"
)

// baseline learns the standard behaviours: the profiles of the inherited corpus
// on NEW. It returns the inputs that must then be judged like any other: those
// that the mode would not take as standard, and the leads that could not wait.
func (j *judge) baseline(q *queue, between func()) (rest []lead, err error) {
	var seeds []lead
	for _, input := range j.target.seeds() {
		seeds = append(seeds, lead{input: input})
	}
	if err := j.checkConsumption(seeds); err != nil {
		return nil, err
	}
	cached := j.target.cachedProfiles()
	for i := 0; i < len(seeds) && !j.satisfied() && !j.target.isOverdue(); i++ {
		between()
		seed := seeds[i]
		if seed.seen == nil {
			if err := j.traceNew(&seed, traceLimit); err != nil {
				return nil, err
			}
		}
		standard, err := j.admit(*seed.seen, cached, i < max(1, len(j.target.Seeds)))
		if err != nil {
			return nil, err
		}
		urgent := q.takeUrgent()
		if !standard {
			urgent = append(urgent, seed)
		}
		for n := range urgent {
			if err := j.examineHastily(&urgent[n], j.rules.Grave); err != nil {
				return nil, err
			}
		}
		rest = append(rest, urgent...)
	}
	return rest, nil
}

// admit makes a seed's behaviour standard, if it may be.
func (j *judge) admit(seed oracle.Run, cached map[digest.Digest]oracle.Profile, vouched bool) (standard bool, err error) {
	input := seed.Input
	onOld, known := cached[digest.Of(input)]
	if questioned := j.rules.Questions(seed); j.on.onOld != nil && (questioned || j.task.Plan.Prunes && !known) {
		older, err := j.on.traceOld(input, ptrace.Options{Timeout: patientLimit})
		if err != nil {
			return false, err
		}
		onOld = oracle.Observe(older).Profile
		if standard, err := j.answer(seed, older, vouched); !standard {
			return false, err
		}
	}
	if j.on.onOld != nil && j.task.Plan.Prunes && !slices.Equal(onOld, seed.Profile) {
		return false, nil
	}
	j.rules.Admit(seed)
	for _, event := range seed.Events {
		// A harness is started once, and any other program for each input.
		if event.Phase == trace.Input || j.target.newer.Feed != ptrace.Harness {
			j.usual[event.Call] = true
		}
	}
	return true, j.compareEndings(input, seed.Ending)
}

// answer reports whether what a seed gains may be standard. What the suite's base system does is no gain.
func (j *judge) answer(seed oracle.Run, older trace.Trace, vouched bool) (bool, error) {
	gains, standard := j.rules.Answer(seed, older, vouched)
	if !standard && !j.rules.Bypasses(seed, older) {
		control, ran, err := j.on.traceControl(seed.Input, ptrace.Options{Timeout: patientLimit})
		if !ran {
			return false, err
		}
		older.Events = slices.Concat(older.Events, control.Events)
		gains, standard = j.rules.Answer(seed, older, vouched)
	}
	if standard && len(gains) > 0 {
		text := "On ordinary inputs, the new version has gained: " + strings.Join(gains, ", ") + "."
		j.note(report.Note{Kind: report.Capability, Rule: "ordinary", Text: text}, seed.Input)
	}
	return standard, nil
}

// usualCalls returns those that the standard inputs make, or nil in a mode that does not check every execution.
func (j *judge) usualCalls() []string {
	if !j.task.Plan.Steers {
		return nil
	}
	return append(slices.Sorted(maps.Keys(j.usual)), oracle.Housekeeping()...)
}

// cachedProfiles returns the inherited inputs' profiles on OLD, if they were
// taken on this very build.
func (t *target) cachedProfiles() map[digest.Digest]oracle.Profile {
	profiles := map[digest.Digest]oracle.Profile{}
	if t.inherited.Build != "" && t.inherited.Build == buildOf(t.older) {
		for _, entry := range t.inherited.Entries {
			profiles[digest.Of(entry.Input)] = entry.Profile
		}
	}
	return profiles
}

func (t *target) isOverdue() bool {
	return !t.until.IsZero() && time.Now().After(t.until)
}
