package tarball

import (
	"context"

	"lilygate/internal/check"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
)

// Check only makes notes, since an honest release may do all that it looks for. The repository need have no address.
func Check(ctx context.Context, b check.Builds, upstream job.Repository) (e check.Evidence, _ *report.Repository) {
	older, newer := Source{Package: b.Old.Release.Package, Tree: b.Old.Tree}, Source{Package: b.New.Release.Package, Tree: b.New.Tree}
	lapses, err := Lapses(ctx, b.Workshop, older, newer)
	e.SetAside("The look at signatures and fuzzing", err)
	for _, lapse := range lapses {
		e.Note(report.Tarball, "%s", lapse)
	}
	if upstream.URL == "" || b.AreCommits() {
		return e, nil
	}
	// Its build dependencies bring the macros that its configure.ac calls.
	system := b.New.Env
	if system.Packages == nil {
		system = b.New.Builder.Base
	}
	compared, err := Compare(ctx, upstream, system, b.New.Builder, older.Tree)
	e.NoteFailure("", "The comparison with upstream's repository", err)
	return e, compared
}
