package web

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/fixture/gallery"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
)

// site is the server on a real state directory, with a daemon that runs nothing.
type site struct {
	gatefiles.Desk
	t   testing.TB
	url string
	// status is what the daemon is doing, and line what stands between the server and its clients.
	status atomic.Pointer[overview.Status]
	line   atomic.Pointer[func(*http.Request)]
}

type idle struct{ site *site }

func (d idle) Desk() gatefiles.Desk { return d.site.Desk }
func (d idle) Site() string {
	return d.site.Config.Review.Site(strings.TrimPrefix(d.site.url, "http://"))
}
func (d idle) Progress() (overview.Status, error) { return *d.site.status.Load(), nil }
func (idle) GateFault() error                     { return nil }
func (idle) Audit(string, string)                 {}
func (d idle) Complain(chore string, err error)   { d.site.t.Log(chore, err) }
func (d idle) Record(who review.Person, request review.Request) (gate.Receipt, error) {
	return d.site.Decide(who, request)
}

func newSite(tb testing.TB) *site {
	tb.Helper()
	state, err := statedir.Open(tb.TempDir())
	require.NoError(tb, err)
	s := &site{Desk: gatefiles.Desk{State: state, Config: config.Default(state.Dir)}, t: tb}
	s.Config.Review.Listen = "127.0.0.1:0"
	s.Config.Watches = []config.Watch{{Sources: []string{"*"}, Incoming: "incoming", Shipped: "shipped"}}
	s.status.Store(&overview.Status{})
	handler := NewServer(idle{s}).Handler
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		// A short answer is not sent until this returns.
		if delay := s.line.Load(); delay != nil {
			(*delay)(r)
		}
	}))
	tb.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// file takes a release to one of the gallery's reports.
func (s *site) file(source string, version int, kind string, more ...txtar.File) report.Report {
	s.t.Helper()
	return fixture.Vet(s.t, s.Store, source, version, report.Clean, gallery.Report(s.t, s.Blobs, kind, more...))
}

func (s *site) grant(use review.Use, role review.Role, name string, at time.Time) string {
	s.t.Helper()
	grant, err := auth.Keys{Store: s.Store}.Grant(name, auth.Order{Use: use, Role: role, Name: name, Expires: "1d"}, at)
	require.NoError(s.t, err)
	return grant.Secret
}

// client is a browser or a program. It sends its headers with every request.
type client struct {
	*site
	http.Client
	headers map[string]string
}

func (s *site) stranger() *client {
	jar, _ := cookiejar.New(nil)
	return &client{site: s, Client: http.Client{Jar: jar}, headers: map[string]string{}}
}

func (s *site) program(role review.Role) *client {
	c := s.stranger()
	c.headers["Authorization"] = "Bearer " + s.grant(review.Token, role, string(role), time.Now())
	return c
}

func (s *site) browser(name string) *client {
	c := s.stranger()
	c.expect(http.StatusOK, "GET /login/link/"+s.grant(review.Link, review.Reviewer, name, time.Now()), "")
	return c
}

// send takes a method and a path, and returns the status and the body.
func (c *client) send(line, body string) (int, string) {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	request.Host = c.headers["Host"]
	response, err := c.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	assert.Contains(c.t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", line)
	assert.NotContains(c.t, response.Header.Get("Content-Security-Policy"), "unsafe", line)
	return response.StatusCode, string(text)
}

func (c *client) expect(status int, line, body string) string {
	c.t.Helper()
	got, text := c.send(line, body)
	require.Equal(c.t, status, got, "%s: %s", line, text)
	return text
}

// field reads a hidden field of a page.
func field(page, name string) string {
	_, rest, _ := strings.Cut(page, `name="`+name+`" value="`)
	value, _, _ := strings.Cut(rest, `"`)
	return name + "=" + value
}

func (s *site) decisions() []review.Decision {
	s.t.Helper()
	d, err := s.Store.Dossier("sprout")
	require.NoError(s.t, err)
	return d.Decisions
}
