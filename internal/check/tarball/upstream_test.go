package tarball

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

// forget removes a release from the cache, so that the next probe packs it again.
func (g *garden) forget(shipped source.Package, version string, archives ...upstreamArchive) {
	key := packKey(shipped, scan{version: version, archives: archives})
	layer, _, err := sandbox.Cached(g.t.Context(), g.workshop.Sandbox, key, func(sandbox.Layer) (Release, error) {
		return Release{}, os.ErrNotExist
	})
	require.NoError(g.t, err)
	require.NoError(g.t, g.workshop.Sandbox.Discard(layer))
}

func TestProbeFollowsUpstream(t *testing.T) {
	g := newGarden(t, httptest.NewTLSServer)
	shipped := g.ship(nil)

	g.publish("fern-1_0.tar.gz", g.tarball(g.part("1.0")), g.key)
	_, found, err := g.probe(shipped)
	g.check(err)
	assert.False(t, found)
	assert.EqualValues(t, 1, g.requests.Load(), "nothing new costs one page")

	tarball := g.tarball(g.part("1.1"))
	g.publish("fern-1_1.tar.gz", tarball, archivetest.NewKey(t))
	_, _, err = g.probe(shipped)
	require.ErrorIs(t, err, ErrSignature)

	g.publish("fern-1_1.tar.gz", tarball, g.key)
	release := g.release(shipped)
	assert.Equal(t, "fern 1:1.1+dfsg-0~lilygate1", release.Package.String())
	assert.Equal(t, []string{"merged.patch"}, release.Dropped)
	assert.Equal(t, "NEWS README debian fern.c\nfern\n  * Drop merged.patch, which no longer applies.\n",
		g.look(release.Package, "echo *; cat README; grep Drop debian/changelog"))

	builder := g.builder(release.Package)
	env, err := builder.Environment(t.Context())
	g.check(err)
	_, err = builder.Genuine(t.Context(), env)
	g.check(err)

	t.Run("the same tarball is not packed twice, even if its files were cleared out", func(t *testing.T) {
		kept := g.workshop.Blobs
		defer func() { g.workshop.Blobs = kept }()
		g.workshop.Blobs, err = blob.Open(t.TempDir())
		require.NoError(t, err)
		assert.Equal(t, release, g.release(shipped))
		assert.Equal(t, []string{"asking", "fetching"}, g.steps)
		assert.True(t, g.workshop.Blobs.Has(release.Package.DSC().SHA256))
	})
	t.Run("packing it again gives the same package", func(t *testing.T) {
		g.forget(shipped, "1.1", upstreamArchive{sum: digest.Of(tarball)})
		assert.Equal(t, release, g.release(shipped))
		assert.Contains(t, g.steps, "packing")
	})
}

func TestProbeTakesZipFilesComponentsAndTheOldFormat(t *testing.T) {
	g := newGarden(t, httptest.NewServer)
	shipped := g.ship(files{
		"debian/source/format": "1.0\n", "debian/patches/series": "", "debian/copyright": "", "README": "changed in the diff\n",
		"debian/watch": "version=4\n" +
			`opts="dversionmangle=s/\+dfsg//, oversionmangle=s/$/+ds/, pgpmode=next" SITE/ fern-([\d.]+)\.zip debian` + "\n" +
			`opts="pgpmode=previous" SITE/ fern-([\d.]+)\.zip\.asc previous` + "\n" +
			`opts="component=moss, pgpmode=none" SITE/ moss-([\d.]+)\.tar\.gz same` + "\n",
	})
	main, moss := g.zip(g.part("1.1")), g.tarball(files{"moss.c": "moss\n"})
	g.publish("fern-1.1.zip", main, g.key)
	g.publish("moss-1.1.tar.gz", moss, g.key)

	release := g.release(shipped)
	assert.Equal(t, "1:1.1+ds-0~lilygate1", release.Package.Version)
	assert.Contains(t, release.Package.Files, source.File{Name: "fern_1.1+ds.orig-moss.tar.gz", Size: int64(len(moss)), SHA256: digest.Of(moss)})
	assert.Equal(t, "changed in the diff\nmoss\n", g.look(release.Package, "cat README moss/moss.c"))

	g.forget(shipped, "1.1+ds", upstreamArchive{sum: digest.Of(main)}, upstreamArchive{component: "moss", sum: digest.Of(moss)})
	assert.Equal(t, release, g.release(shipped))
}

func TestProbeWithNothingToWatch(t *testing.T) {
	g := newGarden(t, httptest.NewServer)
	for _, watch := range []string{"", "version=4\n# Upstream is gone.\n"} {
		_, found, err := g.probe(g.ship(files{"debian/watch": watch}))
		g.check(err)
		assert.False(t, found)
	}
}

func TestAFailedProbeIsNotNothingNew(t *testing.T) {
	g := newGarden(t, httptest.NewServer)
	shipped := g.ship(nil)

	_, _, err := Probe(t.Context(), g.workshop, g.base, shipped, Options{})
	require.ErrorIs(t, err, ErrForbidden)
	assert.Zero(t, g.requests.Load())

	_, _, err = g.probe(shipped)
	assert.ErrorContains(t, err, "no matching files")

	g.write(filepath.Join(g.site, "index.html"), []byte(`<a href="fern-1_1.tar.gz">gone</a>`))
	_, _, err = g.probe(shipped)
	assert.ErrorContains(t, err, "404")
}
