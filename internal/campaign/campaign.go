// Package campaign owns the vetting of one release: one function from a job to
// a report. It knows nothing of the database, of schedules, or of who asked.
package campaign

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/change"
	"lilygate/internal/chroot"
	"lilygate/internal/corpus"
	"lilygate/internal/digest"
	"lilygate/internal/job"
	"lilygate/internal/recipe"
	"lilygate/internal/report"
	"lilygate/internal/sandbox"
)

// campaign is the state of one run of a job.
type campaign struct {
	job      job.Job
	workshop chroot.Workshop
	watcher  Watcher

	// older is nil for a baseline.
	older, newer *side
	change       change.Change
	shipment     shipment
	// sharing counts the targets that are fuzzed.
	sharing int
	// ready is when the builds and the inherited corpora were.
	ready time.Time
	// covered holds the changed lines that any target executed, and code those that it could have.
	covered, code map[change.Line]bool
	result        Result
}

// Result is what a campaign leaves.
type Result struct {
	Report report.Report
	// Old holds the corpora that had to be made for OLD, and New those grown on NEW.
	Old, New corpus.Set
	// Indexes names the files of the suites from which the chroots were made.
	Indexes []digest.Digest
	// Builds names the cached layers that were made from NEW's source.
	Builds []string
	// Passing is set if a step failed through a fault that is not the package's,
	// and may be gone at a later try.
	Passing error
}

// Run vets a release. Whatever goes wrong is in the report, as the verdict
// inconclusive. The only error is that ctx ended, which leaves no report.
func Run(ctx context.Context, workshop chroot.Workshop, job job.Job, watcher Watcher) (Result, error) {
	c := newCampaign(workshop, job, watcher)
	err := c.run(ctx)
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	c.fail("", err)
	c.conclude(ctx)
	return c.result, nil
}

// GiveUp returns the result of a job that cannot be run at all.
func GiveUp(job job.Job, cause error) Result {
	c := newCampaign(chroot.Workshop{}, job, nil)
	c.fail("", cause)
	c.result.Report.Conclude()
	return Result{Report: c.result.Report, Passing: cause}
}

func newCampaign(workshop chroot.Workshop, job job.Job, watcher Watcher) *campaign {
	workshop.Announce = func(step string) func() { return watcher.Begin(Building, step) }
	c := &campaign{
		job: job, workshop: workshop, watcher: watcher,
		covered: map[change.Line]bool{}, code: map[change.Line]bool{},
		result: Result{Old: corpus.Set{}, New: corpus.Set{}, Report: report.New(job.New.Package.Name, describe(job.New))},
	}
	c.result.Report.Mode = string(job.Mode)
	c.newer = newSide(&c.workshop, job, job.New)
	if job.Old != nil {
		c.older = newSide(&c.workshop, job, *job.Old)
		c.result.Report.Old = new(describe(*job.Old))
	}
	if job.Recipe != nil {
		c.result.Report.Recipe, c.sharing = job.Recipe.Source, len(job.Recipe.Targets)
	}
	return c
}

func (c *campaign) run(ctx context.Context) error {
	if err := c.fetch(ctx); err != nil || c.job.Recipe == nil {
		return err
	}
	if err := c.compare(ctx); err != nil {
		return err
	}
	if err := onEach(ctx, c.sides(), (*side).buildGenuine); err != nil {
		return err
	}
	definitions := c.sift(ctx)
	defer c.listUnrun(ctx)
	if c.sharing = len(definitions); c.sharing == 0 {
		return nil
	}
	fuzzed := c.sides()
	if !slices.ContainsFunc(definitions, c.needsOldFuzzed) {
		fuzzed = fuzzed[:1]
	}
	if err := onEach(ctx, fuzzed, (*side).buildInstrumented); err != nil {
		return err
	}
	// A target that fails is set aside, and the others go on.
	var targets []*target
	for _, definition := range definitions {
		t, err := c.prepare(ctx, definition)
		if c.fail(definition.Name, err); err == nil {
			targets = append(targets, t)
		}
	}
	c.ready = time.Now()
	for _, t := range targets {
		if c.job.FailFast && len(c.result.Report.Findings) > 0 {
			break
		}
		c.fail(t.Name, c.vet(ctx, t))
	}
	return nil
}

func describe(r job.Release) report.Release {
	return report.Release{Version: r.Package.Version, Suite: r.Home().Suite.Name, Digest: r.Package.Digest()}
}

// share is the time for which each target is fuzzed.
func (c *campaign) share() time.Duration {
	return c.job.Duration / time.Duration(c.sharing)
}

// needsOldFuzzed reports whether OLD lacks a corpus that this campaign can stand on.
func (c *campaign) needsOldFuzzed(t recipe.Target) bool {
	return c.older != nil && !c.job.Inherited[t.Name].Suffices(t.Digest(), c.share())
}

func (c *campaign) conclude(ctx context.Context) {
	r := &c.result.Report
	r.New.Environment, r.Logs = c.newer.environment(), c.newer.logs("new")
	if c.older != nil {
		r.Old.Environment, r.Logs = c.older.environment(), append(r.Logs, c.older.logs("old")...)
	}
	if strings.HasSuffix(c.workshop.Tail(c.newer.genuine.Log), sandbox.LeftBehind) {
		r.Notes = append(r.Notes, report.Note{Kind: report.Build, Text: "The build left processes running, which were killed."})
	}
	c.result.Builds = c.newer.builds
	for _, s := range c.sides() {
		c.result.Indexes = append(c.result.Indexes, s.builder.Base.Indexes()...)
	}
	if c.change.Tree != nil {
		r.Change = c.describeChange(ctx)
	}
	if c.job.Recipe == nil && len(r.Failures) == 0 {
		r.Unsupported(fmt.Sprintf("There is no recipe for %s, so lilygate has nothing to run.", r.Source))
		return
	}
	r.Conclude()
}
