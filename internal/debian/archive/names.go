package archive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
)

// maxDeclared bounds the names that are taken from one Binary field. The kernel's has under 2,000.
const maxDeclared = 10_000

// BinaryLister fills in the binary packages of each source that names has as a key.
type BinaryLister func(ctx context.Context, snap *dists.Snapshot, names map[string][]string) error

// DeclaredBinaries is a [BinaryLister] that goes by the uploader's word, and downloads nothing.
func (c *Client) DeclaredBinaries(ctx context.Context, snap *dists.Snapshot, names map[string][]string) error {
	wanted := func(name string) bool {
		_, listed := names[name]
		return listed
	}
	return c.someStanzas(ctx, snap.Sources, wanted, func(s deb822.Stanza) {
		declared := libdeps.Names(s.Get("Binary"))
		addBinaries(names, s.Get("Package"), declared[:min(len(declared), maxDeclared)]...)
	})
}

// BinaryNames is a [BinaryLister] that adds what the suite's indexes list, for any architecture and for the installer.
func (c *Client) BinaryNames(ctx context.Context, snap *dists.Snapshot, names map[string][]string) error {
	indexes, err := c.allPackages(ctx, snap)
	for _, index := range indexes {
		if err != nil {
			break
		}
		// An entry that does not parse is still one that reprepro may take.
		err = c.scanIndex(ctx, index, func(scanner *deb822.Scanner) error {
			from := append(scanner.Peek("Source"), scanner.Keys()...)
			if len(from) > 0 {
				name, _, _ := strings.Cut(from[0], " ")
				addBinaries(names, name, scanner.Keys()...)
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("suite %s: %w", snap.Suite, err)
	}
	return c.DeclaredBinaries(ctx, snap, names)
}

func addBinaries(names map[string][]string, from string, binaries ...string) {
	known, wanted := names[from]
	for _, name := range binaries {
		if at, there := slices.BinarySearch(known, name); wanted && !there && source.IsPlainName(name) {
			known = slices.Insert(known, at, name)
			names[from] = known
		}
	}
}

// allPackages fetches the Packages indexes of a suite's components. A mirror need not carry every architecture.
// With its error come those that could be had.
func (c *Client) allPackages(ctx context.Context, snap *dists.Snapshot) (indexes []dists.Index, failure error) {
	release, err := c.storedRelease(snap)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for file := range release.files {
		name := strings.TrimSuffix(file, path.Ext(file))
		inComponent := slices.ContainsFunc(snap.Components, func(c string) bool { return strings.HasPrefix(name, c+"/") })
		repeats := path.Base(path.Dir(name)) == "binary-all" && !release.separateAll
		if name == "Packages" || inComponent && path.Base(name) == "Packages" && !repeats {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		index, listed, err := c.fetchIndex(ctx, snap.Suite, release, name)
		if err == nil && listed {
			indexes = append(indexes, index)
		} else if !isMissing(err) {
			failure = cmp.Or(failure, err)
		}
	}
	return indexes, failure
}
