package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
)

// ErrBadUpload marks a source package that is malformed or past a limit. No later try can mend that.
var ErrBadUpload = errors.New("the upload cannot be read")

// Fetch puts the files of pkg, which snap lists, in the blob store, and checks
// that its .dsc agrees with the index. It skips files that are there already.
func (c *Client) Fetch(ctx context.Context, snap *dists.Snapshot, pkg source.Package) error {
	if err := pkg.Validate(); err != nil {
		return fmt.Errorf("suite %s: source %.80q: %w: %w", snap.Suite, pkg.Name, ErrBadUpload, err)
	}
	if err := c.fetchSource(ctx, snap.Suite, pkg); err != nil {
		return fmt.Errorf("suite %s: source %s: %w", snap.Suite, pkg, err)
	}
	return nil
}

func (c *Client) fetchSource(ctx context.Context, suite dists.Suite, pkg source.Package) error {
	fetch := func(file source.File) error {
		if c.blobs.Has(file.SHA256) {
			return nil
		}
		return c.retry(ctx, func() error {
			return c.download(ctx, suite, path.Join(pkg.Directory, file.Name), file.SHA256, file.Size)
		})
	}
	// The .dsc first, so that a package at odds with itself costs no tarball.
	if err := fetch(pkg.DSC()); err != nil {
		return err
	}
	if err := c.checkDSC(pkg); err != nil {
		return err
	}
	for _, file := range pkg.Files {
		if err := fetch(file); err != nil {
			return err
		}
	}
	// Again, since sums of two kinds can be compared only through the files.
	return c.checkDSC(pkg)
}

// checkDSC blames the upload for all but a fault of the disk.
func (c *Client) checkDSC(pkg source.Package) error {
	err := source.CheckDSC(pkg, c.blobs)
	if _, ownDisk := errors.AsType[*fs.PathError](err); err == nil || ownDisk {
		return err
	}
	return fmt.Errorf("%w: %w", ErrBadUpload, err)
}
