package archive

import (
	"context"
	"fmt"
	"path"
	"strconv"

	"lilygate/internal/blob"
	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// catalog is what a depot's Packages indexes list.
type catalog struct {
	byPath map[string]deb // by request path
	byName map[debName]digest.Digest
}

type debName struct {
	name, version, arch string
}

type deb struct {
	shelf  *shelf
	name   debName
	file   string // from the archive's root
	size   int64
	sha256 digest.Digest
}

func newCatalog() *catalog {
	return &catalog{byPath: map[string]deb{}, byName: map[debName]digest.Digest{}}
}

// loadCatalog parses the indexes once. A failure is not remembered, since it
// may only be that one caller's context ended.
func (d *Depot) loadCatalog(ctx context.Context) (*catalog, error) {
	if err := d.catalogLock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.catalogLock.Release(1)
	if d.catalog != nil {
		return d.catalog, nil
	}
	all := newCatalog()
	for i := range d.shelves {
		s := &d.shelves[i]
		stanzas := 0
		for _, index := range s.packages {
			err := d.client.scanIndex(ctx, index, func(scanner *deb822.Scanner) error {
				stanzas++
				if stanzas > maxStanzas {
					return errTooManyStanzas
				}
				// A malformed entry is left out, and so is never served.
				if stanza, err := scanner.Stanza(); err == nil {
					all.add(s, stanza)
				}
				return nil
			})
			if err != nil {
				return nil, fmt.Errorf("suite %s: %w", s.suite, err)
			}
		}
	}
	d.catalog = all
	return all, nil
}

// debSum returns a .deb's name in the blob store.
func debSum(stanza deb822.Stanza) (digest.Digest, error) {
	for _, hash := range blob.Hashes {
		if sum := stanza.Get(string(hash)); sum != "" {
			return hash.Name(sum)
		}
	}
	return "", errWeakSums
}

func (c *catalog) add(s *shelf, stanza deb822.Stanza) {
	file, fileErr := source.CleanPath(stanza.Get("Filename"))
	size, sizeErr := strconv.ParseUint(stanza.Get("Size"), 10, 63)
	sum, sumErr := debSum(stanza)
	if fileErr != nil || sizeErr != nil || sumErr != nil || file == "." {
		return
	}
	name := debName{stanza.Get("Package"), stanza.Get("Version"), stanza.Get("Architecture")}
	c.byPath[path.Join(s.root, file)] = deb{shelf: s, name: name, file: file, size: int64(size), sha256: sum}
	// Of two with one name and version, apt takes the one from its first source.
	if _, ok := c.byName[name]; !ok {
		c.byName[name] = sum
	}
}
