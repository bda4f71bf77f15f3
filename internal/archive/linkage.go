package archive

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
			return nil, fmt.Errorf("suite %s: %w", s.suite.Name, err)
		}
	}
	for _, layer := range snap.chain() {
		if err := c.eachStanza(ctx, layer.Sources, graph.AddSource); err != nil {
			return nil, fmt.Errorf("suite %s: %w", layer.Suite.Name, err)
		}
	}
	return graph, nil
}

// MayBeLibraries returns the sources of this suite alone that list a binary package
// with a library's name, or that anyway accepts. It is far cheaper than [Client.Linkage].
func (c *Client) MayBeLibraries(ctx context.Context, snap *Snapshot, anyway func(source string) bool) (map[string]bool, error) {
	names := map[string]bool{}
	return names, c.eachStanza(ctx, snap.Sources, func(s deb822.Stanza) {
		isLibrary := func(binary string) bool { return linkage.IsLibrary(binary, "") }
		if name := s.Get("Package"); anyway(name) || slices.ContainsFunc(linkage.Names(s.Get("Binary")), isLibrary) {
			names[strings.Clone(name)] = true
		}
	})
}
