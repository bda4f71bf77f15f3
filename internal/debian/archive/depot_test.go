package archive_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
)

var (
	libc    = archivetest.Binary{Name: "libc", Version: "1:2.0+b1~x", Architecture: "amd64"}
	newLibc = archivetest.Binary{Name: "libc", Version: "1:3.0", Architecture: "amd64"}
	tools   = archivetest.Binary{Name: "tools", Version: "1.0", Architecture: "all"}
)

func (f *fixture) depot(snap *dists.Snapshot) *archive.Depot {
	f.t.Helper()
	depot, err := f.client.Depot(f.t.Context(), snap, "amd64")
	require.NoError(f.t, err)
	return depot
}

func (f *fixture) depotOf(binaries ...archivetest.Binary) *archive.Depot {
	f.t.Helper()
	f.PublishRelease("stable", archivetest.Release{Binaries: binaries})
	return f.depot(f.snapshot(f.suite("stable")))
}

func ask(ctx context.Context, depot *archive.Depot, method, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	depot.ServeHTTP(response, httptest.NewRequestWithContext(ctx, method, path, nil))
	return response
}

func get(depot *archive.Depot, path string) *httptest.ResponseRecorder {
	return ask(context.Background(), depot, http.MethodGet, path)
}

func TestRealAptUsesADepot(t *testing.T) {
	f := newFixture(t)
	f.PublishRelease("stable", archivetest.Release{
		Binaries: []archivetest.Binary{libc, tools}, ByHash: true, Compression: ".xz",
		Indexes: map[string]string{"main/i18n/Translation-en": "Package: libc\n"},
	})
	f.PublishRelease("backports", archivetest.Release{
		Binaries: []archivetest.Binary{newLibc}, Fields: map[string]string{"NotAutomatic": "yes", "Components": "updates/main"},
	})
	depot := f.depot(f.snapshot(f.overlay("backports")))
	server := httptest.NewServer(depot)
	defer server.Close()

	root := privateApt(t, map[string]string{"etc/apt/sources.list": strings.Join(depot.SourcesList(server.URL), "\n")})
	for _, args := range []string{"update --error-on=any", "download libc tools", "download libc/backports"} {
		out, err := aptGet(t, root, args)
		require.NoError(t, err, out)
	}
	for name, binary := range map[string]archivetest.Binary{
		"libc_1%3a2.0+b1~x_amd64.deb": libc, "libc_1%3a3.0_amd64.deb": newLibc, "tools_1.0_all.deb": tools,
	} {
		data, err := os.ReadFile(root + "/" + name)
		require.NoError(t, err)
		sum, found, err := depot.Lookup(t.Context(), binary.Name, binary.Version, binary.Architecture)
		require.NoError(t, err)
		assert.True(t, found)
		assert.Equal(t, digest.Of(data), sum)
		assert.True(t, f.blobs.Has(sum))
	}
	assert.NoError(t, depot.Err())
	_, found, err := depot.Lookup(t.Context(), "libc", "4", "amd64")
	assert.NoError(t, err)
	assert.False(t, found)
}

func TestAMalformedOrHugeStanzaHidesNoOtherDeb(t *testing.T) {
	f := newFixture(t)
	deb := libc.Deb(t)
	f.Write("libc.deb", deb)
	index := "Package: huge\nField: " + strings.Repeat("a", 16<<20) + "\n\nPackage: twice\nPackage: twice\n\n\x00\n\n" +
		fmt.Sprintf("Package: libc\nArchitecture: amd64\nFilename: libc.deb\nSize: %d\nSHA256: %s\n", len(deb), digest.Of(deb))
	f.PublishRelease("stable", archivetest.Release{
		Compression: "plain", Indexes: map[string]string{"main/binary-amd64/Packages": index},
	})
	assert.Equal(t, deb, get(f.depot(f.snapshot(f.suite("stable"))), "/0/libc.deb").Body.Bytes())
}

func TestDepotServesNothingElse(t *testing.T) {
	f := newFixture(t)
	f.Write("pool/unlisted.deb", []byte("x"))
	f.PublishRelease("stable", archivetest.Release{Indexes: map[string]string{
		"main/binary-amd64/Packages": "Package: out\nFilename: ../1/out.deb\nSize: 0\nSHA256: " + string(digest.Of(nil)) +
			"\n\nPackage: weak\nFilename: pool/unlisted.deb\nSize: 1\nMD5sum: 9dd4e461268c8034f5c8564e155c67a6\n\nprose\n",
	}})
	snap := f.snapshot(f.suite("stable"))
	depot := f.depot(snap)
	f.takeRequests()

	for _, path := range []string{
		"/", "/0/", "/0/pool/unlisted.deb", "/1/out.deb", "/0/" + inRelease, "/0/" + sourcesGz, "/1/dists/stable/Release",
		"/0/../../keyring.gpg", "/0/%2e%2e/keyring.gpg", f.server.URL + "/pool/unlisted.deb",
		"/0/dists/stable/main/binary-amd64/by-hash/SHA256/" + string(snap.Sources[0].SHA256),
	} {
		assert.Equal(t, http.StatusNotFound, get(depot, path).Code, path)
	}
	assert.Equal(t, http.StatusNotFound, ask(t.Context(), depot, http.MethodPut, "/0/dists/stable/Release").Code)
	assert.Equal(t, snap.Release, digest.Of(get(depot, "/0/dists/stable/Release").Body.Bytes()))
	assert.Empty(t, f.takeRequests())
	assert.NoError(t, depot.Err())
}

