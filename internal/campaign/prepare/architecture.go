package prepare

import (
	"context"
	"fmt"

	"lilygate/internal/check"
	"lilygate/internal/model/report"
)

// whyForeign is empty unless a side's package, or its library, has machine code only for other processors.
func (s *side) whyForeign(ctx context.Context) (string, error) {
	a, err := s.Builder.Architectures(ctx)
	others := report.Printable(report.Named(a.Others))
	switch {
	case err != nil:
		return "", err
	case a.Foreign() && a.Independent:
		return fmt.Sprintf("%s is not built for %s: its machine code is only for %s, and the rest is Architecture: all",
			s.Release.Package, a.Here, others), nil
	case a.Foreign():
		return fmt.Sprintf("%s is not built for %s, only for %s", s.Release.Package, a.Here, others), nil
	case s.library != nil:
		return s.library.whyForeign(ctx)
	default:
		return "", nil
	}
}

// checkArchitectures spares builds that no build daemon would try. If only OLD is for other
// processors, NEW is audited by itself, and the failure keeps it from passing as if it had been compared.
func (p *Pair) checkArchitectures(ctx context.Context) (err error) {
	if p.Foreign, err = p.newer.whyForeign(ctx); err != nil || p.older == nil {
		return err
	}
	if p.OldForeign, err = p.older.whyForeign(ctx); err != nil || p.OldForeign == "" || p.Foreign != "" {
		return err
	}
	if p.job.Through != nil {
		p.Foreign = p.OldForeign
		return nil
	}
	p.Fail("", &check.AdvisedError{
		Cause:  p.OldForeign + ", so the new version was run with nothing to compare it with",
		Advice: "Read the change by hand, and the notes on what the new version does. Later releases can be compared with this one.",
	})
	p.older, p.Old = nil, nil
	return nil
}
