package prepare

import (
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
func (p *Pair) FetchBinaries(ctx context.Context) error {
	defer p.Watcher.Begin(check.Fetching, "fetching the archive's binaries of "+p.job.New.Package.Name)()
	return check.OnEach(ctx, p.sides(), (*side).fetchBinaries)
}

func (s *side) fetchBinaries(ctx context.Context) error {
	if s.library != nil {
		return s.library.fetchBinaries(ctx)
	}
	s.Archived = s.Release.Debs
	pkg, client := s.Release.Package, s.Builder.Workshop.Archive
	if s.Archived != nil || pkg.Directory == "" {
		return nil
	}
	listed, err := client.Binaries(ctx, s.Release.Home(), pkg.Name)
	var debs []source.Dependency
	if err == nil {
		debs, err = client.FetchBinaries(ctx, s.Release.Home(), listed, pkg.Version)
	}
	if err != nil {
		return asSupply(err)
	}
	s.Archived = debs
	return nil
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
		return slices.DeleteFunc(slices.Clone(s.Archived), func(d source.Dependency) bool { return d.Architecture != here && d.Architecture != "all" })
	}
	// Until the build daemons are done, the archive may have only the packages of the architecture all.
	isComplete := func(s *side) bool {
		return len(native(s)) == len(s.Archived) && len(s.Archived) > 0 && s.Installation.Binaries == nil ||
			slices.ContainsFunc(s.Archived, func(d source.Dependency) bool { return d.Architecture == here })
	}
	lacking := slices.ContainsFunc(p.sides(), func(s *side) bool { return !isComplete(s) })
	return check.OnEach(ctx, p.sides(), func(s *side, ctx context.Context) (err error) {
		if s.Packaged = s.Genuine; !lacking {
			s.Packaged, err = s.Builder.Gather(ctx, native(s))
		}
		return err
	})
}

// InstallPackaged gives each side of a screen an Installation.
func (p *Pair) InstallPackaged(ctx context.Context) error {
	return check.OnEach(ctx, p.sides(), func(s *side, ctx context.Context) (err error) {
		s.Env = s.Builder.Base
		s.Installation, err = s.Builder.Install(ctx, s.Env, s.Packaged, *s.recipe)
		return err
	})
}
