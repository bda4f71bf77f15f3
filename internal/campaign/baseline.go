package campaign

import (
	"fmt"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/oracle"
	"lilygate/internal/trace"
)

// maxFruitless is how many seeds in a row may fail to reach a target before it
// counts as one that exits at once.
const maxFruitless = 20

// baseline learns the standard behaviours: the profiles of the inherited corpus
// on NEW. It returns the inputs that the mode would not take as standard, which
// must be judged like any other.
func (j *judge) baseline() (pruned [][]byte, err error) {
	seeds := j.target.seeds()
	if err := consumesInput(j.onNew, seeds); err != nil {
		return nil, fmt.Errorf("%s: %w", j.newer.release.Package, err)
	}
	if j.onOld != nil {
		if err := consumesInput(j.onOld, seeds); err != nil {
			return nil, fmt.Errorf("%s: %w", j.older.release.Package, err)
		}
	}
	cached := j.target.cachedProfiles()
	var standard []oracle.Profile
	for _, input := range seeds {
		if !j.until.IsZero() && time.Now().After(j.until) {
			break
		}
		run, err := j.traceNew(input)
		if err != nil {
			return nil, err
		}
		if agrees, err := j.oldAgrees(input, run, cached); err != nil {
			return nil, err
		} else if !agrees {
			pruned = append(pruned, input)
			continue
		}
		standard = append(standard, oracle.Observe(run).Profile)
		j.capabilities = j.capabilities.Join(j.capabilitiesOf(run, input))
		j.coverage.addHarmless(input)
		if err := j.compareEndings(input, run.Ending); err != nil {
			return nil, err
		}
	}
	j.oracle = oracle.New(j.job.Mode, standard)
	return pruned, nil
}

// oldAgrees reports whether an inherited input may count as standard.
func (j *judge) oldAgrees(input []byte, newRun trace.Trace, cached map[digest.Digest]oracle.Profile) (bool, error) {
	if agrees, err := j.oldHasAsMuch(input, newRun); !agrees || err != nil {
		return false, err
	}
	mayBypass, onNew := j.isWrongPassword(input) && oracle.Succeeded(newRun), oracle.Observe(newRun).Profile
	if !j.job.Mode.Prunes() && !mayBypass || j.onOld == nil {
		return true, nil
	}
	if onOld, known := cached[digest.Of(input)]; known && !mayBypass {
		return slices.Equal(onOld, onNew), nil
	}
	oldRun, err := j.onOld.Trace(input, trace.Options{Timeout: traceLimit})
	if mayBypass {
		return oracle.Bypass(newRun, oldRun).Empty(), err
	}
	return slices.Equal(oracle.Observe(oldRun).Profile, onNew), err
}

// oldHasAsMuch reports whether a seed gains no grave capability.
func (j *judge) oldHasAsMuch(input []byte, newRun trace.Trace) (bool, error) {
	used := j.capabilitiesOf(newRun, input)
	if j.onOld == nil || oracle.Gains(used, nil, used).Empty() {
		return true, nil
	}
	oldRun, err := j.onOld.Trace(input, trace.Options{Timeout: patientLimit})
	had := oracle.Capabilities(oldRun, input)
	j.shared = j.shared.Join(had)
	return oracle.Gains(used, had, used).Empty(), err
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
	return fmt.Errorf("the target got through no seed: it %s first", last.Ending)
}
