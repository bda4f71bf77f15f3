package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"lilygate/internal/blob"
	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
)

// compressions are the forms of an index that apt reads, the usual smallest first.
var compressions = []string{".xz", ".zst", ".gz", ".bz2", ".lzma", ".lz4", ""}

// fetchIndex makes one try at storing some form of the named index, unless one
// is stored already. listed is false if the Release file has none.
func (c *Client) fetchIndex(ctx context.Context, suite dists.Suite, r *release, name string) (index dists.Index, listed bool, err error) {
	describe := func(form listing) dists.Index {
		return dists.Index{Path: form.Name, SHA256: form.SHA256, Content: cmp.Or(r.files[name].SHA256, form.SHA256)}
	}
	forms, err := r.forms(name)
	if err != nil {
		return dists.Index{}, true, err
	}
	// apt fetches no form of an empty index, so an archive may have a broken one, or none.
	if plain := r.files[name]; plain.Name != "" && plain.fault == nil && plain.Size == 0 {
		if !c.blobs.Has(plain.SHA256) {
			err = c.blobs.PutExact(strings.NewReader(""), plain.SHA256, 0)
		}
		if !errors.Is(err, blob.ErrMismatch) {
			return describe(plain), true, err
		}
	}
	for _, form := range forms {
		if c.blobs.Has(form.SHA256) {
			return describe(form), true, nil
		}
	}
	// Debian lists the unpacked form without serving it, so a missing form is no
	// fault. Not every server says 404 for one.
	var firstMissing, firstDeclined error
	for _, form := range forms {
		switch err := c.downloadIndex(ctx, suite, r, form); {
		case isMissing(err):
			firstMissing = cmp.Or(firstMissing, err)
		case statusOf(err) != 0 && statusOf(err) != http.StatusTooManyRequests:
			firstDeclined = cmp.Or(firstDeclined, err)
		default:
			return describe(form), true, err
		}
	}
	if firstMissing != nil {
		firstMissing = midSyncError{fmt.Errorf("the mirror lacks an index that its Release file lists, "+
			"and may be in mid-sync: %w", firstMissing)}
	}
	return dists.Index{}, forms != nil, cmp.Or(firstDeclined, firstMissing)
}

// forms returns the forms of an index that can be used. It fails if some are listed, and none can.
func (r *release) forms(name string) ([]listing, error) {
	var forms []listing
	var firstFault error
	for _, suffix := range compressions {
		form, listed := r.files[name+suffix]
		switch {
		case !listed:
		case form.fault != nil:
			firstFault = cmp.Or(firstFault, refuse(form.Name, fmt.Errorf("in the Release file, %w; no index is "+
				"passed over, on purpose; the archive's admin must publish it again", form.fault)))
		case form.Size > maxIndexSize:
			firstFault = cmp.Or(firstFault, fmt.Errorf("%s: %w", form.Name, pastLimit("%d MiB", maxIndexSize>>20)))
		default:
			forms = append(forms, form)
		}
	}
	if forms == nil {
		return nil, firstFault
	}
	return forms, nil
}

func (c *Client) downloadIndex(ctx context.Context, suite dists.Suite, r *release, form listing) error {
	var paths []string
	if r.byHash {
		paths = form.byHash
	}
	var mismatch error
	for _, byHash := range paths {
		// Some mirrors and proxies leave by-hash out, each with an error of its own.
		switch err := c.download(ctx, suite, suite.File(byHash), form.SHA256, form.Size); {
		case err == nil:
			return nil
		case errors.Is(err, blob.ErrMismatch):
			mismatch = err
		}
	}
	err := c.download(ctx, suite, suite.File(form.Name), form.SHA256, form.Size)
	if isMissing(err) && mismatch != nil {
		return mismatch
	}
	return err
}

// scanIndex calls visit at each stanza of a stored index, until it fails.
func (c *Client) scanIndex(ctx context.Context, index dists.Index, visit func(*deb822.Scanner) error) error {
	file, err := c.blobs.Open(index.SHA256)
	if err != nil {
		return fmt.Errorf("%s is not in the file store; read the suite again: %w", index.Path, err)
	}
	defer file.Close()
	text, err := unpack(ctx, file, path.Ext(index.Path), maxUnpackedSize)
	if err != nil {
		return fmt.Errorf("unpack %s: %w", index.Path, err)
	}
	defer text.Close()
	scanner := deb822.NewScanner(text, "Package")
	var before, counted int64
	for scanner.Scan() {
		// The scanner drops a huge stanza. Were all of it counted, one upload could hide every other.
		counted += min(text.read-before, deb822.MaxStanzaSize)
		before = text.read
		if counted > maxIndexSize {
			return fmt.Errorf("unpack %s: %w", index.Path, pastLimit("%d MiB unpacked", maxIndexSize>>20))
		}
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
func (c *Client) eachStanza(ctx context.Context, indexes []dists.Index, visit func(deb822.Stanza)) error {
	return c.someStanzas(ctx, indexes, func(string) bool { return true }, visit)
}

// someStanzas parses only those of the packages that are wanted.
func (c *Client) someStanzas(ctx context.Context, indexes []dists.Index, wanted func(name string) bool, visit func(deb822.Stanza)) error {
	stanzas := 0
	for _, index := range indexes {
		err := c.scanIndex(ctx, index, func(scanner *deb822.Scanner) error {
			stanzas++
			if stanzas > maxStanzas {
				return errTooManyStanzas
			}
			if !slices.ContainsFunc(scanner.Keys(), wanted) {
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
