package prepare

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"lilygate/internal/lang/literal"
	"lilygate/internal/model/report"
)

// examineCommit tells what the commit does to its own check, and refuses one that is not all there.
func (p *Pair) examineCommit() error {
	base, own := p.job.Old.Package.Commit, p.job.New.Package.Commit
	changed, removed := own.ChangedChecks(base)
	for i, files := range [][]string{changed, removed} {
		if files != nil {
			p.Note(report.Harness, "The commit %s %s. The check ran as the base has it.", []string{"changes", "removes"}[i], report.Named(files))
		}
	}
	if len(own.Missing) > 0 {
		p.Note(report.Build, `These submodules are not at hand, and were left empty: %s. "git submodule update --init --recursive" gets them.`,
			report.Named(slices.Sorted(maps.Keys(own.Missing))))
	}
	if !p.job.TrustsOld() {
		p.Note(report.Build, "The base was found suspicious, and nobody has accepted it. What it brought in is not looked for again.")
	}
	return own.CheckSubmodules(base, func(dir string) bool {
		return slices.ContainsFunc(p.Change.Tree, func(file string) bool { return strings.HasPrefix(file, dir+"/") })
	})
}

// buildCommits builds the base first. That shows whether the commit need be built at all, and warms the compiler's cache.
func (p *Pair) buildCommits(ctx context.Context) error {
	if err := p.examineCommit(); err != nil {
		return err
	}
	older, newer := p.older, p.newer
	if err := older.makeEnvironment(ctx); err != nil {
		return err
	}
	older.Builder.Twin = older.Builder.FindTwin(older.Env)
	if err := older.buildGenuine(ctx); err != nil {
		return err
	}
	if twins, err := p.buildAlike(); err != nil {
		return err
	} else if twins {
		newer.Env, newer.Installation, p.Twins = older.Env, older.Installation, true
		return newer.Builder.MakeTwin(ctx, older.Env, older.Builder)
	}
	if err := newer.makeEnvironment(ctx); err != nil {
		return err
	}
	// Much of a small build uses one core. What fails here fails again, and is reported then.
	var early sync.WaitGroup
	defer early.Wait()
	if builder, env := newer.Builder, newer.Env; p.job.Cores > 1 && slices.ContainsFunc(slices.Collect(maps.Keys(p.Change.Ranges)), literal.IsSource) {
		builder.Made = nil
		early.Go(func() { _, _ = builder.Instrumented(ctx, env, newer.recipe.Packages) })
	}
	return newer.buildGenuine(ctx)
}

// buildAlike reports whether the commit only edits files that the base's build never opened.
func (p *Pair) buildAlike() (bool, error) {
	if p.job.Old.Package.Commit.Shape != p.job.New.Package.Commit.Shape {
		return false, nil
	}
	record, err := p.older.Genuine.Record.Open()
	opened := record.Opened()
	for file := range p.Change.Ranges {
		// The packaging is read before the build is watched.
		if opened[file] || strings.HasPrefix(file, "debian/") {
			return false, err
		}
	}
	return err == nil, err
}
