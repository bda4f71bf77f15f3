package archive

import (
	"context"
	"fmt"
	"slices"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
)

// Linkage reads what the packages of a suite and its bases depend on.
func (c *Client) Linkage(ctx context.Context, snap *dists.Snapshot) (*libdeps.Graph, error) {
	depot, err := c.hostDepot(ctx, snap)
	if err != nil {
		return nil, err
	}
	graph := libdeps.NewGraph()
	for _, s := range depot.shelves {
		if err := c.eachStanza(ctx, s.packages, graph.AddBinary); err != nil {
			return nil, fmt.Errorf("suite %s: %w", s.suite, err)
		}
	}
	for _, layer := range snap.Chain() {
		if err := c.eachStanza(ctx, layer.Sources, graph.AddSource); err != nil {
			return nil, fmt.Errorf("suite %s: %w", layer.Suite, err)
		}
	}
	return graph, nil
}

// MayBeLibraries returns the sources of a suite and its bases that list a binary package
// with a library's name. It is far cheaper than [Client.Linkage].
func (c *Client) MayBeLibraries(ctx context.Context, snap *dists.Snapshot) (map[string]bool, error) {
	names := map[string]bool{}
	for _, layer := range snap.Chain() {
		err := c.eachStanza(ctx, layer.Sources, func(s deb822.Stanza) {
			if slices.ContainsFunc(libdeps.Names(s.Get("Binary")), libdeps.MayBeLibrary) {
				names[s.Get("Package")] = true
			}
		})
		if err != nil {
			return nil, fmt.Errorf("suite %s: %w", layer.Suite, err)
		}
	}
	return names, nil
}

// EachSource visits the entries that one suite, without its bases, has of some sources.
func (c *Client) EachSource(ctx context.Context, snap *dists.Snapshot, wanted func(string) bool, visit func(deb822.Stanza)) error {
	return c.someStanzas(ctx, snap.Sources, wanted, visit)
}
