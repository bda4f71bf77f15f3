package campaign

import (
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
)

// weighShortfall tells where NEW's build did less than a build daemon's would, and so may ship something else.
func (c *campaign) weighShortfall() {
	switch c.newer.subject().genuine.Shortfall {
	case build.NoShortfall:
	case build.TestsFailed:
		c.remark(report.Build, "The package's tests failed here. The build went on without the rest of them.")
	case build.TestsCutShort:
		c.remark(report.Build, "The package's tests ran out of time. The build went on without the rest of them.")
	case build.Lenient:
		c.weighLeniency()
	}
}

// weighLeniency lets no release choose the options that it is vetted with, by failing under the real ones.
func (c *campaign) weighLeniency() {
	if c.older == nil || c.older.subject().genuine.Shortfall == build.Lenient {
		c.remark(report.Build, "The package builds here only with nocheck and nostrip, which a build daemon does not set.")
		return
	}
	c.result.Report.Failures = append(c.result.Report.Failures, report.Failure{
		Cause: "unlike the old version, it builds here only with nocheck and nostrip, which a build daemon does not set",
		Advice: "Read what the change does in the tests, and where debian/rules looks at DEB_BUILD_OPTIONS. " +
			"That part of the build was not seen.",
		Log: c.newer.subject().genuine.Refusal, Tail: c.workshop.Tail(c.newer.subject().genuine.Refusal),
	})
}
