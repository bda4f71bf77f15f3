package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/vet"
	"lilygate/internal/state/config"
)

// Job fills a queue's entry in with the suites as they are now. Even with an
// error, the job is whole enough to be reported on.
func (r *Round) Job(ctx context.Context, via Route, e queue.Entry) (job.Job, error) {
	var errs []error
	release := func(side queue.Side) job.Release {
		snapshot, err := r.Snapshot(ctx, side.Suite)
		if errs = append(errs, err); err != nil {
			snapshot = &dists.Snapshot{Suite: dists.Suite{Name: r.Suites[side.Suite].Dist}}
		}
		return job.Release{Package: side.Package, Suite: snapshot, Depth: side.Depth, Tarball: r.Tarball(side.Suite)}
	}
	j := job.Job{Pair: job.Pair{New: release(e.New)}, Settings: via.settings(r.Setup, e)}
	if e.Old != nil {
		j.Old = new(release(*e.Old))
	}
	switch {
	case e.IsScreen():
		j.Built = e.Built
		if err := errors.Join(errs...); err != nil {
			return j, err
		}
		err := r.readyScreen(ctx, via, &j)
		return j, err
	case e.Through != nil:
		j.Through, j.Leads = new(release(*e.Through)), e.Leads
	case via.OnBranch:
		errs = append(errs, r.rebase(via, &j))
	case e.Old != nil:
		errs = append(errs, r.recall(j.Old, r.Suites[e.Old.Suite]))
	}
	j.Recipe = vet.RecipeFor(r.Book, j.Pair)
	return j, errors.Join(errs...)
}

// recall tells an OLD where to find the dependencies that it shipped with.
func (r *Round) recall(older *job.Release, suite config.Suite) (err error) {
	if suite.Buildinfo != "" {
		older.History = &dists.History{Buildinfo: suite.Buildinfo, Snapshot: suite.Snapshot}
	}
	older.Kept, err = r.reader.Store.Kept(older.Package)
	return err
}

// ErrRebuilt means that the archive no longer has just the binary packages for which a screen was queued.
var ErrRebuilt = errors.New("the archive has other binary packages of it by now")

// readyScreen sees that a screen will read the very binaries that it is to answer for.
func (r *Round) readyScreen(ctx context.Context, via Route, p *job.Job) error {
	pkg := p.New.Package
	built, err := r.builds(ctx, via, archive.Named(pkg.Name), archive.Named(pkg.Name, cmp.Or(p.Old, &p.New).Package.Name))
	if err != nil || built.name(buildOf(pkg)) != p.Built || p.Old != nil && !built.isShipped(buildOf(p.Old.Package)) {
		return cmp.Or(err, ErrRebuilt)
	}
	p.Expected = slices.DeleteFunc(built.arriving[buildOf(pkg)], func(sum digest.Digest) bool { return built.udebs[sum] })
	for _, release := range p.Releases() {
		// A campaign finds the binaries by the source, which a rebuild lacks.
		if !release.Package.HasSource() {
			listed, _ := r.reader.Archive.Binaries(ctx, release.Home(), pkg.Name) // They are those that were read above.
			release.Debs, err = r.reader.Archive.FetchBinaries(ctx, release.Home(), listed, pkg.Version)
			if archive.BarInstaller(err) != nil {
				return err
			}
		}
	}
	return nil
}
