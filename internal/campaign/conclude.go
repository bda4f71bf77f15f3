package campaign

import (
	"context"

	"lilygate/internal/check/screen"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
)

// conclude fills in the ledger, and has the report draw its verdict.
func (c *campaign) conclude(ctx context.Context) Result {
	r := &c.report
	var source *change.Change
	if c.pair.Compared {
		source = &c.pair.Change
		r.Change = describeChange(ctx, c.pair.Builds, c.ran, len(c.Failures) > 0)
		r.Change.Elsewhere, r.Change.Uncompiled = c.screened.Elsewhere, c.screened.Uncompiled && len(c.ran.Code) == 0
	}
	filled := ledger.Fill(source, c.screened.Changed, c.Rows)
	summary := filled.Summarize()
	var err error
	summary.SHA256, err = c.pair.Workshop.Blobs.PutJSON(filled)
	c.Fail("", err)

	c.pair.Describe(r)
	r.New.Binaries, r.Capabilities = c.pair.New.Subject().Archived, c.screened.Capabilities
	if r.Shipped = c.shipment.Summary; r.Shipped != nil {
		r.Shipped.Architectures = c.screened.Architectures
		r.Shipped.Privileged, r.Shipped.Listens = exposureOf(c.screened.Newer, r.Capabilities)
		listUnrun(r.Shipped, c.shipment.Differences, c.ran.Used)
	}
	if c.pair.Foreign != "" {
		r.NotBuilt = c.pair.Foreign + ", so it was only screened."
	}
	r.Findings = append(r.Findings, screen.WithoutProved(screen.WithoutFeatures(c.Findings, c.Features))...)
	r.Notes = append(r.Notes, c.Notes...)
	r.Targets, r.Logs, r.Failures = append(r.Targets, c.ran.Targets...), append(r.Logs, c.ran.Logs...), c.Failures
	r.Conclude(summary)
	r.Annotated = c.annotate(ctx, filled)
	return c.result()
}

func (c *campaign) result() Result {
	result := Result{
		Report: c.report, Recipe: c.job.Recipe, Old: c.ran.Old, New: c.ran.New, Referred: c.ran.Referred, Passing: c.Temporary,
		Indexes: c.pair.Indexes(), Builds: c.pair.Layers(), BreaksUser: c.pair.BreaksUser, Excused: c.pair.Excused,
	}
	if len(c.ran.Recipe.Targets) > 0 {
		result.Recipe = &c.ran.Recipe
	}
	if c.job.Through != nil {
		result.New = nil // What is grown with one library is no corpus of either package's.
	}
	if !c.job.TrustsOld() {
		result.Old = nil
	}
	return result
}
