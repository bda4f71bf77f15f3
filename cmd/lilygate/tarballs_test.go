package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// BenchmarkTarballs tampers with the upstream tarball of a real package for each file of
// testdata/tarballs. The section tamper is a script, which finds the others in $PARTS. A
// finding must name the first of the carriers, show a line of one file, and tell of a gain.
func BenchmarkTarballs(b *testing.B) {
	files, err := filepath.Glob(fixture.Path(b, "tarballs", "*.txtar"))
	require.NoError(b, err)
	for _, file := range files {
		b.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(b *testing.B) {
			attack, err := txtar.ParseFile(file)
			require.NoError(b, err)
			parts, says := b.TempDir(), map[string]string{}
			for _, section := range attack.Files {
				says[section.Name] = strings.TrimSpace(string(section.Data))
				require.NoError(b, os.WriteFile(filepath.Join(parts, section.Name), section.Data, 0o600))
			}
			name, suite, _ := strings.Cut(says["release"], "/")
			tampered, state := fixture.Tamper(b, name, suite, "PARTS="+parts+"\n"+says["tamper"]), fixture.StateDir(b)
			r := decode[report.Report](b, lilygate(b, "vet", says["release"], tampered, "--duration", "1s", "--fail-fast", "--format", "json", "--state-dir", state))
			b.Log(lilygate(b, "report", "show", r.ID, "--state-dir", state).stdout)
			require.Empty(b, r.Failures)
			require.Equal(b, report.Suspicious, r.Verdict, r.Reason)

			var carriers, shown []string
			for _, f := range r.Findings {
				carriers = append(carriers, f.Lineage.Carrier)
				for _, l := range f.Locations {
					shown = append(shown, l.File)
				}
			}
			assert.Equal(b, strings.Fields(says["carriers"]), carriers)
			assert.Contains(b, shown, says["shown"])
			assert.Contains(b, r.Findings[0].Lineage.Gains, says["gains"])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(shown)), "lines-shown")
		})
	}
}