func TestDepotSendsNoByteOfAForgedDeb(t *testing.T) {
	f := newFixture(t)
	depot := f.depotOf(libc, tools)
	f.Write(libc.Path(), []byte("forged"))
	require.NoError(t, os.Remove(f.Path(tools.Path())))

	response := get(depot, "/0/"+libc.Path())
	assert.Equal(t, http.StatusBadGateway, response.Code)
	assert.Equal(t, "Bad Gateway\n", response.Body.String())
	assert.Equal(t, http.StatusNotFound, get(depot, "/0/"+tools.Path()).Code)
	assert.ErrorIs(t, depot.Err(), blob.ErrMismatch, "the first failure stays")
	assert.ErrorContains(t, depot.Err(), libc.Path())
}

func TestDepotDownloadsOnceAndWithinItsBudget(t *testing.T) {
	f := newFixture(t)
	depot := f.depotOf(libc, tools)
	deb := libc.Deb(t)
	depot.SetBudget(int64(len(deb)))
	f.takeRequests()

	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	ask(gone, depot, http.MethodGet, "/0/"+libc.Path())
	var peers sync.WaitGroup
	for range 16 {
		peers.Go(func() { assert.Equal(t, deb, get(depot, "/0/"+libc.Path()).Body.Bytes()) })
	}
	peers.Wait()
	assert.NoError(t, depot.Err())

	assert.Equal(t, http.StatusBadGateway, get(depot, "/0/"+tools.Path()).Code)
	assert.ErrorContains(t, depot.Err(), "limit of 16 GiB")
	assert.Equal(t, []string{libc.Path()}, f.takeRequests())
}

func TestADebPastTheBudgetIsNotAskedFor(t *testing.T) {
	f := newFixture(t)
	f.PublishRelease("stable", archivetest.Release{Binaries: []archivetest.Binary{libc}, Indexes: map[string]string{
		"main/binary-amd64/Packages": "Package: huge\nVersion: 1\nArchitecture: amd64\nFilename: pool/huge.deb\nSize: 17179869185\nSHA256: " + string(digest.Key("huge")) + "\n",
	}})
	depot := f.depot(f.snapshot(f.suite("stable")))
	f.takeRequests()
	assert.Equal(t, http.StatusBadGateway, get(depot, "/0/pool/huge.deb").Code)
	assert.ErrorContains(t, depot.Err(), "limit of 16 GiB")
	assert.Empty(t, f.takeRequests())
}

func TestDepotIsNamedByItsBinaries(t *testing.T) {
	const url = "http://127.0.0.1:1"
	f := newFixture(t)
	base := f.depotOf(libc)
	assert.NotEqual(t, base.Digest(), f.depotOf(newLibc).Digest())
	f.PublishRelease("stable", archivetest.Release{Binaries: []archivetest.Binary{libc}, Compression: ".xz"})

	for _, indexes := range []map[string]string{nil, {"main/binary-amd64/Packages": ""}} {
		f.PublishRelease("proposed", archivetest.Release{Sources: []string{f.dsc("hello", "1")}, Indexes: indexes})
		overlay := f.depot(f.snapshot(f.overlay("proposed")))
		assert.Equal(t, base.Digest(), overlay.Digest())
		assert.Equal(t, base.SourcesList(url), overlay.SourcesList(url))

		_, err := f.client.Depot(t.Context(), f.snapshot(f.suite("proposed")), "amd64")
		assert.ErrorContains(t, err, "suite proposed has no binary packages for amd64")
	}
}

func TestDepotIgnoresAnIndexThatAptWould(t *testing.T) {
	for _, fields := range []map[string]string{{"Architectures": "amd64"}, {"No-Support-for-Architecture-all": "Packages"}} {
		f := newFixture(t)
		f.PublishRelease("stable", archivetest.Release{Binaries: []archivetest.Binary{libc, tools}, Fields: fields})
		f.Write("dists/stable/main/binary-all/Packages.gz", []byte("stale"))
		assert.Equal(t, http.StatusOK, get(f.depot(f.snapshot(f.suite("stable"))), "/0/"+libc.Path()).Code)
	}
}
