package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/fixture"
)

// BenchmarkPiuparts times the checks of an installation against piuparts, which needs root, on the same packages. All have
// maintainer scripts. piuparts installs and purges the new version, and lilygate upgrades from the old one too. Each has its base system ready.
// The checks' records are cached, so only a first run counts.
func BenchmarkPiuparts(b *testing.B) {
	w, dir := fixture.Workshop(b), b.TempDir()
	older, newer := openShelf(b, w, "bookworm"), openShelf(b, w, "trixie")
	suite, err := archive.HostSuite(b.Context(), "trixie")
	require.NoError(b, err)
	// Its mounts are made in a namespace of its own, and so end with it.
	asRoot := func(args ...string) time.Duration {
		args = append([]string{"unshare", "--mount", "--pid", "--fork", "--mount-proc"}, args...)
		if os.Geteuid() != 0 {
			args = append([]string{"sudo"}, args...)
		}
		began := time.Now()
		out, err := exec.CommandContext(b.Context(), args[0], args[1:]...).CombinedOutput()
		require.NoError(b, err, "%s", out[max(0, len(out)-2000):])
		return time.Since(began)
	}
	base := filepath.Join(fixture.Cache(b, "piuparts"), "trixie.tar.gz")
	if _, err := os.Stat(base); err != nil {
		asRoot("mmdebstrap", "--variant=apt", "--include=eatmydata", "--keyring="+suite.Keyrings[0], "trixie", base, suite.URI)
	}
	for b.Loop() {
		var own, theirs time.Duration
		for name := range strings.FieldsSeq("at memcached mini-httpd logrotate anacron") {
			builds := check.Builds{Workshop: w, Old: older.side(b, name), New: newer.side(b, name)}
			if builds.Old == nil || builds.New == nil {
				continue
			}
			began := time.Now()
			_, e := compare(b.Context(), builds)
			took := time.Since(began)
			assert.Empty(b, e.Failures, name)

			args := []string{
				"piuparts", "--distribution", "trixie", "--mirror", suite.URI + " main", "--basetgz", base, "--tmpdir", dir,
				"--no-upgrade-test", "--no-adequate", "--skip-minimize", "--warn-on-leftovers-after-purge", "--warn-on-debsums-errors",
			}
			listed, _ := w.Archive.Binaries(b.Context(), newer.snapshot, name) // Another architecture's index may be missing.
			for _, deb := range listed {
				if deb.Architecture != "all" && deb.Architecture != newer.here || deb.SourceVersion != builds.New.Release.Package.Version {
					continue
				}
				path := filepath.Join(dir, deb.Name+".deb")
				content, err := os.ReadFile(w.Blobs.Path(deb.SHA256))
				require.NoError(b, err)
				require.NoError(b, os.WriteFile(path, content, 0o600))
				args = append(args, path)
			}
			other := asRoot(args...)
			fmt.Printf("%s: %.1f s, and piuparts %.1f s\n", name, took.Seconds(), other.Seconds())
			own, theirs = own+took, theirs+other
		}
		require.Positive(b, theirs)
		fmt.Printf("lilygate takes %.2f times as long as piuparts.\n", own.Seconds()/theirs.Seconds())
		assert.LessOrEqual(b, own, theirs)
	}
}
