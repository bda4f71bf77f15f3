package tarball

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This test only classifies: it connects to nothing.
func TestReachOf(t *testing.T) {
	for want, addresses := range map[reach]string{
		public: "192.0.2.1 203.0.113.9 172.32.0.1 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::192.0.2.1",
		private: "127.0.0.1 127.8.8.8 ::1 ::ffff:127.0.0.1 10.0.0.1 172.16.0.1 192.168.0.1 100.64.0.1 " +
			"fd00::1 fec0::1 64:ff9b::10.0.0.1",
		never: "0.0.0.0 0.1.2.3 :: 169.254.1.1 ::ffff:169.254.1.1 64:ff9b::169.254.1.1 fe80::1 fe80::1%eth0 " +
			"224.0.0.1 ff02::1 255.255.255.255 ::10.0.0.1 2002:a00:1::",
	} {
		for address := range strings.FieldsSeq(addresses) {
			assert.Equal(t, want, reachOf(netip.MustParseAddr(address)), address)
		}
	}
	assert.NoError(t, guard{}.check(netip.MustParseAddrPort("203.0.113.9:443")))
	assert.ErrorIs(t, guard{}.check(netip.MustParseAddrPort("203.0.113.9:25")), ErrForbidden)
	assert.ErrorIs(t, guard{allowPrivate: true}.check(netip.MustParseAddrPort("169.254.1.1:80")), ErrForbidden)
}

// site is a loopback server that answers with its query, and counts connections.
type site struct {
	*httptest.Server
	connections atomic.Int64
}

func eachScheme(t *testing.T, test func(*testing.T, *site)) {
	t.Helper()
	for name, start := range map[string]func(*httptest.Server){"GET": (*httptest.Server).Start, "CONNECT": (*httptest.Server).StartTLS} {
		t.Run(name, func(t *testing.T) {
			s := &site{Server: httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.WriteString(w, r.URL.RawQuery)
			}))}
			s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
				if state == http.StateNew {
					s.connections.Add(1)
				}
			}
			start(s.Server)
			defer s.Close()
			test(t, s)
		})
	}
}

func serve(t *testing.T, handler http.Handler) *url.URL {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
}

// get returns what the site says through the proxy, or "" on any failure.
func (s *site) get(t *testing.T, p *proxy, address string) string {
	t.Helper()
	transport := s.Client().Transport.(*http.Transport).Clone()
	transport.Proxy, transport.DisableKeepAlives = http.ProxyURL(serve(t, p)), true
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

func through(parent *url.URL) func(*url.URL) (*url.URL, error) {
	return func(*url.URL) (*url.URL, error) { return parent, nil }
}

var inHouse = guard{allowPrivate: true}

func TestProxyRefusesLoopbackByAddressAndByName(t *testing.T) {
	eachScheme(t, func(t *testing.T, s *site) { //nolint:thelper // It is the test.
		for _, parent := range []*url.URL{nil, serve(t, newProxy(t.Context(), inHouse, through(nil), maxRequests, maxBytes))} {
			for _, address := range []string{s.URL, strings.Replace(s.URL, "127.0.0.1", "localhost", 1)} {
				p := newProxy(t.Context(), guard{}, through(parent), maxRequests, maxBytes)
				assert.Empty(t, s.get(t, p, address+"?hello"))
				assert.ErrorIs(t, p.Err(), ErrForbidden)
			}
		}
		assert.Zero(t, s.connections.Load())
	})
}

func TestProxyGoesThroughTheHostsOwn(t *testing.T) {
	eachScheme(t, func(t *testing.T, s *site) { //nolint:thelper // It is the test.
		behind := newProxy(t.Context(), inHouse, through(nil), maxRequests, maxBytes)
		parent := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "Basic dXNlcjpzZWNyZXQ=", r.Header.Get("Proxy-Authorization"))
			behind.ServeHTTP(w, r)
		}))
		parent.User = url.UserPassword("user", "secret")
		assert.Equal(t, "a=1;b=2", s.get(t, newProxy(t.Context(), inHouse, through(parent), maxRequests, maxBytes), s.URL+"?a=1;b=2"))
		assert.EqualValues(t, 1, behind.requests.Load())
	})
}

func TestProxyLimits(t *testing.T) {
	eachScheme(t, func(t *testing.T, s *site) { //nolint:thelper // It is the test.
		p := newProxy(t.Context(), inHouse, through(nil), 1, maxBytes)
		assert.Equal(t, "first", s.get(t, p, s.URL+"?first"))
		assert.Empty(t, s.get(t, p, s.URL+"?second"))
		assert.ErrorContains(t, p.Err(), "limit of 1 requests")

		p = newProxy(t.Context(), inHouse, through(nil), maxRequests, 96<<10)
		assert.Empty(t, s.get(t, p, s.URL+"?"+strings.Repeat("x", 64<<10)))
		assert.ErrorContains(t, p.Err(), "traffic went past the limit")
	})
}

func TestProxyPassesNoPost(t *testing.T) {
	target := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request got through") }))
	answer := httptest.NewRecorder()
	newProxy(t.Context(), inHouse, through(nil), maxRequests, maxBytes).
		ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, target.String(), nil))
	assert.Equal(t, http.StatusForbidden, answer.Code)
}

func TestATunnelEndsWithItsStep(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	gateway := serve(t, newProxy(ctx, inHouse, through(nil), maxRequests, maxBytes))
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", gateway.Host)
	require.NoError(t, err)
	defer conn.Close()
	rest, err := connect(conn, nil, serve(t, http.NotFoundHandler()).Host)
	require.NoError(t, err)
	cancel()
	_, err = bufio.NewReader(rest).ReadByte()
	assert.ErrorIs(t, err, io.EOF)
}
