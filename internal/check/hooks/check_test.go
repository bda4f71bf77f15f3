package hooks

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func TestTheArchiveIsNotComparedWithATrimmedBuild(t *testing.T) {
	w, base := fixture.Chroot(t)
	stored := func(name, script string) []source.Dependency {
		file, err := source.ImportDeb(fixture.Deb(t, name, "1", script), w.Blobs)
		require.NoError(t, err)
		return []source.Dependency{{SHA256: file.SHA256, Architecture: "s390x"}}
	}
	older, plain := check.Side{Builder: build.Builder{Workshop: w, Base: base}}, stored("sprout", "")
	var err error
	older.Genuine, err = older.Builder.Gather(t.Context(), plain)
	fixture.MustBuild(t, err)
	older.Packaged = older.Genuine
	newer := older
	newer.Archived = stored("lib32sprout", "echo 'Replaces: weed' >>DEBIAN/control")
	b := check.Builds{Workshop: w, Watcher: check.Unwatched{}, Old: &older, New: &newer}
	assert.Empty(t, Check(t.Context(), b, true).Findings)
	assert.Len(t, Check(t.Context(), b, false).Findings, 1)
	older.Archived = plain
	assert.Len(t, Check(t.Context(), b, true).Findings, 1)
}
