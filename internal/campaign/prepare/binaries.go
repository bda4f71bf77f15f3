package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/source"
	"lilygate/internal/run/chroot"
)

// FetchBinaries brings in what the archive has built of both versions. That need not be what the sources give.
// Many mirrors lack some of it, which is no fault of the package's: so that is an error only if a side is left with nothing.
func (p *Pair) FetchBinaries(ctx context.Context) (failure error) {
	defer p.Watcher.Begin(check.Fetching, "fetching the archive's binaries of "+p.job.New.Package.Name)()
	for _, s := range p.Sides() {
		s = s.Subject()
		err := fetchBinaries(ctx, s)
		hasProcessor := slices.ContainsFunc(s.Archived, func(d source.Dependency) bool { return d.Architecture != "all" })
		if hasProcessor && !check.IsDiskFull(err) {
			p.NoteFailure("", "A part of the archive's binaries", err)
		} else {
			failure = cmp.Or(failure, asSupply(err))
		}
	}
	return failure
}

func fetchBinaries(ctx context.Context, s *check.Side) (err error) {
	s.Archived = s.Release.Debs
	pkg, client := s.Release.Package, s.Builder.Workshop.Archive
	if s.Archived != nil || pkg.Directory == "" {
		return nil
	}
	listed, listErr := client.Binaries(ctx, s.Release.Home(), pkg.Name)
	s.Archived, err = client.FetchBinaries(ctx, s.Release.Home(), listed, pkg.Version)
	isIndependent := len(s.Archived) > 0 && !slices.ContainsFunc(listed, func(b archive.Binary) bool { return b.Architecture != "all" })
	if isIndependent {
		return err // Every index lists the same.
	}
	return cmp.Or(err, listErr)
}

// asSupply blames the mirror, unless the upload is at fault.
func asSupply(err error) error {
	if err != nil && !errors.Is(err, archive.ErrBadUpload) {
		return fmt.Errorf("%w: %w", chroot.ErrSupply, err)
	}
	return err
}

// ChoosePackaged sets each side's Packaged. It stays zero where there is neither a build, nor binaries for this machine.
func (p *Pair) ChoosePackaged(ctx context.Context) error {
	here, err := archive.HostArchitecture(ctx)
	if err != nil {
		return err
	}
	native := func(s *side) []source.Dependency {
		return slices.DeleteFunc(slices.Clone(s.Archived), func(d source.Dependency) bool {
			return d.Udeb || d.Architecture != here && d.Architecture != "all"
		})
	}
	// Until the build daemons are done, the archive may have only the packages of the architecture all.
	isComplete := func(s *side) bool {
		return len(native(s)) == len(s.Archived) && len(s.Archived) > 0 && s.Installation.Binaries == nil ||
			slices.ContainsFunc(s.Archived, func(d source.Dependency) bool { return d.Architecture == here })
	}
	lacking := slices.ContainsFunc(p.sides(), func(s *side) bool { return !isComplete(s) })
	return check.OnEach(ctx, p.sides(), func(s *side, ctx context.Context) (err error) {
		if s.Packaged = s.Genuine; !lacking || s.Genuine.Layer == "" && len(native(s)) > 0 {
			s.Packaged, err = s.Builder.Gather(ctx, native(s))
		}
		return err
	})
}
