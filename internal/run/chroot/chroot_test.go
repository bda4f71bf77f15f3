package chroot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func TestEveryPackageOfTheBaseIsKnownByItsDeb(t *testing.T) {
	w, base := fixture.Chroot(t)
	require.NotEmpty(t, base.Packages)
	for _, pkg := range base.Packages {
		assert.NotEmpty(t, pkg.SHA256, pkg.Name)
	}

	w.Announce = func(step string) func() {
		t.Errorf("a cached chroot was made again: %s", step)
		return func() {}
	}
	again, err := w.Base(t.Context(), fixture.Snapshot(t, w, fixture.Suite(t)), "")
	require.NoError(t, err)
	assert.Equal(t, base.Layers, again.Layers)
}

func TestTheAdminsTarballIsUsed(t *testing.T) {
	w, base := fixture.Chroot(t)
	path := filepath.Join(t.TempDir(), "sbuild.tar")
	tarball, err := os.Create(path)
	require.NoError(t, err)
	require.NoError(t, w.Sandbox.Run(t.Context(), sandbox.Spec{
		Root: base.Layers, Mounts: []sandbox.Mount{{Layer: base.Layers[0], At: "/image"}},
		Stdout: tarball, Limits: sandbox.Limits{Output: 2 << 30},
	}, sandbox.Command{Args: []string{"/usr/bin/tar", "--create", "--sort=name", "--transform=s,^./etc/issue$,./etc/admins-own,", "."}, Dir: "/image"}))
	require.NoError(t, tarball.Close())

	own, err := w.Base(t.Context(), fixture.Snapshot(t, w, fixture.Suite(t)), path)
	require.NoError(t, err)
	assert.NoError(t, w.Sandbox.Run(t.Context(), sandbox.Spec{Root: own.Layers}, sandbox.Command{Args: []string{"/bin/cat", "/etc/admins-own"}}))
	assert.NotEqual(t, base.Digest(), own.Digest())

	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("not a tarball\n", 100)), 0o600))
	_, err = w.Base(t.Context(), fixture.Snapshot(t, w, fixture.Suite(t)), path)
	assert.ErrorContains(t, err, "unpacking "+path+" failed")
}

func TestUnmetBuildDependenciesAreThePackagesFault(t *testing.T) {
	_, base := fixture.Chroot(t)
	_, err := base.WithBuildDependencies(t.Context(), "sprout", "Build-Depends: no-such-package(>= 1) <!stage1>\n")
	var step *chroot.StepError
	require.ErrorAs(t, err, &step)
	assert.Contains(t, step.Tail, "no-such-package")
	assert.NotErrorIs(t, err, chroot.ErrSupply)
}
