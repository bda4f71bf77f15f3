package behavior

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/sanitizer"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/ptrace"
)

// fault is a sanitizer's complaint, with the first input that drew it.
type fault struct {
	sanitizer.Fault
	input []byte
}

// sanitize replays a target's inputs under AddressSanitizer and UBSan, and notes
// each fault that OLD does not have. OLD is built only if there is one to ask about.
func sanitize(ctx context.Context, k *Task, t *target, inputs [][]byte) (notes []report.Note, _ error) {
	faults, err := faultsOf(ctx, k, k.New, t, inputs)
	if err != nil || len(faults) == 0 {
		return nil, err
	}
	known := map[string]bool{}
	if k.Old != nil {
		// An old bug may show on OLD with another input than on NEW.
		var suspects [][]byte
		for _, f := range faults {
			suspects = append(suspects, f.input)
		}
		older, err := faultsOf(ctx, k, k.Old, t, append(suspects, inputs...))
		if err != nil {
			return nil, err
		}
		for _, f := range older {
			known[f.Signature()] = true
		}
	}
	for _, f := range faults {
		if !known[f.Signature()] {
			notes = append(notes, report.Note{
				Kind: report.Crash, Target: t.Name, InputSHA256: digest.Of(f.input), Input: f.input, Stack: f.Stack,
				Text: fmt.Sprintf("A sanitizer finds a fault that is new in this release: %s.", f.Signature()),
			})
		}
	}
	return notes, nil
}

// maxFaults bounds the distinct faults that are kept of a target.
const maxFaults = 200

// faultsOf returns each distinct one, from as many inputs as there is time for.
func faultsOf(ctx context.Context, k *Task, s *check.Side, t *target, inputs [][]byte) (faults []fault, err error) {
	variant, err := s.Builder.Sanitized(ctx, s.Env, s.Packages)
	if err != nil {
		return nil, err
	}
	program, err := s.Builder.VariantProgram(ctx, s.Installation, variant, t.Target)
	if err != nil {
		return nil, err
	}
	defer k.Watcher.Begin(check.Fuzzing, fmt.Sprintf("replaying the corpus on %s (%s) with sanitizers", s.Release.Package, t.Name))()
	tracer, err := ptrace.NewTracer(ctx, k.Workshop.Sandbox, program, change.Change{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tracer.Close()) }()
	seen, ran, deadline := map[string]bool{}, false, time.Now().Add(max(minDrain, t.share))
	for _, input := range inputs {
		if time.Now().After(deadline) {
			break
		}
		run, err := tracer.Trace(input, ptrace.Options{Timeout: patientLimit, Errors: true})
		if err != nil {
			return nil, err
		}
		ran = ran || run.Consumed
		for _, f := range sanitizer.Read(string(run.Errors), build.SourceDir) {
			if !seen[f.Signature()] && len(faults) < maxFaults {
				seen[f.Signature()], faults = true, append(faults, fault{Fault: f, input: input})
			}
		}
	}
	if !ran && len(faults) == 0 {
		return nil, fmt.Errorf("%s gets through no input when built with sanitizers", s.Release.Package)
	}
	return faults, nil
}
