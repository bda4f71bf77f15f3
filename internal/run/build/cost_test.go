package build_test

import (
	"crypto/rand"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lilygate/internal/check/buildflow"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
)

var cpuTime = regexp.MustCompile(`lilygate: the build took (\d+)\+(\d+) s of CPU`)

// BenchmarkBuilding makes the genuine and the instrumented build of real packages, with their tests.
func BenchmarkBuilding(b *testing.B) {
	w := fixture.Workshop(b)
	seconds := func(debs build.Debs) (total float64) {
		log, err := os.ReadFile(w.Blobs.Path(debs.Log))
		require.NoError(b, err)
		for _, match := range cpuTime.FindAllSubmatch(log, -1) {
			for _, figure := range match[1:] {
				n, _ := strconv.Atoi(string(figure)) // It is digits.
				total += float64(n)
			}
		}
		return total
	}
	for _, name := range []string{"cjson", "zlib", "lua5.4", "xz-utils"} {
		b.Run(name, func(b *testing.B) {
			release := fixture.Fetch(b, w, name, "trixie")
			base, err := w.Base(b.Context(), release.Suite, "")
			fixture.MustBuild(b, err)
			builder := build.Builder{Workshop: w, Package: release.Package, Base: base, Jobs: 2}
			// A profile that means nothing keeps the cache from answering.
			builder.Trim.Profiles = []string{"nobiarch", "pkg.lilygate." + strings.ToLower(rand.Text())}
			env, err := builder.Environment(b.Context())
			fixture.MustBuild(b, err)
			genuine, err := builder.Genuine(b.Context(), env)
			fixture.MustBuild(b, err)
			instrumented, err := builder.Instrumented(b.Context(), env, nil)
			fixture.MustBuild(b, err)
			record, err := genuine.Record.Open()
			require.NoError(b, err)
			deeds, err := buildflow.Deeds(record)
			require.NoError(b, err)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds(genuine), "cpu-s-genuine")
			b.ReportMetric(seconds(instrumented.Debs), "cpu-s-instrumented")
			b.ReportMetric(float64(len(deeds)), "deeds")
			b.ReportMetric(float64(max(genuine.Shortfall, instrumented.Shortfall)), "shortfall")
		})
	}
}
