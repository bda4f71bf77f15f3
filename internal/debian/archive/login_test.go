package archive_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
)

// private returns a mirror of the suite stable that answers with a status unless it is given the login.
func private(t *testing.T, status int) *fixture {
	t.Helper()
	f := newFixture(t)
	f.Publish("stable", f.dsc("hello", "1"))
	f.answer(func(w http.ResponseWriter, r *http.Request) bool {
		if !loggedIn(r) {
			w.WriteHeader(status)
		}
		return !loggedIn(r)
	})
	return f
}

func loggedIn(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	return user == "t0ken" && password == "s3cret"
}

func (f *fixture) readAs(userinfo string) error {
	suite := f.suite("stable")
	suite.URI = strings.Replace(suite.URI, "//", "//"+userinfo, 1)
	_, err := f.client.Read(f.t.Context(), suite, nil)
	return err
}

func TestARefusalNamesTheLoginAndNeverItsSecret(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		root := privateApt(t, map[string]string{"etc/apt/auth.conf": ""})
		f := private(t, status)
		refused := func(userinfo, conf, want string) {
			t.Helper()
			require.NoError(t, os.WriteFile(root+"/etc/apt/auth.conf", []byte(conf), 0o600))
			err := f.readAs(userinfo)
			require.ErrorContains(t, err, want)
			assert.ErrorIs(t, err, archive.ErrUnavailable)
			assert.NotRegexp(t, "t0ken|s3cret", err.Error())
		}
		right := "machine " + f.server.URL + " login t0ken password s3cret"
		refused("", "", `put "machine `+f.server.URL+` login NAME password SECRET" in `+root+"/etc/apt/auth.conf.d/lilygate.conf")
		refused("t0ken:old-s3cret@", right, "refuses the login in the uri")
		refused("t0ken@", "", "refuses the login in the uri")
		refused("", "\n"+right+"-old", "refuses the login on line 2 of "+root+"/etc/apt/auth.conf")
		refused("", strings.Replace(right, "http://", "", 1), "write that machine with http://")
		refused("", right+strings.Repeat("\n", 1<<20), "the limit is 1024 KiB")

		require.NoError(t, os.WriteFile(root+"/etc/apt/auth.conf", []byte(right), 0o600))
		assert.NoError(t, f.readAs(""), "with no restart")
	}
}

// redirect has a mirror send those with the login on to another address, unless they come from there.
func (f *fixture) redirect(to string) {
	f.answer(func(w http.ResponseWriter, r *http.Request) bool {
		file, arrived := strings.CutPrefix(r.URL.Path, "/moved")
		switch {
		case !loggedIn(r):
			w.WriteHeader(http.StatusUnauthorized)
		case arrived:
			http.ServeFile(w, r, f.Path(file))
		default:
			http.Redirect(w, r, to+file, http.StatusMovedPermanently)
		}
		return true
	})
}

func TestALoginFollowsARedirectWithinItsOrigin(t *testing.T) {
	privateApt(t, nil)
	f := private(t, http.StatusUnauthorized)
	for _, to := range []string{"/moved", f.server.URL + "/moved"} {
		f.redirect(to)
		assert.NoError(t, f.readAs("t0ken:s3cret@"), to)
	}
	f.redirect("")
	assert.ErrorContains(t, f.readAs("t0ken:s3cret@"), "limit of 10 redirects")
}

func TestALoginNeverLeavesItsOrigin(t *testing.T) {
	root := privateApt(t, map[string]string{"etc/apt/auth.conf": ""})
	f, other := private(t, http.StatusUnauthorized), newFixture(t)
	other.answer(func(w http.ResponseWriter, r *http.Request) bool {
		assert.False(t, loggedIn(r))
		assert.Empty(t, r.Referer())
		if user, _, _ := r.BasicAuth(); user == "guest" {
			http.ServeFile(w, r, f.Path(r.URL.Path))
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	})
	own := "machine " + f.server.URL + " login t0ken password s3cret\n"
	require.NoError(t, os.WriteFile(root+"/etc/apt/auth.conf", []byte(own), 0o600))
	f.redirect(other.server.URL)
	for _, userinfo := range []string{"", "t0ken:s3cret@"} {
		assert.ErrorContains(t, f.readAs(userinfo), other.server.URL+" wants a login (a redirect leads there")
	}

	f.redirect(strings.Replace(other.server.URL, "//", "//guest:x@", 1))
	assert.NoError(t, f.readAs(""), "the mirror gives a login for the other")
	f.redirect(other.server.URL)
	require.NoError(t, os.WriteFile(root+"/etc/apt/auth.conf", []byte(own+"machine "+other.server.URL+" login guest"), 0o600))
	assert.NoError(t, f.readAs(""), "auth.conf has one")
}

func TestAProxysLoginComesFromAuthConf(t *testing.T) {
	proxy := newFixture(t)
	proxy.Publish("stable")
	proxy.answer(func(w http.ResponseWriter, r *http.Request) bool {
		wrong := r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("a:b"))
		if wrong {
			w.WriteHeader(http.StatusProxyAuthRequired)
		}
		return wrong
	})
	root := privateApt(t, map[string]string{"etc/apt/apt.conf.d/proxy": `Acquire::http::Proxy::127.0.0.1 "` + proxy.server.URL + `";`})
	f := newFixture(t)
	f.Keyring = proxy.Keyring
	assert.ErrorContains(t, f.readAs(""), "the proxy wants a login")
	require.NoError(t, os.WriteFile(root+"/etc/apt/auth.conf", []byte("machine "+proxy.server.URL+" login a password b"), 0o600))
	assert.NoError(t, f.readAs(""))
}
