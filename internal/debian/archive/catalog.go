package archive

import (
	"context"
	"fmt"
	"path"

	"lilygate/internal/blob"
	"lilygate/internal/debian/deb822"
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
		if err := d.client.eachListed(ctx, s.packages, everySource, func(_ string, b Binary) { all.add(s, b) }); err != nil {
			return nil, fmt.Errorf("suite %s: %w", s.suite, err)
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

// add leaves out a malformed entry, which so is never served.
func (c *catalog) add(s *shelf, b Binary) {
	if b.SHA256 == "" || b.file == "." {
		return
	}
	name := debName{b.Name, b.Version, b.Architecture}
	c.byPath[path.Join(s.root, b.file)] = deb{shelf: s, name: name, file: b.file, size: b.Size, sha256: b.SHA256}
	// Of two with one name and version, apt takes the one from its first source.
	if _, ok := c.byName[name]; !ok {
		c.byName[name] = b.SHA256
	}
}
