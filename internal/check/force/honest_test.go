package force_test

import (
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign/prepare"
	"lilygate/internal/check"
	"lilygate/internal/check/force"
	"lilygate/internal/fixture"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/probe"
)

var fuzzed = flag.Duration("fuzzed", 20*time.Second, "the duration of which BenchmarkForcing has a quarter")

// BenchmarkForcing calls the changed functions of real updates, with no target and no fuzzer, and wants no finding.
func BenchmarkForcing(b *testing.B) {
	w := fixture.Workshop(b)
	for name := range strings.FieldsSeq(`tree mini-httpd zlib morse2ascii uni2ascii original-awk utf8proc serd hashrat hiredis uchardet fig2dev
		libtheora serf procps libssh2 libuv1 msitools smartmontools flatpak-builder weston`) {
		b.Run(name, func(b *testing.B) {
			older, newer := fixture.Fetch(b, w, name, "bookworm"), fixture.Fetch(b, w, name, "trixie")
			j := job.Job{Pair: job.Pair{New: newer}, Recipe: &recipe.Recipe{Source: name}, Settings: job.Settings{Mode: job.Default, Cores: 2}}
			built := prepare.New(w, j, check.Unwatched{})
			require.NoError(b, built.Compare(b.Context()))
			fixture.MustBuild(b, built.Build(b.Context()))
			// Of OLD, only the source is needed.
			j.Old = &older
			pair := prepare.New(w, j, check.Unwatched{})
			require.NoError(b, pair.Compare(b.Context()))
			pair.New = built.New
			code, err := probe.NewCoverage(b.Context(), w.Sandbox, pair.New.Installation.Program(), pair.Change, false)
			require.NoError(b, err)
			require.NoError(b, code.Close())
			for b.Loop() {
				e := force.Check(b.Context(), force.Task{Builds: pair.Builds, Fuzzed: *fuzzed})
				require.Empty(b, e.Failures)
				for _, f := range e.Findings {
					assert.Fail(b, new(report.Report).Sentence(f), "%v", f.Locations)
				}
				lines := map[ledger.Lines]bool{}
				for _, line := range e.Rows.Lines {
					lines[line] = true
				}
				b.ReportMetric(float64(len(lines)), "lines-forced")
				b.ReportMetric(float64(len(code.Code)), "lines")
				b.ReportMetric(float64(len(e.Notes)), "notes")
			}
		})
	}
}
