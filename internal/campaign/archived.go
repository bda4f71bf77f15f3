package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check/debdiff"
	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/ptrace"
)

// archiveReplayTime bounds the tracing of one target's corpus on the archive's binaries.
const archiveReplayTime = 10 * time.Second

// takeArchived unpacks the binaries that the archive has of NEW, if it has any. They need not be what the source gives.
func (c *campaign) takeArchived(ctx context.Context) error {
	s := c.newer
	if !c.aims() || c.job.Through != nil || s.release.Package.Directory == "" || c.job.Recipe.Script != nil {
		return nil
	}
	rebuilt, err := s.ships(ctx)
	if err != nil {
		return err
	}
	installed := s.installed(rebuilt)
	debs, err := c.workshop.Archive.Binaries(ctx, s.release.Home(), s.release.Package, func(name string) bool { return slices.Contains(installed, name) })
	if err == nil && len(debs) > 0 {
		c.archived, err = s.builder.Archived(ctx, debs)
	}
	return err
}

func (c *campaign) compareArchived(ctx context.Context) {
	err := c.takeArchived(ctx)
	if err == nil && c.archived.Overlay != "" {
		var manifest debdiff.Manifest
		manifest, err = debdiff.Read(ctx, c.newer.builder, c.archived.Debs)
		c.archivedGains = debdiff.Gains(manifest, c.newer.manifest, c.older.manifest)
		c.noteGains("In the archive's build, and not in a rebuild, ", c.archivedGains)
	}
	if err != nil {
		c.setAside("The archive's own build", err)
	}
}

func (c *campaign) onArchived(program ptrace.Program) ptrace.Program {
	program.Root = append(slices.Clone(program.Root), c.archived.Overlay)
	return program
}

// replayArchived looks for a capability that the archive's binaries use, and that neither the rebuild nor OLD does.
func (j *judge) replayArchived(ctx context.Context, inputs [][]byte) (replayed int, err error) {
	if j.archived.Overlay == "" {
		return 0, nil
	}
	tracer, err := ptrace.NewTracer(ctx, j.workshop.Sandbox, j.onArchived(j.target.newer), change.Change{})
	if err != nil {
		return 0, fmt.Errorf("start the archive's binaries: %w", err)
	}
	defer func() { err = errors.Join(err, tracer.Close()) }()
	var excused oracle.Profile
	for until := time.Now().Add(archiveReplayTime); replayed < len(inputs) && time.Now().Before(until); replayed++ {
		s := suspect{lead: lead{input: inputs[replayed]}}
		if s.newer, err = j.see(tracer, s.input, ptrace.Options{Timeout: traceLimit}); err != nil {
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
		rebuilt, newErr := j.see(j.onNew, s.input, options)
		older, oldErr := j.traceOld(s.input, options)
		s.newer, err = j.see(onArchived, s.input, options)
		had := rebuilt.Capabilities.Join(oracle.Capabilities(older, s.input))
		s.older, s.difference, err = older, s.difference.Common(oracle.Gains(s.newer.Capabilities, had, nil)), errors.Join(err, newErr, oldErr)
	}
	return err
}
