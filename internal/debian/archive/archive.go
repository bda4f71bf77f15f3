// Package archive talks to Debian-style archives, and is the only package that
// does. Trust runs down one chain: a keyring vouches for a suite's Release
// file, that for the Sources and Packages indexes, and those for each source
// file and .deb. Nothing reaches the blob store before its link is checked.
package archive

import (
	"context"
	"errors"
	"net/http"
	"os/exec"
	"time"

	"lilygate/internal/blob"
)

// The kinds of failure. Content that differs from its
// signed checksum is a blob.ErrMismatch.
var (
	// ErrRefused marks a Release file that is forged, expired, from the
	// future, rolled back, malformed or of another suite.
	ErrRefused = errors.New("refused")
	// ErrUnavailable marks a file that the mirror did not deliver. A later try may work.
	ErrUnavailable = errors.New("not available")
	// ErrNoSuite marks a suite of which the archive has no Release file at all.
	ErrNoSuite = errors.New("no such suite")
)

// Client reads archives into a blob store. It is safe for concurrent use.
type Client struct {
	blobs     *blob.Store
	config    aptConfig
	transport *http.Transport
	// relay, if set, stands in for the mirrors.
	relay Relay

	firstPause time.Duration
	stall      time.Duration
}

// NewClient returns a client that uses the proxies and logins that the host's apt would.
func NewClient(ctx context.Context, blobs *blob.Store) (*Client, error) {
	config, err := readAptConfig(ctx)
	if err != nil && !errors.Is(err, exec.ErrNotFound) {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:             config.proxy,
		ForceAttemptHTTP2: true,
		// Checksums are of the bytes as they lie on the mirror.
		DisableCompression:     true,
		MaxIdleConnsPerHost:    maxDepotDownloads,
		IdleConnTimeout:        stallTimeout,
		TLSHandshakeTimeout:    stallTimeout,
		MaxResponseHeaderBytes: maxHeaderSize,
	}
	return &Client{blobs: blobs, config: config, transport: transport, firstPause: firstPause, stall: stallTimeout}, nil
}
