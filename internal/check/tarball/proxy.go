package tarball

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
)

// proxy is uscan's one way out of the sandbox. Its peer may be hostile.
type proxy struct {
	// ctx ends every connection, tunnels too, which no server would close.
	ctx   context.Context
	guard guard
	// parent returns the host's own proxy for a URL, or nil.
	parent func(*url.URL) (*url.URL, error)

	maxRequests, maxBytes int64
	requests, bytes       atomic.Int64
	failure               atomic.Pointer[error]
}

func newProxy(ctx context.Context, g guard, parent func(*url.URL) (*url.URL, error), requests, bytes int64) *proxy {
	return &proxy{ctx: ctx, guard: g, parent: parent, maxRequests: requests, maxBytes: bytes}
}

// Err returns the first cause for which a request failed.
func (p *proxy) Err() error {
	if failure := p.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (p *proxy) note(err error) error {
	p.failure.CompareAndSwap(nil, &err)
	return err
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := p.serve(w, r)
	if err == nil {
		return
	}
	status := http.StatusBadGateway
	if errors.Is(err, ErrForbidden) {
		status = http.StatusForbidden
	}
	_ = p.note(&requestError{host: r.URL.Host, cause: err})
	// The peer is not told why, which would map the host's network for it.
	http.Error(w, http.StatusText(status), status)
}

// requestError caps a cause, which may quote a server.
type requestError struct {
	host  string
	cause error
}

func (e *requestError) Error() string {
	return fmt.Sprintf("a request to %.100q failed: %.300q", e.host, e.cause)
}

func (e *requestError) Unwrap() error {
	return e.cause
}

func (p *proxy) serve(w http.ResponseWriter, r *http.Request) error {
	target := &url.URL{Scheme: r.URL.Scheme, Host: r.URL.Host}
	switch {
	case p.requests.Add(1) > p.maxRequests:
		return fmt.Errorf("%w: it is past the limit of %d requests; check debian/watch", ErrForbidden, p.maxRequests)
	case r.Method == http.MethodConnect:
		target.Scheme = "https"
	case r.Method != http.MethodGet && r.Method != http.MethodHead, target.Scheme != "http", r.ContentLength != 0:
		return fmt.Errorf("%w: only https, and GET and HEAD over http, are passed on; use an https URL in debian/watch", ErrForbidden)
	}
	port, err := strconv.ParseUint(cmp.Or(target.Port(), defaultPorts[target.Scheme]), 10, 16)
	if err != nil || target.Hostname() == "" {
		return fmt.Errorf("%w: the address is malformed; check debian/watch", ErrForbidden)
	}
	parent, err := p.parent(target)
	if err != nil {
		return err
	}
	dialer := p.guard.dialer()
	if parent != nil {
		if err := p.guard.checkName(r.Context(), target.Hostname(), uint16(port)); err != nil {
			return err
		}
		dialer = &net.Dialer{Timeout: connectTimeout} // The admin's proxy may well be private.
	}
	if r.Method == http.MethodConnect {
		return p.tunnel(w, r, dialer, parent, hostPort(target))
	}
	return p.forward(w, r, dialer, parent)
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func hostPort(address *url.URL) string {
	return net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), defaultPorts[address.Scheme]))
}

// forward passes on one request. Redirections go back to the peer, so each step
// of one meets the guard.
func (p *proxy) forward(w http.ResponseWriter, r *http.Request, dialer *net.Dialer, parent *url.URL) (failure error) {
	(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawQuery = r.In.URL.RawQuery // Or one with semicolons, as gitweb's, is lost.
			r.Out.Header.Del("Upgrade")
			r.Out.Header.Del("Connection")
		},
		Transport: &http.Transport{
			Proxy: http.ProxyURL(parent),
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				return p.dial(ctx, dialer, address)
			},
			// A signature is of the bytes as they lie on the server.
			DisableCompression:     true,
			DisableKeepAlives:      true,
			ResponseHeaderTimeout:  answerTimeout,
			MaxResponseHeaderBytes: maxHeaderSize,
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
		ErrorLog:     log.New(io.Discard, "", 0),
	}).ServeHTTP(w, r)
	return failure
}

func (p *proxy) dial(ctx context.Context, dialer *net.Dialer, address string) (net.Conn, error) {
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &meteredConn{Conn: conn, proxy: p, release: context.AfterFunc(p.ctx, func() { conn.Close() })}, nil
}

// meteredConn charges the bytes of both directions to the proxy's budget.
type meteredConn struct {
	net.Conn
	proxy   *proxy
	release func() bool
}

func (c *meteredConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if err := c.proxy.spend(n); err != nil {
		return 0, err
	}
	return n, err
}

func (c *meteredConn) Write(b []byte) (int, error) {
	if err := c.proxy.spend(len(b)); err != nil {
		return 0, err
	}
	return c.Conn.Write(b)
}

func (c *meteredConn) Close() error {
	c.release()
	return c.Conn.Close()
}

func (p *proxy) spend(n int) error {
	if p.bytes.Add(int64(n)) > p.maxBytes {
		return p.note(fmt.Errorf("the traffic went past the limit of %d MiB; vet this release from a .dsc", p.maxBytes>>20))
	}
	return nil
}
