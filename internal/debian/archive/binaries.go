package archive

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
)

// Binary is a binary package that a suite lists.
type Binary struct {
	source.Dependency
	// SourceVersion is that of the source which it was built from.
	SourceVersion string
	Size          int64
	file          string
}

// Binaries lists what one suite, without its bases, has built from any version of a source, on every architecture
// that the mirror carries. If it fails to deliver some index, what the others list comes with the error.
func (c *Client) Binaries(ctx context.Context, snap *dists.Snapshot, from string) (binaries []Binary, _ error) {
	failure := c.EachBinary(ctx, snap, Named(from), func(_ string, b Binary) {
		binaries = append(binaries, b)
	})
	// Each architecture's index lists the packages of the architecture all.
	slices.SortFunc(binaries, func(a, b Binary) int {
		return cmp.Or(cmp.Compare(a.Architecture, b.Architecture), cmp.Compare(a.Name, b.Name), cmp.Compare(a.SHA256, b.SHA256))
	})
	return slices.Compact(binaries), failure
}

// EachBinary is [Client.Binaries] for many sources. It visits a package of the architecture all once for each index.
func (c *Client) EachBinary(ctx context.Context, snap *dists.Snapshot, of Choice, visit func(string, Binary)) error {
	indexes, failure := c.allPackages(ctx, snap)
	if err := cmp.Or(c.eachListed(ctx, indexes, of, visit), failure); err != nil {
		return fmt.Errorf("suite %s: %w", snap.Suite, err)
	}
	return nil
}

// FetchBinaries puts in the blob store those of a suite's binaries that were built from one version of their source.
// If the mirror fails to deliver some, the architectures that it has whole come with the error. Many mirrors
// leave out the installer's packages, so an architecture is whole without those.
func (c *Client) FetchBinaries(ctx context.Context, snap *dists.Snapshot, listed []Binary, version string) ([]source.Dependency, error) {
	// The version of an entry that does not parse is unknown.
	listed = slices.DeleteFunc(slices.Clone(listed), func(b Binary) bool { return b.SourceVersion != version && b.SourceVersion != "" })
	var total int64
	for _, b := range listed {
		if b.SHA256 == "" {
			return nil, fmt.Errorf("%w: suite %s has a malformed entry for one of its binary packages", ErrBadUpload, snap.Suite)
		}
		total += b.Size
		if total > maxDepotBytes {
			return nil, fmt.Errorf("%w: its binary packages take more than the limit of %d GiB", ErrBadUpload, maxDepotBytes>>30)
		}
	}
	var group errgroup.Group
	group.SetLimit(maxDepotDownloads)
	failures := make([]error, len(listed))
	for i, b := range listed {
		if !c.blobs.Has(b.SHA256) {
			group.Go(func() error {
				failures[i] = c.retry(ctx, func() error { return c.download(ctx, snap.Suite, b.file, b.SHA256, b.Size) })
				return failures[i]
			})
		}
	}
	err, incomplete := group.Wait(), map[string]bool{}
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrInstaller, err)
	}
	for i, b := range listed {
		if failures[i] != nil && !b.Udeb {
			err, incomplete[b.Architecture] = failures[i], true
		}
	}
	var debs []source.Dependency
	for i, b := range listed {
		if failures[i] == nil && !incomplete[b.Architecture] && !incomplete["all"] {
			debs = append(debs, b.Dependency)
		}
	}
	return debs, err
}
