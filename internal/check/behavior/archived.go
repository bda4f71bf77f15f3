package behavior

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/ptrace"
)

// archiveReplayTime bounds the tracing of one target's corpus on the archive's binaries.
const archiveReplayTime = 10 * time.Second

func (k *Task) onArchived(program ptrace.Program) ptrace.Program {
	program.Root = append(slices.Clone(program.Root), k.Archived)
	return program
}

// replayArchived looks for a capability that the archive's binaries use, and that neither the rebuild nor OLD does.
func (j *judge) replayArchived(ctx context.Context, inputs [][]byte) (replayed int, err error) {
	if j.task.Archived == "" {
		return 0, nil
	}
	tracer, err := ptrace.NewTracer(ctx, j.task.Workshop.Sandbox, j.task.onArchived(j.target.newer), change.Change{})
	if err != nil {
		return 0, fmt.Errorf("start the archive's binaries: %w", err)
	}
	defer func() { err = errors.Join(err, tracer.Close()) }()
	var excused oracle.Profile
	for until := time.Now().Add(archiveReplayTime); replayed < len(inputs) && time.Now().Before(until); replayed++ {
		s := suspect{lead: lead{input: inputs[replayed]}}
		if s.newer, err = j.on.see(tracer, s.input, ptrace.Options{Timeout: traceLimit}); err != nil {
			return replayed, err
		}
		if s.difference = oracle.Gains(s.newer.Capabilities, excused, nil); s.difference.Empty() {
			continue
		}
		if err := j.confirmArchived(tracer, &s); err != nil {
			return replayed, err
		}
		if !s.difference.Empty() && !oracle.IsBenign(s.newer.Trace, s.difference) {
			finding := j.findingOf(s)
			finding.Archived, finding.Locations = true, []report.Location{}
			j.findings = append(j.findings, finding)
			return replayed + 1, nil
		}
		excused = excused.Join(s.newer.Capabilities)
	}
	return replayed, nil
}

// confirmArchived leaves of a suspect's difference what only the archive's binaries show, each time.
func (j *judge) confirmArchived(onArchived *ptrace.Tracer, s *suspect) (err error) {
	options := ptrace.Options{Timeout: patientLimit, Fresh: true}
	for i := 0; i < replays && err == nil && !s.difference.Empty(); i++ {
		rebuilt, newErr := j.on.see(j.on.onNew, s.input, options)
		older, oldErr := j.on.traceOld(s.input, options)
		s.newer, err = j.on.see(onArchived, s.input, options)
		had := rebuilt.Capabilities.Join(oracle.Capabilities(older, s.input))
		s.older, s.difference, err = older, s.difference.Common(oracle.Gains(s.newer.Capabilities, had, nil)), errors.Join(err, newErr, oldErr)
	}
	return err
}
