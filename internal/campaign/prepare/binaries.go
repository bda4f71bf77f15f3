package prepare

import (
	"context"
	"errors"
	"fmt"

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
