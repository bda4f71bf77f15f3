package archive

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"lilygate/internal/deb822"
	"lilygate/internal/source"
)

// compressions are the forms of an index that can be read, the usual smallest first.
var compressions = []string{".xz", ".zst", ".gz", ".bz2", ".lzma", ".lz4", ""}

// fetchIndex makes one try at storing some form of the named index, unless one
// is stored already. listed is false if the Release file has none.
func (c *Client) fetchIndex(ctx context.Context, suite Suite, r *release, name string) (index Index, listed bool, err error) {
	describe := func(form source.File) Index {
		return Index{Path: form.Name, SHA256: form.SHA256, Content: cmp.Or(r.files[name].SHA256, form.SHA256)}
	}
	var forms []source.File
	for _, suffix := range compressions {
		form, ok := r.files[name+suffix]
		if !ok {
			continue
		}
		if form.Size > maxIndexSize {
			return Index{}, true, fmt.Errorf("%s: %w", form.Name, pastLimit("%d MiB", maxIndexSize>>20))
		}
		forms = append(forms, form)
	}
	for _, form := range forms {
		if c.blobs.Has(form.SHA256) {
			return describe(form), true, nil
		}
	}
	// Debian lists the unpacked form without serving it, so a missing form is no fault.
	var firstMissing error
	for _, form := range forms {
		err := c.downloadIndex(ctx, suite, r, form)
		if !isMissing(err) {
			return describe(form), true, err
		}
		firstMissing = cmp.Or(firstMissing, err)
	}
	if firstMissing != nil {
		return Index{}, true, midSyncError{fmt.Errorf("the mirror lacks an index that its Release file lists, and may be in mid-sync: %w", firstMissing)}
	}
	return Index{}, false, nil
}

func (c *Client) downloadIndex(ctx context.Context, suite Suite, r *release, form source.File) error {
	if r.byHash {
		byHash := path.Join(path.Dir(form.Name), "by-hash/SHA256", string(form.SHA256))
		// Some mirrors and proxies leave by-hash out, each with an error of its own.
		if c.download(ctx, suite, suite.dists(byHash), form.SHA256, form.Size) == nil {
			return nil
		}
	}
	return c.download(ctx, suite, suite.dists(form.Name), form.SHA256, form.Size)
}

// scanIndex calls visit at each stanza of a stored index, until it fails.
func (c *Client) scanIndex(ctx context.Context, index Index, visit func(*deb822.Scanner) error) error {
	file, err := c.blobs.Open(index.SHA256)
	if err != nil {
		return fmt.Errorf("%s is not in the file store; read the suite again: %w", index.Path, err)
	}
	defer file.Close()
	text, err := unpack(ctx, file, path.Ext(index.Path), maxIndexSize)
	if err != nil {
		return fmt.Errorf("unpack %s: %w", index.Path, err)
	}
	defer text.Close()
	scanner := deb822.NewScanner(text, "Package")
	for scanner.Scan() {
		if err := visit(scanner); err != nil {
			return fmt.Errorf("%s: %w", index.Path, err)
		}
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("unpack %s: %w", index.Path, err)
	}
	return nil
}

var errTooManyStanzas = pastLimit("%d packages", maxStanzas)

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
