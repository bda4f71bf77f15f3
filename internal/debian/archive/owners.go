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

// Offer is what a suite and its bases have for this machine.
type Offer struct {
	// Sources maps each binary package to its source.
	Sources map[string]string
	built   map[string][]Binary
	homes   map[string]*dists.Snapshot
}

// Offer reads those of the suite's indexes that its chroots are made from.
func (c *Client) Offer(ctx context.Context, snap *dists.Snapshot, wanted func(binary, source string) bool) (Offer, error) {
	offer := Offer{Sources: map[string]string{}, built: map[string][]Binary{}, homes: map[string]*dists.Snapshot{}}
	depot, err := c.hostDepot(ctx, snap)
	if err != nil {
		return offer, err
	}
	for _, s := range depot.shelves {
		err := c.eachListed(ctx, s.packages, everySource, func(from string, b Binary) {
			if (b.Architecture == depot.arch || b.Architecture == "all") && wanted(b.Name, from) {
				offer.add(snap.Of(s.suite), from, b)
			}
		})
		if err != nil {
			return offer, fmt.Errorf("suite %s: %w", s.suite, err)
		}
	}
	return offer, nil
}

// add lets an overlay's packages take the place of its base's.
func (o Offer) add(home *dists.Snapshot, from string, b Binary) {
	if o.homes[from] != home {
		o.homes[from], o.built[from] = home, nil
	}
	o.Sources[b.Name], o.built[from] = from, append(o.built[from], b)
}

// Built returns the suite that has binaries of a source, and those of them that were wanted.
func (o Offer) Built(from string) (*dists.Snapshot, []Binary) {
	return o.homes[from], o.built[from]
}
