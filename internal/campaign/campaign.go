// Package campaign owns the order in which one release is vetted: one function from a job to
// a report. It knows nothing of the database, of schedules, or of who asked.
package campaign

import (
	"cmp"
	"context"

	"lilygate/internal/campaign/prepare"
	"lilygate/internal/check"
	"lilygate/internal/check/behavior"
	"lilygate/internal/check/debdiff"
	"lilygate/internal/check/screen"
	"lilygate/internal/digest"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
)

// Result is what a campaign leaves.
type Result struct {
	Report report.Report
	// Recipe is the job's, or the one that was found.
	Recipe *recipe.Recipe
	// Old holds the corpora that had to be made for OLD, and New those grown on NEW.
	Old, New corpus.Set
	// Indexes names the files of the suites from which the chroots were made.
	Indexes []digest.Digest
	// Builds names the cached layers that were made from NEW's source.
	Builds []string
	// Referred holds inputs on which NEW differs from OLD by its dependencies' doing.
	Referred []job.Lead
	// BreaksUser says that a package was built with the old library, and could not be with the new one.
	BreaksUser bool
	// Excused says that the trusted release fails in the same way, so the failure is not NEW's doing.
	Excused bool
	// Passing is set if a step failed through a fault that is not the package's,
	// and may be gone at a later try.
	Passing error
}

// campaign holds what the stages of one job have left so far.
type campaign struct {
	job  job.Job
	plan job.Plan
	pair *prepare.Pair

	check.Evidence
	shipment debdiff.Shipment
	screened screen.Outcome
	ran      behavior.Outcome
	report   report.Report
}

// Run vets a release. Whatever goes wrong is in the report, as the verdict
// inconclusive. The only error is that ctx ended, which leaves no report.
func Run(ctx context.Context, workshop chroot.Workshop, job job.Job, watcher check.Watcher) (Result, error) {
	c := newCampaign(&workshop, job, watcher)
	timed, deadline, cancel := withDeadline(ctx, workshop.Allowance)
	defer cancel()
	workshop.Announce = deadline.times(workshop.Announce)
	if c.plan.Builds {
		c.vet(timed)
	} else {
		c.screenOnly(timed)
	}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	c.Add(c.pair.Evidence)
	if timed.Err() != nil {
		// Whatever else failed was only cut off.
		c.Failures, c.Temporary = nil, nil
		c.Fail("", context.Cause(timed))
	}
	return c.conclude(ctx), nil
}

// GiveUp returns the result of a job that cannot be run at all.
func GiveUp(job job.Job, cause error) Result {
	c := newCampaign(&chroot.Workshop{}, job, check.Unwatched{})
	c.Fail("", cause)
	c.report.Failures = c.Failures
	c.report.Conclude(ledger.Summary{})
	return Result{Report: c.report, Recipe: job.Recipe}
}

func newCampaign(workshop *chroot.Workshop, j job.Job, watcher check.Watcher) *campaign {
	workshop.Announce = func(step string) func() { return watcher.Begin(check.Building, step) }
	if j.Recipe == nil {
		j.Recipe = &recipe.Recipe{Source: cmp.Or(j.Through, &j.New).Package.Name, Origin: recipe.Found, Tests: true}
	}
	opening := describeJob(j)
	if buildsUpstream(j.Pair) {
		j.Recipe = new(j.Recipe.OnTree(j.BuildDepends))
	}
	j.Ensemble = j.Recipe.With(j.Ensemble)
	j.Sanitizers = j.Sanitizers && j.Through == nil
	return &campaign{job: j, plan: j.Plan(), pair: prepare.New(workshop, j, watcher), report: opening}
}

// buildsUpstream reports whether a job is of commits that are not built by a debian/rules. Both sides go one way.
func buildsUpstream(p job.Pair) bool {
	lacksPackaging := func(r *job.Release) bool {
		return r != nil && r.Package.Commit != nil && r.Package.Commit.Control == ""
	}
	return lacksPackaging(&p.New) || lacksPackaging(p.Old)
}
