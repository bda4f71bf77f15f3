package web

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/state/config"
)

// lines fills each route in, so that it leads to a report.
func lines(r report.Report) map[string]route {
	filled := map[string]route{}
	for _, route := range routes {
		line := strings.NewReplacer("{$}", "", "{id}", r.ID, "{format}", "html", "{sha256}", string(r.Findings[0].InputSHA256),
			"GET /together", "GET /together?report="+r.ID, "{file}", "0", "{part}", "0",
			"{action}", "accept", "{source}", r.Source, "{version}", r.New.Version, "{secret}", "wrong").Replace(route.pattern)
		if !strings.Contains(line, " ") {
			line = "DELETE /api/v1/reports/" + r.ID
		}
		filled[line] = route
	}
	return filled
}

func TestNoRouteServesAStranger(t *testing.T) {
	s := newSite(t)
	r := fixture.Vet(t, s.Store, "sprout", 2, report.Suspicious)
	revoked := s.grant(review.Token, review.Reviewer, "revoked", time.Now())
	_, err := auth.Keys{Store: s.Store}.Revoke("Revoked")
	require.NoError(t, err)
	link := s.grant(review.Link, review.Reviewer, "link", time.Now())
	for _, header := range []map[string]string{
		{},
		{"Authorization": "Bearer "},
		{"Authorization": "Bearer " + revoked},
		{"Authorization": "Bearer " + s.grant(review.Token, review.Reviewer, "expired", time.Now().Add(-25*time.Hour))},
		{"Authorization": "Bearer " + link},
		{"Cookie": sessionCookie + "=" + link},
	} {
		c := s.stranger()
		c.headers = header
		for line := range lines(r) {
			assert.NotContains(t, c.expect(http.StatusUnauthorized, line, ""), "precious")
		}
	}
	assert.Empty(t, s.decisions())
}

func TestAViewerReadsAllAndDecidesNothing(t *testing.T) {
	s := newSite(t)
	r, viewer := s.file("sprout", 2, "input"), s.program(review.Viewer)
	for line, route := range lines(r) {
		switch {
		case strings.HasPrefix(line, "GET") && route.needs != anyone:
			assert.NotContains(t, viewer.expect(http.StatusOK, line, ""), "<textarea")
		case strings.HasPrefix(line, "POST") && !strings.Contains(line, "/log"):
			viewer.expect(http.StatusForbidden, line, "")
		}
	}
	assert.Empty(t, s.decisions())
}

func TestAnotherSiteCannotUseASession(t *testing.T) {
	s := newSite(t)
	r, c := fixture.Vet(t, s.Store, "sprout", 2, report.Suspicious), s.browser("first")
	accept, csrf := "POST /reports/"+r.ID+"/accept", field(c.expect(http.StatusOK, "GET /", ""), "csrf")
	c.expect(http.StatusForbidden, accept, "")
	c.expect(http.StatusForbidden, accept, field(s.browser("second").expect(http.StatusOK, "GET /", ""), "csrf"))
	c.expect(http.StatusForbidden, "POST /api/v1/reports/"+r.ID+"/accept", "{}")
	for name, value := range map[string]string{"Origin": "http://other.example.org", "Sec-Fetch-Site": "same-site"} {
		c.headers = map[string]string{name: value}
		c.expect(http.StatusForbidden, accept, csrf)
		c.expect(http.StatusForbidden, "POST /login", "token=any")
	}
	assert.Empty(t, s.decisions())

	c.headers = map[string]string{"Origin": s.url}
	c.expect(http.StatusOK, accept, csrf)
	assert.Equal(t, review.Person{Name: "first", Via: "link"}, s.decisions()[0].Person)
}

func TestOnlyKnownNamesAreAnswered(t *testing.T) {
	s := newSite(t)
	s.Config.Review.URL = "https://review.example.org"
	c := s.program(review.Viewer)
	for host, status := range map[string]int{
		"Review.example.org": http.StatusOK, "localhost:9": http.StatusOK, "[::1]:9": http.StatusOK,
		"rebound.example.org:8420": http.StatusMisdirectedRequest, "127.0.0.1.example.org": http.StatusMisdirectedRequest,
	} {
		c.headers["Host"] = host
		c.expect(status, "GET /api/v1/reports", "")
	}
}

