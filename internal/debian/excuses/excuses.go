// Package excuses owns the reading of excuses.yaml, in which Debian's testing
// migration lists the packages that wait to move.
//
// A YAML library needs tens of times a file's size for its tree, and the real
// file has tens of megabytes. So this package cuts the list at its dashes, and
// gives the library one item at a time. That also keeps a malformed item from
// hiding the others. A list in brackets, which britney never writes, is read whole.
package excuses

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"

	"github.com/rs/zerolog"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lilygate/internal/debian/archive"
	"lilygate/internal/digest"
)

const (
	maxFileSize   = 1 << 30 // packed or unpacked
	maxItemSize   = 4 << 20 // a larger item counts as malformed
	maxItems      = 200_000 // Debian has some 40,000 sources
	maxAnchors    = 100_000 // remembered from one item to the next
	maxAliases    = 10_000  // in one item, to anchors outside it
	maxValueSize  = 256     // of a field that is read, or an anchor's name
	maxMergeDepth = 4       // of "<<" keys
	maxMergeWidth = 8
	maxTabWidth   = 8
	maxIndent     = 512
)

// Candidate is a source package that waits to migrate.
type Candidate struct {
	Source string
	// OldVersion is empty for a package that the target suite lacks.
	OldVersion, NewVersion string
	// DaysLeft is how long it has still to age.
	DaysLeft int
}

// Load lists the source migrations in excuses.yaml, which may be compressed, from a path or an
// http, https or file URL. The digest is of the unpacked text. It leaves out removals and binary-only
// items, and tells the context's logger of malformed ones; a file with nothing else is an error.
func Load(ctx context.Context, client *archive.Client, location string) ([]Candidate, digest.Digest, error) {
	name := "britney's excuses"
	if address, err := url.Parse(location); err == nil {
		name = fmt.Sprintf("%s at %.200q", name, address.Redacted())
	}
	file, err := client.OpenUnsigned(ctx, location)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	defer file.Close()
	found, sum, err := read(ctx, file)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	if found.malformed > 0 {
		zerolog.Ctx(ctx).Warn().Err(found.firstFault).Msgf("%s: left out %d malformed items", name, found.malformed)
	}
	return found.candidates, sum, nil
}

func read(ctx context.Context, r io.Reader) (*listing, digest.Digest, error) {
	text, err := archive.Unpack(ctx, io.LimitReader(r, maxFileSize+1), maxFileSize)
	if err != nil {
		return nil, "", err
	}
	defer text.Close()
	hash := sha256.New()
	decoded := transform.NewReader(io.TeeReader(text, hash), unicode.BOMOverride(transform.Nop))

	found := newListing()
	if err := split(decoded, found.take); err != nil {
		return nil, "", err
	}
	if !found.hasSources {
		return nil, "", errors.New(`it has no list named "sources"; name britney's excuses.yaml, not its HTML page`)
	}
	if found.malformed > 0 && found.malformed == found.items {
		return nil, "", fmt.Errorf(
			"no item under \"sources\" can be read: %w; check that britney wrote this file, and that it is not cut short",
			found.firstFault)
	}
	return found, digest.Sum(hash), nil
}
