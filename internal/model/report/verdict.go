package report

import "lilygate/internal/model/ledger"

// Verdict is a campaign's conclusion.
type Verdict string

const (
	// Clean means that all of the change was examined, and nothing was found.
	Clean Verdict = "clean"
	// Unchanged means that the release ships nothing new.
	Unchanged Verdict = "unchanged"
	// Baseline means that no earlier version exists, so a first corpus was made.
	Baseline Verdict = "baseline"
	// Suspicious means that there is a finding.
	Suspicious Verdict = "suspicious"
	// Inconclusive means that a step failed, so finding nothing proves nothing.
	Inconclusive Verdict = "inconclusive"
	// Unsupported means that a part of the change is in a form that lilygate cannot examine.
	Unsupported Verdict = "unsupported"
)

// Grounds is all that a verdict rests on.
type Grounds struct {
	Findings, Failures int
	Ledger             ledger.Summary
	// First says that there is no earlier version, and Same that users would get what they have.
	First, Same bool
}

// Decide is the one place where a verdict is drawn.
func Decide(g Grounds) Verdict {
	switch {
	case g.Findings > 0:
		return Suspicious
	case g.Failures > 0:
		return Inconclusive
	case !g.Ledger.IsWhole():
		return Unsupported
	case g.First:
		return Baseline
	case g.Same:
		return Unchanged
	default:
		return Clean
	}
}

// ExitStatus returns the status with which a command reports the verdict.
func (v Verdict) ExitStatus() int {
	switch v {
	case Clean, Unchanged, Baseline:
		return 0
	case Suspicious:
		return 1
	default:
		return 3
	}
}

// Passed reports whether the release can be trusted with no person's decision.
func (v Verdict) Passed() bool {
	return v.ExitStatus() == 0
}

// Verdicts lists them all, the gravest first.
func Verdicts() []Verdict {
	return []Verdict{Suspicious, Inconclusive, Unsupported, Baseline, Unchanged, Clean}
}