func TestALinkWorksOnceAndASessionEnds(t *testing.T) {
	s := newSite(t)
	c, link := s.stranger(), " /login/link/"+s.grant(review.Link, review.Viewer, "first", time.Now())
	c.expect(http.StatusOK, "HEAD"+link, "")
	csrf := field(c.expect(http.StatusOK, "GET"+link, ""), "csrf")
	assert.Contains(t, s.stranger().expect(http.StatusUnauthorized, "GET"+link, ""), "each works once")
	s.stranger().expect(http.StatusUnauthorized, "GET /login/link/"+s.grant(review.Link, review.Viewer, "late", time.Now().Add(-auth.LinkLife)), "")

	root, _ := url.Parse(s.url)
	thief := s.stranger()
	thief.Jar.SetCookies(root, c.Jar.Cookies(root))
	thief.expect(http.StatusOK, "GET /", "")
	c.expect(http.StatusUnauthorized, "POST /logout", csrf)
	thief.expect(http.StatusUnauthorized, "GET /", "")

	token := s.grant(review.Token, review.Viewer, "second", time.Now())
	assert.Contains(t, c.expect(http.StatusOK, "POST /login", "next=/gate&token="+token), "Releases at the gate")
	stored, err := os.ReadFile(filepath.Join(s.Dir, "lilygate.db"))
	require.NoError(t, err)
	assert.NotContains(t, string(stored), token)
	_, err = auth.Keys{Store: s.Store}.Revoke("second")
	require.NoError(t, err)
	c.expect(http.StatusUnauthorized, "GET /", "")
}

func FuzzLocal(f *testing.F) {
	for _, seed := range []string{"/reports/1?q=a", "//example.org", `/\example.org`, "/\t/example.org", "https://example.org", "/a/../\\b", "/#/../\t/example.org"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		answer := httptest.NewRecorder()
		http.Redirect(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/login", nil), local(path), http.StatusSeeOther)
		assert.Regexp(t, `^/($|[^/\\\x00- ])`, answer.Header().Get("Location"))
	})
}

func TestOpenIDConnect(t *testing.T) {
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	defer func() { require.NoError(t, provider.Shutdown()) }()
	s, secret := newSite(t), filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, []byte(provider.ClientSecret), 0o600))
	s.Config.Review.OIDC = &config.OIDC{
		Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecretFile: secret, GroupsClaim: "groups",
		Reviewers: []string{"group:release"}, Viewers: []string{"email:viewer@example.org", "sub:7"},
	}
	assert.Contains(t, s.stranger().expect(http.StatusUnauthorized, "GET /gate", ""), `href="/login/oidc?next=%2fgate"`)
	for want, user := range map[string]*mockoidc.MockUser{
		"first, reviewer":            {Subject: "1", PreferredUsername: "first", Groups: []string{"other", "release"}},
		"viewer@example.org, viewer": {Subject: "2", Email: "Viewer@example.org", EmailVerified: true},
		"7, viewer":                  {Subject: "7"},
		"(sub:3) is neither":         {Subject: "3", Email: "viewer@example.org"},
		"(sub:4) is neither":         {Subject: "4", PreferredUsername: "release", Groups: []string{"viewer@example.org", "release/sub"}},
	} {
		provider.QueueUser(user)
		status, page := s.stranger().send("GET /login/oidc?next=/gate", "")
		assert.Contains(t, page, want)
		assert.Equal(t, !strings.Contains(want, "neither"), status == http.StatusOK && strings.Contains(page, "Releases at the gate"))
	}

	// One browser starts, and another is led to finish.
	starter, callback := s.stranger(), ""
	starter.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if r.URL.Path != callbackPath {
			return nil
		}
		callback = r.URL.RequestURI()
		return http.ErrUseLastResponse
	}
	provider.QueueUser(&mockoidc.MockUser{Subject: "7"})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/login/oidc", nil)
	require.NoError(t, err)
	response, err := starter.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Contains(t, s.stranger().expect(http.StatusUnauthorized, "GET "+callback, ""), "did not start in this browser")
	starter.expect(http.StatusOK, "GET "+callback, "")
}
