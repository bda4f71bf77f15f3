package archive_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
)

const (
	inRelease = "dists/stable/InRelease"
	sourcesGz = "dists/stable/main/source/Sources.gz"
)

var (
	sha256Only = []blob.Hash{blob.SHA256}
	sha512Only = []blob.Hash{blob.SHA512}
)

// fixture is an archive, a mirror of it on loopback, and a client.
type fixture struct {
	*archivetest.Archive
	t      testing.TB
	blobs  *blob.Store
	client *archive.Client
	server *httptest.Server

	mu        sync.Mutex
	requests  []string
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newFixture(tb testing.TB) *fixture {
	tb.Helper()
	f := &fixture{Archive: archivetest.New(tb), t: tb}
	f.server = httptest.NewServer(f)
	tb.Cleanup(f.server.Close)
	var err error
	f.blobs, err = blob.Open(tb.TempDir())
	require.NoError(tb, err)
	f.connect()
	return f
}

// connect makes the client, which reads apt's configuration as it now is.
func (f *fixture) connect() {
	f.t.Helper()
	var err error
	f.client, err = archive.NewClient(f.t.Context(), f.blobs)
	require.NoError(f.t, err)
	f.client.Hurry()
}

// answer lets intercept reply in the mirror's place, where it returns true.
func (f *fixture) answer(intercept func(http.ResponseWriter, *http.Request) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.intercept = intercept
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.requests = append(f.requests, r.URL.Path[1:])
	intercept := f.intercept
	f.mu.Unlock()
	if intercept == nil || !intercept(w, r) {
		http.FileServer(http.Dir(f.Dir)).ServeHTTP(w, r)
	}
}

// misbehave lets answer reply in the mirror's place, to the next few requests for InRelease.
func (f *fixture) misbehave(times int, answer http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		f.mu.Lock()
		hit := r.URL.Path == "/"+inRelease && times > 0
		if hit {
			times--
		}
		f.mu.Unlock()
		if hit {
			answer(w, r)
		}
		return hit
	}
}

// takeRequests returns the paths asked for since the last call.
func (f *fixture) takeRequests() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	requests := f.requests
	f.requests = nil
	return requests
}

func (f *fixture) suite(name string) dists.Suite {
	suite := f.Suite(name)
	suite.URI = f.server.URL
	return suite
}

// overlay returns a suite whose base is stable.
func (f *fixture) overlay(name string) dists.Suite {
	suite := f.suite(name)
	suite.Base = new(f.suite("stable"))
	return suite
}

func (f *fixture) snapshot(suite dists.Suite) *dists.Snapshot {
	f.t.Helper()
	snap, err := f.client.Read(f.t.Context(), suite, nil)
	require.NoError(f.t, err)
	return snap
}

func (f *fixture) sources(snap *dists.Snapshot) []source.Package {
	f.t.Helper()
	packages, err := f.client.Sources(f.t.Context(), snap, everything)
	require.NoError(f.t, err)
	return packages
}

func (f *fixture) dsc(name, version string) string {
	f.t.Helper()
	return archivetest.WriteSource(f.t, name, version, nil)
}

// publishIndex publishes the suite stable with text as its Sources index.
func (f *fixture) publishIndex(text string) *dists.Snapshot {
	f.t.Helper()
	f.PublishRelease("stable", archivetest.Release{Indexes: map[string]string{"main/source/Sources": text}})
	return f.snapshot(f.suite("stable"))
}

// aptGet runs the real one in the root that privateApt made.
func aptGet(t *testing.T, root, args string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "apt-get", strings.Fields(args)...)
	cmd.Dir, cmd.Env = root, append(os.Environ(), "LC_ALL=C")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func everything(string) bool { return true }

func names(packages []source.Package) []string {
	var all []string
	for _, pkg := range packages {
		all = append(all, pkg.String())
	}
	return all
}

// privateApt points apt's tools at a new root that holds only the given files.
func privateApt(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for _, dir := range []string{"etc/apt/apt.conf.d", "etc/apt/preferences.d", "var/lib/apt/lists/partial", "var/cache/apt"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	config := `Dir "` + root + `"; Dir::State::status "/dev/null"; APT::Sandbox::User "root"; APT::Architecture "amd64";
		Acquire::Retries "0"; Acquire::Languages "none";`
	require.NoError(t, os.WriteFile(root+"/apt.conf", []byte(config), 0o644))
	t.Setenv("APT_CONFIG", root+"/apt.conf")
	for _, name := range []string{"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"} {
		t.Setenv(name, "")
	}
	return root
}
