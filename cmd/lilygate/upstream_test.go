package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// tarball packs a release of sprout as upstream would, and returns its tree.
func tarball(t *testing.T, version string, plants fixture.Plants, path string) string {
	t.Helper()
	dsc := fixture.Sprout(t, version, plants)
	require.NoError(t, os.Remove(dsc))
	out, err := exec.CommandContext(t.Context(), "tar", "--create", "--gzip", "--exclude=debian", "--file", path, "--directory", filepath.Dir(dsc), "sprout").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(filepath.Dir(dsc), "sprout")
}

func TestLongATarballIsVettedAheadOfAnyUpload(t *testing.T) {
	t.Parallel()
	releases := t.TempDir()
	upstream := httptest.NewServer(http.FileServer(http.Dir(releases)))
	defer upstream.Close()

	orig := filepath.Join(releases, "sprout-1.0.tar.gz")
	tree := tarball(t, "1.0", nil, orig)
	require.NoError(t, os.Link(orig, filepath.Join(tree, "..", "sprout_1.0.orig.tar.gz")))
	changelog, err := os.ReadFile(filepath.Join(tree, "debian", "changelog"))
	require.NoError(t, err)
	for name, content := range map[string]string{
		"source/format": "3.0 (quilt)\n",
		"changelog":     strings.Replace(string(changelog), "(1.0)", "(1.0-1)", 1),
		"watch":         "version=4\n" + upstream.URL + `/ sprout-([\d.]+)\.tar\.gz` + "\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(tree, "debian", name), []byte(content), 0o644))
	}

	s := newSite(t, watchSprout+"upstream = true\nupstream_private = true\n")
	s.Publish("shipped", fixture.Pack(t, tree))
	assert.Empty(t, s.once())

	tarball(t, "1.1", backdoor, filepath.Join(releases, "sprout-1.1.tar.gz"))
	r := s.one(report.Suspicious)
	assert.Equal(t, []string{"1.0-1", "1.1-0~lilygate1"}, []string{r.Old.Version, r.New.Version})
	assert.Empty(t, s.once())
}
