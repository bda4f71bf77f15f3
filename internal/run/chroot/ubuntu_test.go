package chroot_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/dists"
	"lilygate/internal/fixture"
)

// BenchmarkUbuntu makes a chroot of a mock of Ubuntu's layout, and builds for AFL++ in it. The packages
// are those of the host's suite, with AFL++ and clang moved to universe, which the suite does not list.
func BenchmarkUbuntu(b *testing.B) {
	w := fixture.Workshop(b)
	arch, err := archive.HostArchitecture(b.Context())
	require.NoError(b, err)
	depot, err := w.Archive.Depot(b.Context(), fixture.Snapshot(b, w, fixture.Suite(b)), arch)
	require.NoError(b, err)
	packages := "/binary-" + arch + "/Packages"

	served := httptest.NewRecorder()
	index := "/0/dists/" + fixture.Suite(b) + "/main" + packages + ".xz"
	depot.ServeHTTP(served, httptest.NewRequestWithContext(b.Context(), http.MethodGet, index, nil))
	unpacked, err := xz.NewReader(served.Body)
	require.NoError(b, err)
	text, err := io.ReadAll(unpacked)
	require.NoError(b, err)
	var main, universe strings.Builder
	inUniverse := regexp.MustCompile(`^Package: (afl|clang|libclang)`)
	for stanza := range strings.SplitAfterSeq(string(text), "\n\n") {
		if inUniverse.MatchString(stanza) {
			universe.WriteString(stanza)
		} else {
			main.WriteString(stanza)
		}
	}

	mirror, routes := archivetest.New(b), http.NewServeMux()
	routes.Handle("/dists/", http.FileServer(http.Dir(mirror.Dir)))
	routes.HandleFunc("/pool/", func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = "/0" + r.URL.Path
		depot.ServeHTTP(w, r)
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	var top *dists.Suite
	for _, name := range []string{"mock", "mock-security", "mock-updates", "mock-proposed"} {
		release := archivetest.Release{
			Fields: map[string]string{
				"Origin": "Ubuntu", "Codename": "mock", "Components": "main universe", "Architectures": arch,
			},
			Indexes: map[string]string{"main" + packages: "", "universe" + packages: ""},
		}
		if top == nil {
			release.Indexes = map[string]string{"main" + packages: main.String(), "universe" + packages: universe.String()}
		}
		mirror.PublishRelease(name, release)
		suite := mirror.Suite(name)
		suite.URI, suite.Base = server.URL, top
		top = &suite
	}

	snapshot, err := w.Archive.Read(b.Context(), *top, nil)
	require.NoError(b, err)
	base, err := w.Base(b.Context(), snapshot, "")
	fixture.MustBuild(b, err)
	builder := sprout(b, base, nil)
	env, _ := built(b, builder)
	_, err = builder.Instrumented(b.Context(), env, nil)
	fixture.MustBuild(b, err)
}
