// Package campaign owns the vetting of one release: one function from a job to
// a report. It knows nothing of the database, of schedules, or of who asked.
package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/check/debdiff"
	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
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
	// twins says that NEW is a commit whose build would be OLD's, and so was not made.
	twins bool
	// uncompared says that older is nil because OLD cannot be built for this processor.
	uncompared bool
	// archived is zero unless the archive has binaries of NEW.
	archived      build.Archived
	archivedGains []debdiff.Gain
	// reach holds what each target's seeds run, where that is known.
	reach map[string]reach
	// ready is when the builds and the inherited corpora were, less the time that it took to share the time out.
	ready time.Time
	// covered holds the changed lines that any target executed, and code those that it could have.
	covered, code map[change.Line]bool
	branches      branches
	result        Result
}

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

// Run vets a release. Whatever goes wrong is in the report, as the verdict
// inconclusive. The only error is that ctx ended, which leaves no report.
func Run(ctx context.Context, workshop chroot.Workshop, job job.Job, watcher Watcher) (Result, error) {
	c := newCampaign(workshop, job, watcher)
	timed, deadline, cancel := withDeadline(ctx, workshop.Allowance)
	defer cancel()
	c.workshop.Announce = deadline.times(c.workshop.Announce)
	err := c.run(timed)
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	if timed.Err() != nil {
		// Whatever else failed was only cut off.
		c.result.Report.Failures, c.result.Passing, err = nil, nil, context.Cause(timed)
	}
	c.conclude(ctx, err)
	return c.result, nil
}

// GiveUp returns the result of a job that cannot be run at all.
func GiveUp(job job.Job, cause error) Result {
	c := newCampaign(chroot.Workshop{}, job, nil)
	c.fail("", cause)
	c.result.Report.Conclude()
	return Result{Report: c.result.Report, Recipe: job.Recipe}
}

func newCampaign(workshop chroot.Workshop, job job.Job, watcher Watcher) *campaign {
	workshop.Announce = func(step string) func() { return watcher.Begin(Building, step) }
	if job.Recipe == nil {
		job.Recipe = &recipe.Recipe{Source: cmp.Or(job.Through, &job.New).Package.Name, Origin: recipe.Found, Tests: true}
	}
	trimmed := job.Recipe.Script != nil
	if buildsUpstream(job.Pair) {
		job.Recipe = new(job.Recipe.OnTree(job.BuildDepends))
	}
	job.Ensemble = job.Recipe.With(job.Ensemble)
	c := &campaign{
		job: job, workshop: workshop, watcher: watcher, ready: time.Now(), reach: map[string]reach{},
		covered: map[change.Line]bool{}, code: map[change.Line]bool{},
		result: Result{Recipe: job.Recipe, Old: corpus.Set{}, New: corpus.Set{}, Report: report.New(job.New.Package.Name, describe(job.New))},
	}
	if c.result.Report.Mode = string(job.Mode); job.Prunes() {
		c.result.Report.Mode = "selective"
	}
	c.newer = newSide(&c.workshop, job, job.New)
	if job.Old != nil {
		c.older = newSide(&c.workshop, job, *job.Old)
		if job.Old.Package.Commit == nil {
			c.older.provenance = &report.Provenance{From: report.FromSuite}
		}
		c.result.Report.Old = new(describe(*job.Old))
	}
	if job.Through != nil {
		c.goThrough(*job.Through)
	}
	if !c.isFound() {
		c.result.Report.Recipe, c.result.Report.Trimmed = job.Recipe.Source, trimmed
	}
	return c
}

func (c *campaign) run(ctx context.Context) error {
	err := c.build(ctx)
	if c.examineTarball(ctx); c.twins && err == nil {
		c.skipAll()
		return nil
	}
	if err == nil {
		c.weighShortfall()
	}
	c.fail("", c.noteUncomparedBuild())
	if c.fail("", c.judgeBuilds(ctx)); err != nil || c.hasEnough() {
		return err
	}
	// The targets may still find something, but the report cannot say what they missed.
	c.fail("", c.compareShipped(ctx))
	defer c.listUnrun(ctx)
	c.watchScripts(ctx)
	if c.compareArchived(ctx); c.isUnchanged() {
		c.skipAll()
		return nil
	}
	if c.isFound() {
		err = c.discover(ctx)
	}
	if err == nil {
		err = c.fuzz(ctx, c.sift(ctx))
	}
	if c.job.Recipe.Tests && c.older != nil && !c.hasEnough() {
		c.fail(recipe.TestSuite, c.replaySuite(ctx))
	}
	return err
}

