package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cenkalti/backoff/v5"

	"lilygate/internal/blob"
	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
)

// midSyncError marks a failure that a mirror in the middle of an update would cause.
type midSyncError struct {
	error
}

func (e midSyncError) Unwrap() error {
	return e.error
}

// retry runs try until it works, fails for a lasting cause, or has run maxTries times.
func (c *Client) retry(ctx context.Context, try func() error) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: c.firstPause, Multiplier: 3, RandomizationFactor: 0.25, MaxInterval: maxRetryAfter,
	}
	var last error
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		last = try()
		return struct{}{}, forBackoff(last)
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0))
	if last != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return last
}

// forBackoff says in the library's terms whether and when to try again.
func forBackoff(err error) error {
	if _, midSync := errors.AsType[midSyncError](err); midSync || err == nil {
		return err
	}
	failure, ok := errors.AsType[*transferError](err)
	switch {
	case !ok || !failure.passing:
		return backoff.Permanent(err)
	case failure.retryAfter > 0:
		return backoff.RetryAfter(int(failure.retryAfter / time.Second))
	}
	return err
}

// download makes one try at putting a file with a known checksum in the blob store.
func (c *Client) download(ctx context.Context, suite dists.Suite, file string, sum digest.Digest, size int64) error {
	if c.relay != nil {
		return c.relay(ctx, Errand{File: &Wanted{SHA256: sum, Size: size, Archive: suite.URI, Path: file}}).Err()
	}
	body, err := c.open(ctx, suite, file)
	if err != nil {
		return err
	}
	defer body.Close()
	err = c.blobs.PutExact(body, sum, size)
	if errors.Is(err, blob.ErrMismatch) {
		return midSyncError{fmt.Errorf("%.300q: %w; the mirror is in mid-sync or was tampered with, so try later or use another", file, err)}
	}
	return err
}

// get makes one try at reading a small file that nothing vouches for yet.
func (c *Client) get(ctx context.Context, suite dists.Suite, file string, limit int64) ([]byte, error) {
	body, err := c.open(ctx, suite, file)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return readAtMost(body, file, limit)
}

func readFile(path string, limit int64) ([]byte, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, path, limit)
}

func readAtMost(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: %w", name, pastLimit("%d KiB", limit>>10))
	}
	return data, err
}
