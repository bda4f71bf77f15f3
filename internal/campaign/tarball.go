package campaign

import (
	"context"

	"lilygate/internal/check/tarball"
	"lilygate/internal/model/report"
)

// examineTarball only adds notes, since an honest release may do all that it looks for.
func (c *campaign) examineTarball(ctx context.Context) {
	if !c.aims() || c.job.Through != nil || c.newer.tree == "" || c.older.tree == "" {
		return
	}
	older, newer := tarball.Source{Package: c.job.Old.Package, Tree: c.older.tree}, tarball.Source{Package: c.job.New.Package, Tree: c.newer.tree}
	lapses, err := tarball.Lapses(ctx, &c.workshop, older, newer)
	if err != nil {
		c.setAside("The look at signatures and fuzzing", err)
	}
	for _, lapse := range lapses {
		c.remark(report.Tarball, "%s", lapse)
	}
	if c.job.Repository.URL == "" || c.comparesCommits() {
		return
	}
	// Its build dependencies bring the macros that its configure.ac calls.
	system := c.newer.env
	if system.Packages == nil {
		system = c.newer.builder.Base
	}
	if c.result.Report.Repository, err = tarball.Compare(ctx, c.job.Repository, system, c.newer.builder, older.Tree); err != nil {
		c.noteFailure("", "The comparison with upstream's repository", err)
	}
}
