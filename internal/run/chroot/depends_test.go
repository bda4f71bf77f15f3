package chroot_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
)

// pocket is a suite of made-up packages, each written as "COMPONENT NAME VERSION [DEPENDS]".
type pocket struct {
	name     string
	fields   map[string]string
	packages []string
}

// over lays pockets over the host's suite, the lowest first, and returns the chroot of the last.
// Only main is asked for, as it is by default.
func over(t *testing.T, pockets ...pocket) chroot.Chroot {
	t.Helper()
	w, mirror := fixture.Workshop(t), archivetest.New(t)
	arch, err := archive.HostArchitecture(t.Context())
	require.NoError(t, err)
	suite, err := archive.HostSuite(t.Context(), fixture.Suite(t))
	require.NoError(t, err)
	for _, p := range pockets {
		indexes := map[string]string{}
		for _, line := range p.packages {
			words := append(strings.SplitN(line, " ", 4), "dpkg")
			binary := archivetest.Binary{Name: words[1], Version: words[2], Architecture: arch}
			deb := binary.Deb(t)
			mirror.Write(binary.Path(), deb)
			indexes[words[0]+"/binary-"+arch+"/Packages"] += fmt.Sprintf(
				"Package: %s\nVersion: %s\nArchitecture: %s\nDepends: %s\nFilename: %s\nSize: %d\nSHA256: %s\n\n",
				binary.Name, binary.Version, arch, words[3], binary.Path(), len(deb), digest.Of(deb))
		}
		p.fields["Architectures"] = arch
		mirror.PublishRelease(p.name, archivetest.Release{Indexes: indexes, Fields: p.fields})
		base := suite
		suite = mirror.Suite(p.name)
		suite.Base = &base
	}
	snapshot, err := w.Archive.Read(t.Context(), suite, nil)
	require.NoError(t, err)
	base, err := w.Base(t.Context(), snapshot, "")
	fixture.MustBuild(t, err)
	return base
}

// madeUp returns the made-up packages that some Build-Depends bring.
func madeUp(t *testing.T, base chroot.Chroot, depends string) []string {
	t.Helper()
	env, err := base.WithBuildDependencies(t.Context(), "sprout", "Build-Depends: "+depends+"\n")
	fixture.MustBuild(t, err)
	return mocks(t, env)
}

func mocks(t *testing.T, env chroot.Chroot) (installed []string) {
	t.Helper()
	for _, pkg := range env.Packages {
		assert.NotEqual(t, "aspcud", pkg.Name)
		if name, found := strings.CutPrefix(pkg.Name, "mock-"); found {
			assert.NotEmpty(t, pkg.SHA256, pkg.Name)
			installed = append(installed, name+" "+pkg.Version)
		}
	}
	return installed
}

func sprout(tb testing.TB, base chroot.Chroot, plants fixture.Plants) build.Builder {
	tb.Helper()
	w := fixture.Workshop(tb)
	pkg, err := source.Import(fixture.Sprout(tb, "1.0", plants), w.Blobs)
	require.NoError(tb, err)
	return build.Builder{Workshop: w, Package: pkg, Base: base, Jobs: 1}
}

func built(tb testing.TB, builder build.Builder) (chroot.Chroot, build.Debs) {
	tb.Helper()
	env, err := builder.Environment(tb.Context())
	fixture.MustBuild(tb, err)
	debs, err := builder.Genuine(tb.Context(), env)
	fixture.MustBuild(tb, err)
	return env, debs
}

func TestBuildDependenciesAreChosenAsDebiansBuildersDo(t *testing.T) {
	t.Parallel()
	base := over(t,
		pocket{"plain", map[string]string{}, []string{
			"main mock-dev 1 mock-lib (= 1)", "main mock-lib 1", "main mock-tool 1", "main mock-other 1",
		}},
		pocket{"overlay", map[string]string{"NotAutomatic": "yes"}, []string{
			"main mock-dev 2 mock-lib (= 2)", "main mock-lib 2", "main mock-tool 2",
		}})

	t.Run("an overlay gives only what the base cannot", func(t *testing.T) {
		assert.Equal(t, []string{"dev 2", "lib 2", "tool 1"}, madeUp(t, base, "mock-dev (>= 2), mock-tool"))
	})
	t.Run("an overlay gives what the package needs when it runs", func(t *testing.T) {
		builder := sprout(t, base, fixture.Plants{"install": "\techo 'Depends: mock-lib (>= 2)' >>debian/control\n"})
		env, debs := built(t, builder)
		installed, err := builder.Install(t.Context(), env, debs, recipe.Recipe{})
		fixture.MustBuild(t, err)
		assert.Equal(t, []string{"lib 2"}, mocks(t, installed.Chroot))
	})
	t.Run("the first alternative that applies is taken, though another is there", func(t *testing.T) {
		assert.Equal(t, []string{"tool 1"}, madeUp(t, base, "mock-other [s390x] | mock-tool | make, mock-lib <stage1>"))
	})
}

func TestALaterAlternativeServesWhereTheFirstCannot(t *testing.T) {
	t.Parallel()
	_, base := fixture.Chroot(t)
	assert.Empty(t, madeUp(t, base, "no-such-package | make"))
}

func TestUbuntusPocketsAndUniverseServeItsBuilds(t *testing.T) {
	t.Parallel()
	ubuntu := func(notAutomatic string) map[string]string {
		return map[string]string{
			"Origin": "Ubuntu", "Codename": "mock", "Components": "main restricted universe multiverse",
			"NotAutomatic": notAutomatic, "ButAutomaticUpgrades": notAutomatic,
		}
	}
	base := over(t,
		pocket{"mock", ubuntu(""), []string{"main mock-lib 1", "main mock-tool 1", "universe mock-fuzzer 1"}},
		pocket{"mock-updates", ubuntu(""), []string{"main mock-lib 2", "universe mock-fuzzer 2"}},
		pocket{"mock-proposed", ubuntu("yes"), []string{"main mock-tool 3"}})
	assert.Equal(t, []string{"fuzzer 2", "lib 2", "tool 3"}, madeUp(t, base, "mock-fuzzer, mock-lib, mock-tool"))

	target := "binary-arch"
	if runtime.GOARCH == "amd64" {
		target = "binary"
	}
	builder := sprout(t, base, nil)
	_, debs := built(t, builder)
	assert.Contains(t, builder.Workshop.Blobs.Tail(debs.Log, 1<<16), " debian/rules "+target+"\n")
}
