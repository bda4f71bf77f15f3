package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/debian/dists"
)

// transferError is a file that did not arrive.
type transferError struct {
	address *url.URL
	cause   error
	// missing means that the mirror does not have the file.
	missing bool
	// passing means that the same request may work in a moment.
	passing    bool
	retryAfter time.Duration
	status     int
	// advice, if set, replaces the usual.
	advice string
}

func (e *transferError) Error() string {
	advice := "try again later, or use another mirror"
	switch {
	case e.advice != "":
		advice = e.advice
	case e.passing:
		advice = "check the network and the proxy, or try again later"
	case strings.HasSuffix(e.address.Path, "Release"):
		advice = "check the suite's name and uri"
	}
	return fmt.Sprintf("%s is %v: %.300s; %s", dists.WithoutLogin(e.address), ErrUnavailable, e.cause.Error(), advice)
}

func (e *transferError) Unwrap() []error {
	return []error{ErrUnavailable, e.cause}
}

func isMissing(err error) bool {
	failure, ok := errors.AsType[*transferError](err)
	relayed, _ := errors.AsType[relayedError](err)
	return ok && failure.missing || relayed.missing
}

// statusOf returns the HTTP status with which a mirror declined a request, or 0.
func statusOf(err error) int {
	if failure, ok := errors.AsType[*transferError](err); ok {
		return failure.status
	}
	return 0
}

// open makes one request for a file, given its path from the archive's root.
func (c *Client) open(ctx context.Context, suite dists.Suite, file string) (io.ReadCloser, error) {
	address, err := suite.Locate(file)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if address.Scheme != "file" {
		return c.request(ctx, address, suite.MayChange(file))
	}
	local, err := openRegular(address.Path)
	if err != nil {
		return nil, &transferError{address: address, cause: errors.Unwrap(err), missing: errors.Is(err, fs.ErrNotExist)}
	}
	return local, nil
}

func (c *Client) request(ctx context.Context, address *url.URL, mayChange bool) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, dists.WithoutLogin(address), nil)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	request.Header.Set("User-Agent", "lilygate")
	if mayChange {
		request.Header.Set("Cache-Control", "max-age=0")
	}
	logins := &logins{conf: c.config.readAuthConf(), first: address}
	logins.choose(request.URL)
	client := http.Client{Transport: c.transport, CheckRedirect: logins.redirect}
	watched := &transfer{address: address, cancel: cancel, stall: c.stall, start: time.Now(), body: http.NoBody}
	watched.timer = time.AfterFunc(c.stall, func() { cancel(fmt.Errorf("the mirror stalled for %s", c.stall)) })

	response, err := client.Do(request) //nolint:bodyclose // transfer.Close closes it
	if err != nil {
		watched.Close()
		return nil, &transferError{address: address, cause: errors.Unwrap(err), passing: true}
	}
	watched.body = response.Body
	if response.StatusCode != http.StatusOK {
		watched.Close()
		failure := statusError(address, response)
		failure.advice = logins.advice(response.StatusCode)
		return nil, failure
	}
	return watched, nil
}

func statusError(address *url.URL, response *http.Response) *transferError {
	code := response.StatusCode
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	return &transferError{
		address: address,
		status:  code,
		// Not response.Status, whose words are the mirror's own.
		cause: fmt.Errorf("HTTP %d %s", code, http.StatusText(code)),
		// Object stores answer 403 for a file that they lack.
		missing:    code == http.StatusNotFound || code == http.StatusGone || code == http.StatusForbidden,
		passing:    code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= http.StatusInternalServerError,
		retryAfter: min(time.Duration(seconds)*time.Second, maxRetryAfter),
	}
}

// transfer is a response body that gives up on a silent or trickling mirror.
type transfer struct {
	address  *url.URL
	body     io.ReadCloser
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	stall    time.Duration
	start    time.Time
	received int64
}

func (t *transfer) Read(p []byte) (int, error) {
	n, err := t.body.Read(p)
	t.timer.Reset(t.stall)
	t.received += int64(n)
	if err == nil && time.Since(t.start) > slowStart+time.Duration(t.received/minBytesPerSecond)*time.Second {
		err = fmt.Errorf("the mirror sends less than %d KiB a second", minBytesPerSecond>>10)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = &transferError{address: t.address, cause: err, passing: true}
	}
	return n, err
}

func (t *transfer) Close() error {
	t.timer.Stop()
	defer t.cancel(nil)
	return t.body.Close()
}

// openRegular looks first, because opening a named pipe would wait for ever.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	return os.Open(path)
}
