package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lilygate/internal/deb822"
	"lilygate/internal/source"
)

// StanzaError is a source whose entry in a Sources index cannot be used.
type StanzaError struct {
	Suite string
	Index string
	// Source is as the index spells it, and may not be a valid name.
	Source string
	Err    error
}

func (e *StanzaError) Error() string {
	return fmt.Sprintf("suite %s: the entry for %.80q in %s is malformed: %v; the archive's admin must mend it", e.Suite, e.Source, e.Index, e.Err)
}

func (e *StanzaError) Unwrap() error {
	return e.Err
}

// StanzaErrors returns the malformed entries that errors of Client.Sources join,
// however deeply. If there are none, the index itself could not be read.
func StanzaErrors(err error) []*StanzaError {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []*StanzaError
		for _, err := range joined.Unwrap() {
			all = append(all, StanzaErrors(err)...)
		}
		return all
	}
	if bad, ok := errors.AsType[*StanzaError](err); ok {
		return []*StanzaError{bad}
	}
	return nil
}

// Sources lists every version of the sources that match, by name and then
// oldest first. It reads this suite alone, and leaves out Extra-Source-Only
// entries, which are not shipped. Where wanted entries are malformed, the rest
// come with an error that joins one *StanzaError for each such source.
func (c *Client) Sources(ctx context.Context, snap *Snapshot, match func(name string) bool) ([]source.Package, error) {
	return c.SourcesBeside(ctx, snap, match, nil)
}

// SourcesBeside is [Client.Sources] for a caller that holds another suite's list.
// Most packages are the same in both, and their files are then not held twice.
func (c *Client) SourcesBeside(ctx context.Context, snap *Snapshot, match func(name string) bool, held func(name string) []source.File) ([]source.Package, error) {
	var packages []source.Package
	malformed := map[string]error{}
	for _, index := range snap.Sources {
		err := c.scanIndex(ctx, index, func(scanner *deb822.Scanner) error {
			if !slices.ContainsFunc(scanner.Keys(), match) {
				return nil
			}
			if len(packages)+len(malformed) >= maxStanzas {
				return errTooManyStanzas
			}
			pkg, shipped, err := readSource(scanner)
			if held != nil && slices.Equal(pkg.Files, held(pkg.Name)) {
				pkg.Files = held(pkg.Name)
			}
			if shipped {
				packages = append(packages, pkg)
			}
			for _, name := range scanner.Keys() {
				if err != nil && malformed[name] == nil && match(name) {
					malformed[name] = &StanzaError{Suite: snap.Suite.Name, Index: index.Path, Source: name, Err: err}
				}
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("suite %s: %w", snap.Suite.Name, err)
		}
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(malformed)) {
		errs = append(errs, malformed[name])
	}
	return inOrder(packages), errors.Join(errs...)
}

func readSource(scanner *deb822.Scanner) (pkg source.Package, shipped bool, err error) {
	stanza, err := scanner.Stanza()
	if err != nil || stanza.Yes("Extra-Source-Only") {
		return source.Package{}, false, err
	}
	if pkg, err = source.FromIndex(stanza); err != nil {
		return source.Package{}, false, fmt.Errorf("line %d: %w", scanner.Line(), err)
	}
	return pkg, true, nil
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
	return slices.CompactFunc(packages, func(a, b source.Package) bool { return compare(a, b) == 0 })
}
