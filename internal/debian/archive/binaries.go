package archive

import (
	"cmp"
	"context"
	"slices"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
)

// Binaries puts in the blob store what one suite, without its bases, has built from a source.
func (c *Client) Binaries(ctx context.Context, snap *dists.Snapshot, from source.Package, wanted func(name string) bool) ([]source.Dependency, error) {
	depot, err := c.hostDepot(ctx, snap)
	if err != nil {
		return nil, err
	}
	// The suite's own shelf is the last, if it has one.
	own := &depot.shelves[len(depot.shelves)-1]
	if own.suite.Name != snap.Suite.Name || own.suite.URI != snap.Suite.URI {
		return nil, nil
	}
	listed := newCatalog()
	err = c.someStanzas(ctx, own.packages, wanted, func(s deb822.Stanza) {
		name, version := libdeps.BuiltFrom(s)
		// A flat repository lists every architecture in one index.
		native := s.Get("Architecture") == depot.arch || s.Get("Architecture") == "all"
		if native && name == from.Name && version == from.Version {
			listed.add(own, s)
		}
	})
	depot.catalog = listed
	var debs []source.Dependency
	for name, sum := range listed.byName {
		debs = append(debs, source.Dependency{Name: name.name, Version: name.version, Architecture: name.arch, SHA256: sum})
		err = cmp.Or(err, depot.Fetch(ctx, sum))
	}
	slices.SortFunc(debs, func(a, b source.Dependency) int { return cmp.Compare(a.SHA256, b.SHA256) })
	return debs, err
}
