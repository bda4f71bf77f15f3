package archive

import (
	"context"
	"fmt"
	"slices"

	"lilygate/internal/deb822"
	"lilygate/internal/linkage"
)

// Linkage reads what the packages of a suite and its bases depend on.
func (c *Client) Linkage(ctx context.Context, snap *Snapshot) (*linkage.Graph, error) {
	depot, err := c.hostDepot(ctx, snap)
	if err != nil {
		return nil, err
	}
	graph := linkage.NewGraph()
	for _, s := range depot.shelves {
		if err := c.eachStanza(ctx, s.packages, graph.AddBinary); err != nil {
			return nil, fmt.Errorf("suite %s: %w", s.suite, err)
		}
	}
	for _, layer := range snap.chain() {
		if err := c.eachStanza(ctx, layer.Sources, graph.AddSource); err != nil {
			return nil, fmt.Errorf("suite %s: %w", layer.Suite, err)
		}
	}
	return graph, nil
}

// MayBeLibraries returns the sources of a suite and its bases that list a binary package
// with a library's name. It is far cheaper than [Client.Linkage].
func (c *Client) MayBeLibraries(ctx context.Context, snap *Snapshot) (map[string]bool, error) {
	names := map[string]bool{}
	for _, layer := range snap.chain() {
		err := c.eachStanza(ctx, layer.Sources, func(s deb822.Stanza) {
			if slices.ContainsFunc(linkage.Names(s.Get("Binary")), linkage.MayBeLibrary) {
				names[s.Get("Package")] = true
			}
		})
		if err != nil {
			return nil, fmt.Errorf("suite %s: %w", layer.Suite, err)
		}
	}
	return names, nil
}
