package report

// Verdict is a campaign's conclusion.
type Verdict string

const (
	// Clean means that nothing was found in as much as was run.
	Clean Verdict = "clean"
	// Unchanged means that the release ships nothing new.
	Unchanged Verdict = "unchanged"
	// Baseline means that no earlier version exists, so a first corpus was made.
	Baseline Verdict = "baseline"
	// Suspicious means that there is a finding.
	Suspicious Verdict = "suspicious"
	// Inconclusive means that a step failed, so finding nothing proves nothing.
	Inconclusive Verdict = "inconclusive"
	// Unsupported means that lilygate has nothing to run.
	Unsupported Verdict = "unsupported"
)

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
