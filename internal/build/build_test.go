package build_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/build"
	"lilygate/internal/fixture"
	"lilygate/internal/sandbox"
	"lilygate/internal/source"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func TestOnlyALostRaceIsTriedAgainWithOneJob(t *testing.T) {
	w, base := fixture.Chroot(t)
	for failure, mended := range map[string]bool{"ar cr early.a late.o": true, "false": false} {
		dsc := fixture.Sprout(t, "1.0", fixture.Plants{"rules": "\techo $$DEB_BUILD_OPTIONS | grep parallel=1 || " + failure + "\n"})
		pkg, err := source.Import(dsc, w.Blobs)
		require.NoError(t, err)
		builder := build.Builder{Workshop: w, Package: pkg, Base: base, Jobs: 2}
		env, err := builder.Environment(t.Context())
		require.NoError(t, err)
		_, err = builder.Genuine(t.Context(), env)
		assert.Equal(t, mended, err == nil, "%s: %v", failure, err)
	}
}
