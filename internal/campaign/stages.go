package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/behavior"
	"lilygate/internal/check/buildflow"
	"lilygate/internal/check/debdiff"
	"lilygate/internal/check/firstrun"
	"lilygate/internal/check/force"
	"lilygate/internal/check/hooks"
	"lilygate/internal/check/install"
	"lilygate/internal/check/screen"
	"lilygate/internal/check/tarball"
	"lilygate/internal/debian/archive"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

// screenOnly reads what the archive has built, and the sources if the mirror has them.
func (c *campaign) screenOnly(ctx context.Context) {
	if err := c.prepareScreen(ctx); err != nil {
		c.Fail("", err)
		return
	}
	c.examineTarball(ctx)
	c.screen(ctx)
	c.shipment.Summary = &report.Shipped{Changed: len(c.screened.Changed)}
	c.Notes = append(c.Notes, debdiff.Notes("", debdiff.Gains(c.screened.Newer, c.screened.Older))...)
	if len(c.screened.Changed) > 0 {
		c.examinePackages(ctx)
	}
	c.examineNewcomers(ctx)
}

// examinePackages makes the checks that need the binary packages, and no build.
func (c *campaign) examinePackages(ctx context.Context) {
	err := c.pair.ChoosePackaged(ctx)
	c.Fail("", err)
	commands := c.examineHooks(ctx)
	if err != nil || c.pair.New.Packaged.Layer == "" {
		return
	}
	c.Add(install.Check(ctx, c.pair.Builds))
	if !c.pair.AreCommits() {
		task := firstrun.Task{Builds: c.pair.Builds, Scripts: c.screened.Scripts, Hooks: commands}
		if c.plan.Builds {
			task.Spare = c.job.Duration / 4
		}
		c.Add(firstrun.Check(ctx, task))
	}
}

// examineHooks needs no binaries for this machine.
func (c *campaign) examineHooks(ctx context.Context) check.Hooks {
	read := hooks.Check(ctx, c.pair.Builds, c.isTrimmed())
	c.Add(read.Evidence)
	return read.Commands
}

