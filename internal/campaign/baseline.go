package campaign

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/oracle"
	"lilygate/internal/report"
	"lilygate/internal/trace"
)

// maxFruitless is how many seeds in a row may fail to reach a target before it
// counts as one that exits at once.
const maxFruitless = 20

// baseline learns the standard behaviours: the profiles of the inherited corpus
// on NEW. It returns the inputs that must then be judged like any other: those
// that the mode would not take as standard, and the leads that could not wait.
func (j *judge) baseline(q *queue, between func()) (rest []lead, err error) {
	seeds := j.target.seeds()
	if j.onOld != nil {
		if err := consumesInput(j.onOld, seeds); err != nil {
			return nil, fmt.Errorf("%s: %w", j.older.release.Package, err)
		}
	}
	cached, consumed := j.target.cachedProfiles(), false
	for i := 0; i < len(seeds) && !j.satisfied() && !j.target.isOverdue(); i++ {
		between()
		seed := lead{input: seeds[i]}
		if err := j.traceNew(&seed, traceLimit); err != nil {
			return nil, err
		}
		if consumed = consumed || seed.seen.Consumed; !consumed && i+1 == min(len(seeds), maxFruitless) {
			return nil, fmt.Errorf("%s: %w", j.newer.release.Package, fruitless(seed.seen.Ending))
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
	if questioned := j.rules.Questions(seed); j.onOld != nil && (questioned || j.job.Mode.Prunes() && !known) {
		older, err := j.traceOld(input, trace.Options{Timeout: patientLimit})
		if err != nil {
			return false, err
		}
		onOld = oracle.Observe(older).Profile
		if standard, err := j.answer(seed, older, vouched); !standard {
			return false, err
		}
	}
	if j.onOld != nil && j.job.Mode.Prunes() && !slices.Equal(onOld, seed.Profile) {
		return false, nil
	}
	j.rules.Admit(seed)
	for _, event := range seed.Events {
		// A harness is started once, and any other program for each input.
		if event.Phase == trace.Input || j.target.newer.Feed != trace.Harness {
			j.usual[event.Call] = true
		}
	}
	return true, j.compareEndings(input, seed.Ending)
}

// answer reports whether what a seed gains may be standard. What the suite's base system does is no gain.
func (j *judge) answer(seed oracle.Run, older trace.Trace, vouched bool) (bool, error) {
	gains, standard := j.rules.Answer(seed, older, vouched)
	if !standard && !j.rules.Bypasses(seed, older) {
		control, ran, err := j.traceControl(seed.Input, trace.Options{Timeout: patientLimit})
		if !ran {
			return false, err
		}
		older.Events = slices.Concat(older.Events, control.Events)
		gains, standard = j.rules.Answer(seed, older, vouched)
	}
	if standard && len(gains) > 0 {
		j.note(report.Capability, seed.Input, "On ordinary inputs, the new version has gained: "+strings.Join(gains, ", ")+".")
	}
	return standard, nil
}

// usualCalls returns those that the standard inputs make, or nil in a mode that does not check every execution.
func (j *judge) usualCalls() []string {
	if !j.aims() {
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

// consumesInput fails for a program that never gets to work on its input, of
// which an empty profile would say nothing.
func consumesInput(tracer *trace.Tracer, seeds [][]byte) error {
	var last trace.Trace
	for _, input := range seeds[:min(len(seeds), maxFruitless)] {
		var err error
		if last, err = tracer.Trace(input, trace.Options{Timeout: traceLimit}); err != nil || last.Consumed {
			return err
		}
	}
	return fruitless(last.Ending)
}

func fruitless(ending trace.Ending) error {
	return fmt.Errorf("the target got through no seed: it %s first", ending)
}