// build makes the genuine builds.
func (c *campaign) build(ctx context.Context) error {
	if err := c.fetch(ctx); err != nil {
		return err
	}
	if c.isFound() {
		if err := c.mayHaveMachineCode(); err != nil {
			return err
		}
	}
	if err := c.compare(ctx); err != nil {
		return err
	}
	if err := c.checkArchitectures(ctx); err != nil {
		return err
	}
	if err := c.examineCommit(); err != nil {
		return err
	}
	if c.isFound() {
		if err := c.mayHaveC(ctx); err != nil {
			return err
		}
	}
	return c.buildBoth(ctx)
}

func (c *campaign) buildBoth(ctx context.Context) error {
	switch {
	case c.job.Through != nil:
		return c.buildThrough(ctx)
	case c.comparesCommits():
		return c.buildCommits(ctx)
	default:
		return onEach(ctx, c.sides(), (*side).buildGenuine)
	}
}

func (c *campaign) fuzz(ctx context.Context, definitions []recipe.Target) error {
	if len(definitions) == 0 {
		return nil
	}
	began := time.Now()
	targets, fuzzed := c.apportion(ctx, definitions), c.sides()
	analysis := time.Since(began)
	if !slices.ContainsFunc(targets, c.needsOldFuzzed) {
		fuzzed = fuzzed[:1]
	}
	if err := onEach(ctx, fuzzed, (*side).buildInstrumented); err != nil {
		return err
	}
	for _, s := range fuzzed {
		c.instrumentLibrary(ctx, s)
	}
	// A target that fails is set aside, and the others go on.
	targets = slices.DeleteFunc(targets, func(t *target) bool {
		err := c.prepare(ctx, t)
		c.fail(t.Name, err)
		return err != nil
	})
	c.ready = time.Now().Add(-analysis)
	worked := false
	for _, t := range targets {
		if !c.hasEnough() {
			err := c.vet(ctx, t)
			c.failOnNew(t.Target, err)
			worked = worked || err == nil
		}
	}
	c.noteUnfuzzed(ctx, targets)
	if !worked && c.isFound() {
		return errors.New("none of the targets that were found could be fuzzed")
	}
	return nil
}

func (c *campaign) hasEnough() bool {
	return c.job.FailFast && len(c.result.Report.Findings) > 0
}

func describe(r job.Release) report.Release {
	described := report.Release{Version: r.Package.Version, Suite: r.Home().Suite.Name, Digest: r.Package.Digest()}
	if r.Package.Commit != nil {
		described.Commit = r.Package.Commit.ID
	}
	return described
}

func (c *campaign) conclude(ctx context.Context, err error) {
	r := &c.result.Report
	unsupported, isUnsupported := errors.AsType[unsupportedError](err)
	foreign, isForeign := errors.AsType[foreignError](err)
	if !isUnsupported && !isForeign {
		c.fail("", err)
	}
	r.New.Environment, r.Logs = c.newer.environment(), c.newer.logs("new")
	if c.older != nil {
		r.Old.Environment, r.Logs = c.older.environment(), append(r.Logs, c.older.logs("old")...)
		if r.Old.Environment != nil {
			r.Old.Provenance = c.older.provenance
		}
	}
	if strings.HasSuffix(c.workshop.Tail(c.newer.subject().genuine.Log), sandbox.LeftBehind) {
		r.Notes = append(r.Notes, report.Note{Kind: report.Build, Text: "The build left processes running, which were killed."})
	}
	r.Notes = append(r.Notes, c.branches.notes()...)
	c.result.Builds = c.newer.builds
	if c.newer.library != nil {
		// What is grown with one library is no corpus of either package's.
		c.result.Builds, c.result.New = slices.Concat(c.newer.builds, c.newer.library.builds), nil
	}
	if !c.job.TrustsOld() {
		c.result.Old = nil
	}
	for _, s := range c.sides() {
		c.result.Indexes = append(c.result.Indexes, s.builder.Base.Indexes()...)
	}
	if c.change.Tree != nil {
		r.Change = c.describeChange(ctx)
	}
	if isForeign {
		r.NotBuiltHere(foreign.failure())
		return
	}
	if isUnsupported && len(r.Failures) == 0 && len(c.covered) == 0 && len(r.Findings) == 0 {
		r.Unsupported(fmt.Sprintf("lilygate has nothing to run in %s: %s.", c.newer.release.Package.Name, unsupported))
		return
	}
	r.Conclude()
}
