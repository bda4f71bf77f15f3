package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"lilygate/internal/debian/dists"
)

// OpenUnsigned opens a file that no Release file vouches for. Its location is a
// path, or an http, https or file URL. The caller bounds what it reads.
func (c *Client) OpenUnsigned(ctx context.Context, location string) (io.ReadCloser, error) {
	if !strings.Contains(location, "://") && !strings.HasPrefix(location, "file:/") {
		return openRegular(location)
	}
	address, err := url.Parse(location)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the URL %w", dists.ErrMalformedURL)
	case address.Scheme == "file" && (address.Host == "" || address.Host == "localhost"):
		return openRegular(address.Path)
	case address.Scheme != "http" && address.Scheme != "https" || address.Host == "":
		return nil, errors.New("this kind of URL is not supported: want a path, http://HOST/PATH, https://HOST/PATH or file:///PATH")
	}
	var body io.ReadCloser
	err = c.retry(ctx, func() (err error) {
		body, err = c.request(ctx, address, true)
		return err
	})
	return body, err
}

// IsAbsent reports whether [Client.OpenUnsigned] failed because there is no such file.
func IsAbsent(err error) bool {
	return isMissing(err) || errors.Is(err, fs.ErrNotExist)
}

// Unpack returns the text of a stream that may be compressed with gzip, xz or
// zstd, going by its first bytes. Reading fails past limit bytes of text.
func Unpack(ctx context.Context, r io.Reader, limit int64) (io.ReadCloser, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var packedAs string
	for extension, magic := range map[string]string{".gz": "\x1f\x8b", ".xz": "\xfd7zXZ\x00", ".zst": "\x28\xb5\x2f\xfd"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			packedAs = extension
		}
	}
	text, err := unpack(ctx, buffered, packedAs, limit)
	if err != nil {
		return nil, err
	}
	return text, nil
}
