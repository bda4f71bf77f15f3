package prepare

import (
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
)

// weighShortfall tells where NEW's build did less than a build daemon's would, and so may ship something else.
func (p *Pair) weighShortfall() {
	switch p.newer.Subject().Genuine.Shortfall {
	case build.NoShortfall:
	case build.TestsFailed:
		p.Note(report.Build, "The package's tests failed here. The build went on without the rest of them.")
	case build.TestsCutShort:
		p.Note(report.Build, "The package's tests ran out of time. The build went on without the rest of them.")
	case build.Lenient:
		p.weighLeniency()
	}
}

// weighLeniency lets no release choose the options that it is vetted with, by failing under the real ones.
func (p *Pair) weighLeniency() {
	if p.older == nil || p.older.Subject().Genuine.Shortfall == build.Lenient {
		p.Note(report.Build, "The package builds here only with nocheck and nostrip, which a build daemon does not set.")
		return
	}
	p.Failures = append(p.Failures, report.Failure{
		Cause: "unlike the old version, it builds here only with nocheck and nostrip, which a build daemon does not set",
		Advice: "Read what the change does in the tests, and where debian/rules looks at DEB_BUILD_OPTIONS. " +
			"That part of the build was not seen.",
		Log: p.newer.Subject().Genuine.Refusal, Tail: p.Workshop.Tail(p.newer.Subject().Genuine.Refusal),
	})
}
