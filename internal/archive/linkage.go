package archive

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/deb822"
	"lilygate/internal/digest"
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

func (c *Client) hostDepot(ctx context.Context, snap *Snapshot) (*Depot, error) {
	arch, err := HostArchitecture(ctx)
	if err != nil {
		return nil, err
	}
	return c.Depot(ctx, snap, arch)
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

// eachStanza passes over what is malformed, or not shipped.
func (c *Client) eachStanza(ctx context.Context, indexes []Index, visit func(deb822.Stanza)) error {
	return c.someStanzas(ctx, indexes, func(string) bool { return true }, visit)
}

// someStanzas parses only those of the packages that are wanted.
func (c *Client) someStanzas(ctx context.Context, indexes []Index, wanted func(name string) bool, visit func(deb822.Stanza)) error {
	stanzas := 0
	for _, index := range indexes {
		err := c.scanIndex(ctx, index, func(scanner *deb822.Scanner) error {
			if stanzas++; stanzas > maxStanzas {
				return errTooManyStanzas
			} else if !slices.ContainsFunc(scanner.Keys(), wanted) {
				return nil
			}
			if stanza, err := scanner.Stanza(); err == nil && !stanza.Yes("Extra-Source-Only") {
				visit(stanza)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Fetch puts a listed .deb in the blob store.
func (d *Depot) Fetch(ctx context.Context, sum digest.Digest) error {
	catalog, err := d.loadCatalog(ctx)
	if err != nil {
		return err
	}
	for _, listed := range catalog.byPath {
		if listed.sha256 == sum {
			return d.fetchDeb(ctx, listed)
		}
	}
	return fmt.Errorf("no index lists the .deb %s", sum.Short())
}
