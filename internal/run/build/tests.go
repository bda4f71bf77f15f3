package build

import (
	"context"
	"slices"
	"strconv"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

const (
	// RecordedDir is where [Builder.Tested] leaves its records.
	RecordedDir = "/build/recorded"
	// testTime is how much of a test suite is run. Autopkgtests get a third as much again.
	testTime = 90 * time.Second
)

// Tested runs the tests of a build whose tree was kept. It returns layers that
// hold the tree afterwards, and a record of each program that the tests started.
// Laid over any installation, those programs use what is installed there.
func (b Builder) Tested(ctx context.Context, on Installation) ([]sandbox.Layer, error) {
	used := forTargets.Only("tests.sh", "lilygate-recorder.c")
	layer, _, err := cached(ctx, b, digest.Key("tested", used.Digest, on.Top().Key()), func(layer sandbox.Layer) (digest.Digest, error) {
		tests := chroot.Script("tests.sh", append([]string{strconv.Itoa(int(testTime.Seconds()))}, on.Binaries...)...)
		tests.User = sandbox.Account(chroot.Builder)
		spec := sandbox.Spec{Root: append(slices.Clone(on.Layers), on.built), Keep: layer, Files: used.With(nil)}
		return b.Workshop.Run(ctx, "running the tests of "+b.Package.String(), spec, tests)
	})
	return []sandbox.Layer{on.built, layer}, err
}
