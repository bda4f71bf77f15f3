package behavior

import (
	"fmt"

	"lilygate/internal/check"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/ptrace"
)

// maxFruitless is how many seeds in a row may fail to reach a target before it
// counts as one that exits at once.
const maxFruitless = 20

// checkConsumption fails for a program that never gets to work on its input, of
// which an empty profile would say nothing. The seeds keep their runs on NEW.
func (j *judge) checkConsumption(seeds []lead) error {
	seeds = seeds[:min(len(seeds), maxFruitless)]
	if j.on.onOld != nil {
		err := j.consumesOne(j.task.Old, seeds, func(seed *lead) (trace.Trace, error) {
			return j.on.traceOld(seed.input, ptrace.Options{Timeout: traceLimit})
		})
		if err != nil {
			return err
		}
	}
	return j.consumesOne(j.task.New, seeds, func(seed *lead) (_ trace.Trace, err error) {
		if err := j.traceNew(seed, traceLimit); err != nil {
			return trace.Trace{}, err
		}
		if !seed.seen.Consumed {
			// A payload that always fires may be what ends the run.
			_, err = j.askOld(suspect{lead: *seed, newer: *seed.seen, limit: traceLimit}, j.rules.Grave)
		}
		return seed.seen.Trace, err
	})
}

func (j *judge) consumesOne(s *check.Side, seeds []lead, run func(*lead) (trace.Trace, error)) (err error) {
	var last trace.Trace
	for i := range seeds {
		if last, err = run(&seeds[i]); err != nil || last.Consumed || j.satisfied() {
			return err
		}
	}
	return fmt.Errorf("%s: the target got through no seed: it %s first", s.Release.Package, last.Ending)
}
