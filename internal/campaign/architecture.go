package campaign

import (
	"context"
	"errors"
	"fmt"

	"lilygate/internal/check/buildflow"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
)

// foreignError says that a source builds no machine code for this processor.
type foreignError struct {
	release job.Release
	build.Architectures
}

func (e foreignError) Error() string {
	others := report.Printable(report.Named(e.Others))
	if e.Independent {
		return fmt.Sprintf("%s is not built for %s: its machine code is only for %s, and the rest is Architecture: all",
			e.release.Package, e.Here, others)
	}
	return fmt.Sprintf("%s is not built for %s, only for %s", e.release.Package, e.Here, others)
}

// failure tells of a release that cannot be built here.
func (e foreignError) failure() report.Failure {
	return report.Failure{
		Cause:  e.Error(),
		Advice: "Read the change by hand, or vet it on a machine of an architecture that it is built for.",
	}
}

// checkArchitecture returns a foreignError if a side's package, or its library, is not built here.
func (s *side) checkArchitecture(ctx context.Context) error {
	architectures, err := s.builder.Architectures(ctx)
	switch {
	case err != nil:
		return err
	case architectures.Foreign():
		return foreignError{release: s.release, Architectures: architectures}
	case s.library != nil:
		return s.library.checkArchitecture(ctx)
	default:
		return nil
	}
}

// checkArchitectures spares builds that no build daemon would try. If only OLD is for other
// processors, NEW is audited by itself, and the failure keeps it from passing as if it had been compared.
func (c *campaign) checkArchitectures(ctx context.Context) error {
	if err := c.newer.checkArchitecture(ctx); err != nil || c.older == nil {
		return err
	}
	err := c.older.checkArchitecture(ctx)
	foreign, isForeign := errors.AsType[foreignError](err)
	if !isForeign || c.job.Through != nil {
		return err
	}
	c.result.Report.Failures = append(c.result.Report.Failures, report.Failure{
		Cause: foreign.Error() + ", so the new version was run with nothing to compare it with",
		Advice: "Read the change by hand, and the notes on what the new version does. " +
			"Later releases can be compared with this one.",
	})
	c.older, c.job.Audit, c.uncompared = nil, true, true
	return nil
}

// noteUncomparedBuild tells what NEW's build does and an honest one need not. Without OLD's, that may be its habit.
func (c *campaign) noteUncomparedBuild() error {
	if !c.uncompared || c.newer.genuine.Record == nil {
		return nil
	}
	record, err := c.newer.genuine.Record.Open()
	if err != nil {
		return err
	}
	deeds, err := buildflow.Deeds(record)
	all, _ := buildflow.News(nil, deeds)
	for _, l := range all[:min(len(all), maxFindings)] {
		c.remark(report.Build, "The build %s.", l.Does())
	}
	return err
}
