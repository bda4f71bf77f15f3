package buildflow_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/buildflow"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
)

// BenchmarkWatching builds real packages with each usual build system, watched and not.
func BenchmarkWatching(b *testing.B) {
	w := fixture.Workshop(b)
	var total [2]time.Duration
	for _, name := range []string{"cjson", "libinih", "zlib", "lua5.4", "xz-utils"} {
		b.Run(name, func(b *testing.B) {
			release := fixture.Fetch(b, w, name, "trixie")
			base, err := w.Base(b.Context(), release.Suite, "")
			fixture.MustBuild(b, err)
			builder := build.Builder{Workshop: w, Package: release.Package, Base: base, Jobs: 2}
			env, err := builder.Environment(b.Context())
			fixture.MustBuild(b, err)
			// A profile that means nothing keeps the cache from answering.
			builder.Trim.ArchOnly, builder.Trim.Profiles = true, []string{"nobiarch", "pkg.lilygate." + strings.ToLower(rand.Text())}
			var took [2]time.Duration
			for i := range took {
				began := time.Now()
				builder.Unwatched = i == 1
				debs, err := builder.Genuine(b.Context(), env)
				fixture.MustBuild(b, err)
				if !builder.Unwatched {
					record, err := debs.Record.Open()
					require.NoError(b, err)
					actions, err := buildflow.Actions(record)
					require.NoError(b, err)
					assert.Empty(b, actions)
				}
				took[i] = time.Since(began)
				total[i] += took[i]
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[1].Seconds(), "s-unwatched")
			b.ReportMetric(took[0].Seconds()/took[1].Seconds(), "ratio")
		})
	}
	fmt.Printf("watched builds take %.2f times as long in all\n", total[0].Seconds()/total[1].Seconds())
	assert.Less(b, total[0].Seconds(), 1.25*total[1].Seconds())
}
