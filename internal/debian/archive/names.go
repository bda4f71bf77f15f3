package archive

import (
	"cmp"
	"context"
	"errors"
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

// packageIndexes names the Packages indexes of a suite's components.
func packageIndexes(snap *dists.Snapshot, r *release) []string {
	names := map[string]bool{}
	for file := range r.files {
		name := strings.TrimSuffix(file, path.Ext(file))
		inComponent := slices.ContainsFunc(snap.Components, func(c string) bool { return strings.HasPrefix(name, c+"/") })
		repeats := path.Base(path.Dir(name)) == "binary-all" && !r.separateAll
		if name == "Packages" || inComponent && path.Base(name) == "Packages" && !repeats {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// ErrInstaller marks the failure to deliver what only the installer uses, which many mirrors leave out.
var ErrInstaller = errors.New("the installer's packages are not to be had")

// allPackages fetches those indexes. A mirror need not carry every architecture. With its error come those that could be had.
func (c *Client) allPackages(ctx context.Context, snap *dists.Snapshot) (indexes []dists.Index, _ error) {
	release, err := c.storedRelease(snap)
	if err != nil {
		return nil, err
	}
	var failure, installer error
	for _, name := range packageIndexes(snap, release) {
		switch index, listed, err := c.fetchIndex(ctx, snap.Suite, release, name); {
		case err == nil && listed:
			indexes = append(indexes, index)
		case err == nil || isMissing(err):
		case isInstallers(name):
			installer = fmt.Errorf("%w: %w", ErrInstaller, err)
		default:
			failure = cmp.Or(failure, err)
		}
	}
	return indexes, cmp.Or(failure, installer)
}

func isInstallers(index string) bool {
	return strings.Contains(index, "/debian-installer/")
}

// Architectures returns those that a suite has an index for, and those of them that the mirror carries. A flat repository names none.
func (c *Client) Architectures(ctx context.Context, snap *dists.Snapshot) (listed, carried []string, _ error) {
	release, err := c.storedRelease(snap)
	if err != nil {
		return nil, nil, err
	}
	add := func(to *[]string, index string) {
		architecture, named := strings.CutPrefix(path.Base(path.Dir(index)), "binary-")
		if named && !isInstallers(index) && !slices.Contains(*to, architecture) {
			*to = append(*to, architecture)
		}
	}
	for _, name := range packageIndexes(snap, release) {
		add(&listed, name)
	}
	indexes, err := c.allPackages(ctx, snap)
	for _, index := range indexes {
		add(&carried, index.Path)
	}
	return listed, carried, BarInstaller(err)
}

// BarInstaller returns nil for [ErrInstaller], and any other error as it is.
func BarInstaller(err error) error {
	if errors.Is(err, ErrInstaller) {
		return nil
	}
	return err
}
