package archive_test

import (
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/digest"
)

func TestRealAptUsesAFlatOverlay(t *testing.T) {
	foreign := archivetest.Binary{Name: "libc", Version: newLibc.Version, Architecture: "s390x"}
	for _, dist := range []string{"./", "/", "home:/user/"} {
		f := newFixture(t)
		f.PublishRelease("stable", archivetest.Release{Binaries: []archivetest.Binary{libc, tools}})
		f.PublishRelease(dist, archivetest.Release{
			Binaries: []archivetest.Binary{foreign, newLibc}, Compression: ".lz4", ByHash: true,
			Hashes: sha512Only, IndexHashes: sha512Only,
		})
		snap := f.snapshot(f.overlay(dist))
		depot := f.depot(snap)
		server := httptest.NewServer(depot)
		t.Cleanup(server.Close)

		root := privateApt(t, map[string]string{"etc/apt/sources.list": strings.Join(depot.SourcesList(server.URL), "\n")})
		for _, args := range []string{"update --error-on=any", "download libc tools"} {
			out, err := aptGet(t, root, args)
			require.NoError(t, err, out)
		}
		debs, err := filepath.Glob(root + "/*.deb")
		require.NoError(t, err)
		assert.ElementsMatch(t, []digest.Digest{digest.Of(newLibc.Deb(t)), digest.Of(tools.Deb(t))}, sumsOf(t, debs))

		listed, err := f.client.Binaries(t.Context(), snap, "libc")
		require.NoError(t, err)
		built, err := f.client.FetchBinaries(t.Context(), snap, listed, newLibc.Version)
		require.NoError(t, err)
		require.Len(t, built, 2, "every architecture")
		assert.Equal(t, depot.Served("libc", newLibc.Version, "amd64"), built[0].SHA256)
	}
}

func TestAFlatRepositoryThatIsNotCalledOneSaysWhatToWrite(t *testing.T) {
	for dist, detached := range map[string]bool{"./": false, "vendor/": true} {
		f := newFixture(t)
		f.PublishRelease(dist, archivetest.Release{Detached: detached})
		_, err := f.client.Read(t.Context(), f.suite("vendor"), nil)
		assert.ErrorIs(t, err, archive.ErrNoSuite)
		assert.ErrorContains(t, err, `set dist = "`+dist+`"`)
	}
	f := newFixture(t)
	f.Publish("stable")
	tooDeep := f.suite("stable")
	tooDeep.URI += "/dists/stable"
	_, err := f.client.Read(t.Context(), tooDeep, nil)
	assert.ErrorContains(t, err, "check the suite's name and uri")

	_, err = f.client.Read(t.Context(), f.suite("./"), nil)
	assert.ErrorContains(t, err, "suite ./ of "+f.server.URL+"/: no such suite")
	for _, dist := range []string{"../", "a/../../", "//", "a b/"} {
		_, err = f.client.Read(t.Context(), f.suite(dist), nil)
		assert.ErrorContains(t, err, "not the name of a suite", dist)
	}
}

func TestAProxyMustCheckWhatChangesInPlace(t *testing.T) {
	for dist, want := range map[string][]string{"stable": {"InRelease"}, "./": {"InRelease", "hello_1.dsc", "hello_1.tar.gz"}} {
		f := newFixture(t)
		f.PublishRelease(dist, archivetest.Release{Sources: []string{f.dsc("hello", "1")}, ByHash: true})
		var mu sync.Mutex
		var checked []string
		f.answer(func(_ http.ResponseWriter, r *http.Request) bool {
			mu.Lock()
			defer mu.Unlock()
			if r.Header.Get("Cache-Control") == "max-age=0" {
				checked = append(checked, path.Base(r.URL.Path))
			}
			return false
		})
		snap := f.snapshot(f.suite(dist))
		require.NoError(t, f.client.Fetch(t.Context(), snap, f.sources(snap)[0]))
		assert.Equal(t, want, checked)
	}
}

func TestHostSuiteFindsAFlatRepository(t *testing.T) {
	f := newFixture(t)
	f.Publish("amd64/", f.dsc("hello", "1"))
	privateApt(t, map[string]string{
		"etc/apt/sources.list": "deb [signed-by=" + f.Keyring + "] " + f.server.URL + " $(ARCH)/\n" +
			"deb https://one.example.org/ ./\n",
		"etc/apt/sources.list.d/two.sources": "Types: deb\nURIs: https://two.example.org/\nSuites: /\n",
	})
	suite, err := archive.HostSuite(t.Context(), "amd64/")
	require.NoError(t, err)
	assert.Equal(t, []string{"hello 1"}, names(f.sources(f.snapshot(suite))))

	for name, want := range map[string]string{
		"./": "several such", "other/": "no such flat", "trixie": "no http, https or file mirror",
	} {
		_, err := archive.HostSuite(t.Context(), name)
		assert.ErrorContains(t, err, want)
	}
}