func (c *campaign) prepareScreen(ctx context.Context) error {
	if err := c.pair.FetchBinaries(ctx); err != nil {
		return err
	}
	for _, s := range c.pair.Sides() {
		if len(s.Archived) == 0 {
			return &check.AdvisedError{
				Cause:  fmt.Sprintf("there are no binary packages of %s to screen", s.Release.Package),
				Advice: "Wait until it has been built, or use lilygate vet, which builds it.",
			}
		}
	}
	if err := c.pair.MakeChroots(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(c.pair.Sides(), func(s *check.Side) bool { return !s.Release.Package.HasSource() }) {
		return nil
	}
	err := c.pair.Compare(ctx)
	if errors.Is(err, archive.ErrUnavailable) {
		c.NoteFailure("", "Reading the sources", err)
		return nil
	}
	return err
}

// vet makes every check.
func (c *campaign) vet(ctx context.Context) {
	runnable := c.examine(ctx)
	c.examineNewcomers(ctx)
	if runnable {
		c.runBoth(ctx)
	}
}

// examine makes those that need no target, and reports whether there are builds to run.
// What can be read is read even if the build fails.
func (c *campaign) examine(ctx context.Context) bool {
	if err := c.pair.Compare(ctx); err != nil {
		c.Fail("", err)
		return false
	}
	c.Fail("", c.chooseDuration(ctx))
	err := c.pair.Build(ctx)
	c.Fail("", err)
	if c.plan.Static {
		c.SetAside("The archive's own build", c.pair.FetchBinaries(ctx))
	}
	if c.job.Old != nil && c.pair.Old == nil {
		c.job.Old, c.job.Audit = nil, true
		c.plan = c.job.Plan()
	}
	c.examineTarball(ctx)
	c.examineBuilds(ctx)
	runnable := err == nil && c.pair.Foreign == ""
	if runnable {
		c.compareShipped(ctx)
	}
	c.screen(ctx)
	if c.plan.Static && c.job.Through == nil && len(c.screened.Changed) > 0 && !c.hasEnough() {
		if runnable {
			c.examinePackages(ctx)
		} else {
			c.examineHooks(ctx)
		}
	}
	return runnable
}

// hasEnough waits for more than reading shows, since an input may yet be found.
func (c *campaign) hasEnough() bool {
	return c.job.FailFast && slices.ContainsFunc(c.Findings, func(f report.Finding) bool { return f.Gain == nil })
}

// chooseDuration sets how long to fuzz by the change.
func (c *campaign) chooseDuration(ctx context.Context) (err error) {
	if c.job.Budget == nil {
		return nil
	}
	var facts budget.Facts
	if c.job.Old != nil { // A baseline judges nothing, however large it is.
		var texts map[change.Line]string
		heading := change.Line{File: "debian/changelog", Number: 1}
		texts, err = c.pair.Excerpt(ctx, []change.Line{heading})
		facts = budget.FactsOf(c.pair.Change, texts[heading])
	}
	tier, why := c.job.Budget.Choose(facts)
	c.job.Duration, c.report.Budget = c.job.Budget.Durations[tier], fmt.Sprintf("%s: %s", tier, why)
	return err
}

func (c *campaign) examineTarball(ctx context.Context) {
	if c.plan.Static && c.pair.Compared && c.job.Old != nil && c.job.Through == nil {
		var e check.Evidence
		e, c.report.Repository = tarball.Check(ctx, c.pair.Builds, c.job.Repository)
		c.Add(e)
	}
}

func (c *campaign) examineBuilds(ctx context.Context) {
	b := c.pair.Builds
	unwatched := slices.ContainsFunc(b.Sides(), func(s *check.Side) bool { return s.Subject().Genuine.Record == nil })
	switch {
	case !c.plan.Static || unwatched:
	case b.Old != nil:
		// A .deb that cannot be read must not hide what the build did.
		gains, err := debdiff.Gained(ctx, b)
		c.Fail("", err)
		c.Notes = append(c.Notes, debdiff.Notes("", gains)...)
		c.Add(buildflow.Check(ctx, b, gains))
	case c.job.Audit || b.New.Release.Package.Commit != nil:
		// It is no new source, so what it does may be its habit.
		c.Add(buildflow.Audit(b))
	default:
		c.Add(buildflow.Check(ctx, b, nil))
	}
}

func (c *campaign) compareShipped(ctx context.Context) {
	switch {
	case c.pair.Twins:
		c.shipment = debdiff.Shipment{Summary: &report.Shipped{SameEnvironment: true}, Steady: true}
	case c.job.Old != nil && c.job.Through == nil:
		c.shipment = debdiff.Compare(ctx, c.pair.Builds, c.job.Recipe, c.plan.Static)
		c.Add(c.shipment.Evidence)
	}
}

func (c *campaign) isTrimmed() bool {
	return !c.job.Recipe.Whole() && !c.pair.AreCommits()
}

func (c *campaign) screen(ctx context.Context) {
	task := screen.Task{
		Builds: c.pair.Builds, Holds: c.plan.Static, Twins: c.pair.Twins,
		Trimmed: c.isTrimmed(), Moved: c.pair.Foreign != "" && c.pair.OldForeign == "",
	}
	if c.shipment.Summary != nil {
		task.Differences = &c.shipment.Differences
	}
	c.screened = screen.Check(ctx, task)
	c.Add(c.screened.Evidence)
}

// runBoth runs both versions, unless users would get just what they have.
func (c *campaign) runBoth(ctx context.Context) {
	// What a trimmed build leaves out may have changed. Of a commit, only its targets are asked.
	same := c.shipment.Steady && len(c.shipment.Differences) == 0 && (c.job.Recipe.Whole() || c.pair.AreCommits())
	if same {
		c.ran = behavior.Skip(c.task())
		return
	}
	if !c.hasEnough() {
		c.ran = behavior.Check(ctx, c.task())
		c.Add(c.ran.Evidence)
	}
	if spared := c.ran.Spared.Round(time.Second); spared > 0 {
		c.report.Budget += fmt.Sprintf("; ended %s early, with all of the change run", spared)
	}
	if c.plan.Aims && len(c.pair.New.Installation.Traced) > 0 && !c.hasEnough() {
		c.force(ctx)
	}
}

// force also looks for an input for each forced finding. Together they get a third of what the fuzzer had, which is a quarter of all.
func (c *campaign) force(ctx context.Context) {
	const leastPursuit = 2 * time.Second
	began := time.Now()
	forced := force.Check(ctx, force.Task{Builds: c.pair.Builds, Targets: c.ran.Judged, Fuzzed: c.job.Duration, FailFast: c.job.FailFast})
	earlier := screen.WithoutFeatures(c.Findings, slices.Concat(c.Features, forced.Features))
	c.Add(c.ran.Pursue(ctx, forced, earlier, max(leastPursuit, c.job.Duration/3-time.Since(began))))
}

func (c *campaign) task() behavior.Task {
	return behavior.Task{
		Builds: c.pair.Builds, Job: c.job, Plan: c.plan,
		Differences: c.shipment.Differences, Steady: c.shipment.Steady, Archived: c.shipment.Archived, Read: c.screened.Rows,
	}
}

// build makes the genuine builds, for the jobs that need nothing else.
func (c *campaign) build(ctx context.Context) error {
	if err := c.pair.Compare(ctx); err != nil {
		return err
	}
	err := c.pair.Build(ctx)
	if c.pair.Foreign != "" {
		return errors.New(c.pair.Foreign)
	}
	return err
}
