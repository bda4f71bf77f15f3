package archive

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/digest"
)

// Owners returns the source that declares each of some binary packages, in a suite or else in its bases.
func (c *Client) Owners(ctx context.Context, snap *dists.Snapshot, binaries map[string]bool) (map[string]string, error) {
	owners := map[string]string{}
	for _, layer := range snap.Chain() {
		err := c.eachStanza(ctx, layer.Sources, func(s deb822.Stanza) {
			for binary := range strings.FieldsFuncSeq(s.Get("Binary"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
				if binaries[binary] {
					owners[strings.Clone(binary)] = strings.Clone(s.Get("Package"))
				}
			}
		})
		if err != nil {
			return nil, fmt.Errorf("suite %s: %w", layer.Suite, err)
		}
	}
	return owners, nil
}

// Replaced is a [BinaryLister] of the packages whose files a source's own replace, as far as those have been built here.
func (c *Client) Replaced(ctx context.Context, snap *dists.Snapshot, names map[string][]string) error {
	arch, err := HostArchitecture(ctx)
	if err != nil {
		return err
	}
	depot := &Depot{client: c, arch: arch, indexes: map[string]digest.Digest{}}
	if err := depot.stock(ctx, snap); err != nil || depot.shelves == nil {
		return err
	}
	return c.eachStanza(ctx, depot.shelves[0].packages, func(s deb822.Stanza) {
		from, _ := libdeps.BuiltFrom(s)
		addBinaries(names, from, libdeps.Names(s.Get("Replaces"))...)
	})
}
