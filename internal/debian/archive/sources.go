package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// Sources lists every version of the sources that match, by name and then oldest first. It reads this suite
// alone, and leaves out Extra-Source-Only entries, which are not shipped. Where wanted entries are malformed,
// the rest come with an error that names each.
func (c *Client) Sources(ctx context.Context, snap *dists.Snapshot, match func(name string) bool) ([]source.Package, error) {
	packages, err := c.Uploads(ctx, snap, match, nil)
	for _, pkg := range packages {
		if pkg.Unreadable != "" {
			err = errors.Join(err, Malformed(snap.Suite.String(), pkg))
		}
	}
	return slices.DeleteFunc(packages, func(pkg source.Package) bool { return pkg.Unreadable != "" || pkg.Extra }), err
}

// Malformed returns the error of an entry that cannot be used.
func Malformed(suite string, pkg source.Package) error {
	return fmt.Errorf("suite %s: the entry for %s is malformed: %s; the archive's admin must fix it", suite, pkg.Name, pkg.Unreadable)
}

// Uploads is [Client.Sources] with nothing left out, since an uploader writes most of an entry.
// Most packages are the same in two suites, and if held gives another's files, they are not kept twice.
func (c *Client) Uploads(ctx context.Context, snap *dists.Snapshot, match func(name string) bool, held func(name string) []source.File) ([]source.Package, error) {
	var packages []source.Package
	for _, index := range snap.Sources {
		err := c.scanIndex(ctx, index, func(scanner *deb822.Scanner) error {
			if !slices.ContainsFunc(scanner.Keys(), match) {
				return nil
			}
			if len(packages) >= maxStanzas {
				return errTooManyStanzas
			}
			pkg, err := readSource(scanner)
			if err != nil {
				packages = append(packages, unreadable(scanner, match, fmt.Errorf("%s: %w", index.Path, err))...)
				return nil
			}
			if held != nil && slices.Equal(pkg.Files, held(pkg.Name)) {
				pkg.Files = held(pkg.Name)
			}
			packages = append(packages, pkg)
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("suite %s: %w", snap.Suite, err)
		}
	}
	return inOrder(packages), nil
}

func readSource(scanner *deb822.Scanner) (source.Package, error) {
	stanza, err := scanner.Stanza()
	if err != nil {
		return source.Package{}, err
	}
	pkg, err := source.FromIndex(stanza)
	if err != nil {
		return source.Package{}, fmt.Errorf("line %d: %w", scanner.Line(), err)
	}
	pkg.Extra = stanza.Yes("Extra-Source-Only")
	return pkg, nil
}

// unreadable returns a package for each name in a malformed entry. It has several where a blank line was lost.
func unreadable(scanner *deb822.Scanner, match func(name string) bool, cause error) (packages []source.Package) {
	versions, entry := scanner.Peek("Version"), scanner.Sum()
	for _, name := range scanner.Keys() {
		if pkg, named := source.Unreadable(name, slices.Clone(versions), digest.Key(name, string(entry)), cause); named && match(name) {
			packages = append(packages, pkg)
		}
	}
	return packages
}

// inOrder sorts packages, and drops the repeats of one that is in several components.
func inOrder(packages []source.Package) []source.Package {
	compare := func(a, b source.Package) int {
		if a.Name != b.Name {
			return strings.Compare(a.Name, b.Name)
		}
		return cmp.Or(source.Compare(a.Version, b.Version), cmp.Compare(a.Digest(), b.Digest()))
	}
	slices.SortStableFunc(packages, compare)
	return slices.CompactFunc(packages, func(a, b source.Package) bool { return compare(a, b) == 0 && a.Extra == b.Extra })
}
