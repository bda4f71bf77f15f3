package archive

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// A test server has a port in its address, so apt cannot judge these.
func TestMachinesOfAnAddressWithNoPort(t *testing.T) {
	address := &url.URL{Scheme: "https", Host: "mirror.example.org", Path: "/debian/InRelease"}
	for machine, want := range map[string]bool{
		"mirror.example.org": true, "mirror.example.org/deb": true, "https://mirror.example.org/debian/": true,
		"mirror.example.org:443": false, "mirror.example.org/deb/": false, "http://mirror.example.org": false,
		"example.org": false, "mirror.example.or": false, "mirror.example.org.example.net": false, "/": false,
	} {
		assert.Equal(t, want, authEntry{machine: machine}.matches(address), machine)
	}
}

func TestTheLoginOfAURIGoesToItsOriginAlone(t *testing.T) {
	origins := [][]string{
		{"http://a.example.org", "http://A.example.org:80"},
		{"https://a.example.org", "https://a.example.org:443"},
		{"http://a.example.org:443"},
		{"https://a.example.org:8443"},
		{"https://b.a.example.org"},
	}
	rapid.Check(t, func(t *rapid.T) {
		draw := func() (int, *url.URL) {
			i := rapid.IntRange(0, len(origins)-1).Draw(t, "origin")
			address, err := url.Parse(rapid.SampledFrom(origins[i]).Draw(t, "spelling"))
			require.NoError(t, err)
			return i, address
		}
		home, first := draw()
		first.User = url.UserPassword("a", "b")
		l := logins{first: first}
		l.choose(new(*first))
		for range 4 {
			i, next := draw()
			require.NoError(t, l.redirect(&http.Request{URL: next}, nil))
			require.Equal(t, i == home, next.User != nil)
		}
	})
}

func TestAnAuthConfThatOnlyRootMayReadIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "auth.conf")
	require.NoError(t, os.WriteFile(file, []byte("machine mirror.example.org login a"), 0))
	read := make(chan authConf)
	go func() {
		// Root reads anything, so this thread gives that up. It ends with the goroutine.
		runtime.LockOSThread()
		const nobody = 65534
		_ = unix.Setfsuid(nobody)
		read <- aptConfig{"dir::etc::netrc": file}.readAuthConf()
	}()
	address := &url.URL{Scheme: "https", Host: "mirror.example.org"}
	l := logins{conf: <-read, first: address}
	l.choose(new(*address))
	assert.Contains(t, l.advice(http.StatusUnauthorized), "let lilygate's user read it (open "+file+": permission denied)")
}

func FuzzAuthConf(f *testing.F) {
	f.Add("login x machine mirror.example.org/a login machine\r\n password b machine http://[::1]:1 password")
	address := &url.URL{Scheme: "http", Host: "mirror.example.org", Path: "/debian"}
	f.Fuzz(func(t *testing.T, text string) {
		conf := authConf{files: [][]authEntry{parseAuthConf("auth.conf", text)}}
		if entry, found := conf.find(address); found {
			require.True(t, strings.HasPrefix(entry.machine, "http://mirror.example.org"), entry.machine)
			require.Contains(t, text, entry.password)
		}
	})
}
