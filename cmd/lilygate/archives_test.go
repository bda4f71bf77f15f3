package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

func TestDaemonVetsFromAFlatSHA512ArchiveBehindALogin(t *testing.T) {
	t.Parallel()
	s := newSite(t, watchSprout)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(s.Dir)).ServeHTTP(w, r)
	}))
	t.Cleanup(mirror.Close)
	text, err := os.ReadFile(s.config)
	require.NoError(t, err)
	flat := strings.Replace(string(text), fmt.Sprintf("[suite.incoming]\nuri = %q", s.URI),
		fmt.Sprintf("[suite.incoming]\ndist = './'\nuri = %q", strings.Replace(mirror.URL, "//", "//user:s3cret@", 1)), 1)
	require.NoError(t, os.WriteFile(s.config, []byte(flat), 0o600))

	control, err := os.ReadFile(fixture.Path(t, "sprout/debian/control"))
	require.NoError(t, err)
	plants := fixture.Plants{
		"body": backdoor["body"], "/debian/control": strings.Replace(string(control), "\n", "\nBuild-Depends: trellis\n", 1),
	}
	trellis := archivetest.Binary{Name: "trellis", Version: "1", Architecture: "all"}
	sha512Only := []blob.Hash{blob.SHA512}
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	s.PublishRelease("./", archivetest.Release{
		Sources: []string{fixture.Sprout(t, "1.1", plants)}, Binaries: []archivetest.Binary{trellis},
		Hashes: sha512Only, IndexHashes: sha512Only, Compression: ".lz4",
	})

	daemon := s.ok("daemon", "--once")
	reports := s.reports()
	require.Len(t, reports, 1)
	require.Equal(t, report.Suspicious, reports[0].Verdict, reports[0].Reason)
	assert.True(t, slices.ContainsFunc(reports[0].New.Environment, func(d source.Dependency) bool {
		return d.Name == trellis.Name && d.SHA256 != ""
	}))
	assert.Empty(t, s.once(), "the upload has the digest that it had before it was fetched")
	s.ok("check")
	assert.NotContains(t, daemon.stderr+s.ok("report", "show", reports[0].ID, "--format", "json").stdout, "s3cret")
}
