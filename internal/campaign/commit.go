package campaign

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"lilygate/internal/digest"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
)

// buildsUpstream reports whether a job is of commits that are not built by a debian/rules. Both sides go one way.
func buildsUpstream(p job.Pair) bool {
	lacksPackaging := func(r *job.Release) bool {
		return r != nil && r.Package.Commit != nil && r.Package.Commit.Control == ""
	}
	return lacksPackaging(&p.New) || lacksPackaging(p.Old)
}

func (c *campaign) comparesCommits() bool {
	return c.older != nil && c.job.Old.Package.Commit != nil && c.job.New.Package.Commit != nil
}

// examineCommit tells what the commit does to its own check, and refuses one that is not all there.
func (c *campaign) examineCommit() error {
	if !c.comparesCommits() {
		return nil
	}
	base, own := c.job.Old.Package.Commit, c.job.New.Package.Commit
	changed, removed := own.ChangedChecks(base)
	for i, files := range [][]string{changed, removed} {
		if files != nil {
			c.remark(report.Harness, "The commit %s %s. The check ran as the base has it.", []string{"changes", "removes"}[i], report.Named(files))
		}
	}
	if len(own.Missing) > 0 {
		c.remark(report.Build, `These submodules are not at hand, and were left empty: %s. "git submodule update --init --recursive" gets them.`,
			report.Named(slices.Sorted(maps.Keys(own.Missing))))
	}
	if !c.job.TrustsOld() {
		c.remark(report.Build, "The base was found suspicious, and nobody has accepted it. What it brought in is not looked for again.")
	}
	return own.CheckSubmodules(base, func(dir string) bool {
		return slices.ContainsFunc(c.change.Tree, func(file string) bool { return strings.HasPrefix(file, dir+"/") })
	})
}

// buildCommits builds the base first. That shows whether the commit need be built at all, and warms the compiler's cache.
func (c *campaign) buildCommits(ctx context.Context) error {
	older, newer := c.older, c.newer
	if err := older.makeEnvironment(ctx); err != nil {
		return err
	}
	older.builder.Twin = older.builder.FindTwin(older.env)
	if err := older.buildGenuine(ctx); err != nil {
		return err
	}
	if twins, err := c.buildAlike(); err != nil {
		return err
	} else if twins {
		newer.env, newer.installation, c.result.Report.Shipped = older.env, older.installation, &report.Shipped{SameEnvironment: true}
		c.twins = true
		return newer.builder.MakeTwin(ctx, older.env, older.builder)
	}
	if err := newer.makeEnvironment(ctx); err != nil {
		return err
	}
	// Much of a small build uses one core. What fails here fails again, and is reported then.
	var early sync.WaitGroup
	defer early.Wait()
	if builder, env := newer.builder, newer.env; c.job.Cores > 1 && slices.ContainsFunc(slices.Collect(maps.Keys(c.change.Ranges)), literal.IsSource) {
		builder.Made = nil
		early.Go(func() { _, _ = builder.Instrumented(ctx, env, newer.recipe.Packages) })
	}
	return newer.buildGenuine(ctx)
}

// buildAlike reports whether the commit only edits files that the base's build never opened.
func (c *campaign) buildAlike() (bool, error) {
	if c.job.Old.Package.Commit.Shape != c.job.New.Package.Commit.Shape {
		return false, nil
	}
	record, err := c.older.genuine.Record.Open()
	opened := record.Opened()
	for file := range c.change.Ranges {
		// The packaging is read before the build is watched.
		if opened[file] || strings.HasPrefix(file, "debian/") {
			return false, err
		}
	}
	return err == nil, err
}

// isOutdated reports whether an inherited target is a harness that the base no longer has in that form.
func (c *campaign) isOutdated(t recipe.Target) bool {
	base := c.trusted().release.Package.Commit
	return base != nil && t.Internal && !slices.Contains(slices.Collect(maps.Values(base.Checks)), digest.Of(t.Files[t.Harness]))
}
