package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
)

// Read verifies a suite and its bases, and fetches their Sources indexes. last
// is the last good snapshot or nil; an archive older than it is refused. When
// nothing has moved, Read costs one request per suite.
func (c *Client) Read(ctx context.Context, suite dists.Suite, last *dists.Snapshot) (*dists.Snapshot, error) {
	if err := suite.Validate(); err != nil {
		return nil, err
	}
	snap, err := c.readChain(ctx, suite, last)
	if err != nil {
		return nil, err
	}
	// A base may well have only binaries to give.
	if len(snap.Sources) == 0 && !suite.BinariesSuffice {
		return nil, fmt.Errorf("suite %s: its Release file lists no Sources index%s; "+
			"use an archive that carries source packages", suite, forComponents(snap))
	}
	return snap, nil
}

func forComponents(snap *dists.Snapshot) string {
	if dists.IsFlat(snap.Suite.Name) {
		return ""
	}
	return fmt.Sprintf(" for %q", snap.Components)
}

func (c *Client) readChain(ctx context.Context, suite dists.Suite, last *dists.Snapshot) (*dists.Snapshot, error) {
	ring, err := loadKeyring(suite)
	if err != nil {
		return nil, fmt.Errorf("suite %s: %w", suite, err)
	}
	var snap *dists.Snapshot
	// Each try starts from the Release file: when a mirror moves on between two
	// requests, the indexes of the earlier one never come back.
	err = c.retry(ctx, func() (err error) {
		snap, err = c.readSuite(ctx, suite, ring, last.Of(suite))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("suite %s: %w", suite, err)
	}
	if suite.Base != nil {
		if snap.Base, err = c.readChain(ctx, *suite.Base, last); err != nil {
			return nil, fmt.Errorf("the base of %s: %w", suite, err)
		}
	}
	return snap, nil
}

func (c *Client) readSuite(ctx context.Context, suite dists.Suite, ring keyring, last *dists.Snapshot) (*dists.Snapshot, error) {
	signed, err := c.fetchRelease(ctx, suite, ring, last)
	if err != nil {
		return nil, err
	}
	release, err := parseRelease(signed.text)
	if err != nil {
		return nil, refuse(signed.name, fmt.Errorf("%w; the archive's admin must publish it again", err))
	}
	release.settleDate(signed, last)
	if err := release.check(suite, last, time.Now()); err != nil {
		return nil, refuse(signed.name, err)
	}
	snap := &dists.Snapshot{Suite: suite, Codename: release.name(suite), Date: release.date}
	if snap.Components, err = release.components(suite); err != nil {
		return nil, err
	}
	for _, component := range snap.Components {
		index, listed, err := c.fetchIndex(ctx, suite, release, suite.Index(component, "source", "Sources"))
		if isMissing(err) && suite.BinariesSuffice {
			continue
		}
		if err != nil {
			return nil, err
		}
		if listed {
			snap.Sources = append(snap.Sources, index)
		}
	}
	if signed.signature != nil {
		if snap.Signature, err = c.keep(signed.signature); err != nil {
			return nil, err
		}
	}
	snap.Release, err = c.keep(signed.text)
	return snap, err
}

func (c *Client) fetchRelease(ctx context.Context, suite dists.Suite, ring keyring, last *dists.Snapshot) (signedRelease, error) {
	if signed, ok := c.sameDetachedRelease(ctx, suite, ring, last); ok {
		return signed, nil
	}
	data, inlineErr := c.get(ctx, suite, suite.File("InRelease"), maxReleaseSize)
	if inlineErr == nil {
		signed, err := ring.verifyInline(data, time.Now())
		if err != nil {
			return signedRelease{}, refuse("InRelease", err)
		}
		return signed, nil
	}
	if !isMissing(inlineErr) {
		return signedRelease{}, inlineErr
	}

	text, err := c.get(ctx, suite, suite.File("Release"), maxReleaseSize)
	if isMissing(err) {
		err = c.noSuite(ctx, suite, inlineErr)
	}
	if err != nil {
		return signedRelease{}, err
	}
	signature, err := c.get(ctx, suite, suite.File("Release.gpg"), maxSignatureSize)
	if isMissing(err) {
		err = refuse("Release", errors.New("it is not signed, and there is no trusted=yes, on purpose; "+
			"publish InRelease or Release.gpg beside it"))
	}
	if err != nil {
		return signedRelease{}, err
	}
	signed, err := ring.verifyDetached(text, signature, time.Now())
	if err != nil {
		// The two files cannot be replaced at the same moment.
		return signedRelease{}, midSyncError{refuse("Release", err)}
	}
	return signed, nil
}

// sameDetachedRelease spares an archive without InRelease two of its three
// requests, by checking its Release file against the signature from last time.
func (c *Client) sameDetachedRelease(ctx context.Context, suite dists.Suite, ring keyring, last *dists.Snapshot) (signedRelease, bool) {
	if last == nil || last.Signature == "" {
		return signedRelease{}, false
	}
	signature, err := readFile(c.blobs.Path(last.Signature), maxSignatureSize)
	if err != nil {
		return signedRelease{}, false
	}
	text, err := c.get(ctx, suite, suite.File("Release"), maxReleaseSize)
	if err != nil {
		return signedRelease{}, false
	}
	signed, err := ring.verifyDetached(text, signature, time.Now())
	return signed, err == nil
}

func refuse(file string, cause error) error {
	return fmt.Errorf("%s is %w: %w", file, ErrRefused, cause)
}

// keep stores data, and spares the disk if it is there already.
func (c *Client) keep(data []byte) (digest.Digest, error) {
	sum := digest.Of(data)
	if c.blobs.Has(sum) {
		return sum, nil
	}
	return sum, c.blobs.PutExact(bytes.NewReader(data), sum, int64(len(data)))
}

// storedRelease reads the Release file that was verified when snap was made.
func (c *Client) storedRelease(snap *dists.Snapshot) (*release, error) {
	text, err := readFile(c.blobs.Path(snap.Release), maxReleaseSize)
	if err != nil {
		return nil, fmt.Errorf("its Release file is not in the file store; read the suite again: %w", err)
	}
	return parseRelease(text)
}
