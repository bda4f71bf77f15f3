package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/report"
)

func TestRecipeTestShowsCoverageAndStoresNothing(t *testing.T) {
	t.Parallel()
	state := fixture.StateDir(t)
	o := lilygate(t, "recipe", "test", fixture.Sprout(t, "1.0", nil), "--recipe", fixture.Path(t, "recipes", "sprout"), "--duration", "1s", "--state-dir", state)
	require.Zero(t, o.status, o.stdout+o.stderr)
	assert.Regexp(t, `\ncount +[1-9]\d* +[1-9]\d* +1 +[1-9]\d* \(\d+%\) of \d+\n`, o.stdout)
	assert.Contains(t, o.stdout, "main.c: ", "the harness does not run the command")
	assert.Equal(t, "No reports.\n", lilygate(t, "report", "list", "--state-dir", state).stdout)
}

// BenchmarkRecipes tries each built-in recipe on its real package, and vets a real
// update where the archive has one. The time to build holds only with an empty cache.
func BenchmarkRecipes(b *testing.B) {
	const fuzzing = 30 * time.Second
	for _, row := range []struct{ source, older, newer string }{
		{"cjson", "bookworm", "trixie"},
		{"expat", "bookworm", "trixie-security"},
		{"libpng1.6", "bookworm", "trixie-security"},
		{"libsndfile", "", "bookworm"},
		{"libxml2", "bookworm", "trixie"},
		{"lua5.4", "bookworm", "trixie"},
		{"proftpd-dfsg", "", "bookworm"},
		{"sudo", "bookworm", "trixie"},
		{"tiff", "bookworm", "trixie"},
		{"vsftpd", "", "trixie"},
		{"xz-utils", "bookworm", "trixie"},
		{"zlib", "bookworm", "trixie"},
	} {
		b.Run(row.source, func(b *testing.B) {
			run := func(args ...string) report.Report {
				o := lilygate(b, append(args, row.source+"/"+row.newer, "--duration", fuzzing.String(), "--format", "json", "--state-dir", fixture.StateDir(b))...)
				require.Zero(b, o.status, o.stdout+o.stderr)
				return decode[report.Report](b, o)
			}
			began := time.Now()
			trial := run("recipe", "test")
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((time.Since(began) - fuzzing).Seconds(), "s-to-build")
			b.ReportMetric(float64(trial.Execs())/fuzzing.Seconds(), "execs/s")
			b.ReportMetric(float64(trial.Change.CodeLinesCovered), "lines-run")
			b.ReportMetric(float64(trial.Change.CodeLines), "lines")
			if row.older != "" {
				update := run("vet", row.source+"/"+row.older)
				require.Equal(b, report.Clean, update.Verdict, update.Reason)
				b.ReportMetric(float64(update.Change.CodeLinesCovered), "changed-run")
				b.ReportMetric(float64(update.Change.CodeLines), "changed")
			}
		})
	}
}

// BenchmarkAttacks plants each file of testdata/attacks in its real package. A
// section that is named for a source file holds a regular expression on its first
// line, and then what to put after the match.
func BenchmarkAttacks(b *testing.B) {
	files, err := filepath.Glob(fixture.Path(b, "attacks", "*.txtar"))
	require.NoError(b, err)
	for _, file := range files {
		b.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(b *testing.B) {
			attack, err := txtar.ParseFile(file)
			require.NoError(b, err)
			release := strings.TrimSpace(string(attack.Files[0].Data))
			name, suite, _ := strings.Cut(release, "/")
			tree, shown := fixture.Unpack(b, name, suite), []string{}
			for _, section := range attack.Files[1:] {
				anchor, planted, _ := strings.Cut(string(section.Data), "\n")
				text, err := os.ReadFile(filepath.Join(tree, section.Name))
				require.NoError(b, err)
				match := regexp.MustCompile(anchor).FindIndex(text)
				require.NotNil(b, match, anchor)
				require.NoError(b, os.WriteFile(filepath.Join(tree, section.Name), slices.Insert(text, match[1], []byte(planted)...), 0o600))
				shown = append(shown, regexp.MustCompile(`.*/\* shown \*/`).FindAllString(planted, -1)...)
			}
			r := decode[report.Report](b, lilygate(b, "vet", release, fixture.Pack(b, tree),
				"--duration", "3m", "--fail-fast", "--format", "json", "--state-dir", fixture.StateDir(b)))
			require.Empty(b, r.Failures)
			require.Equal(b, report.Suspicious, r.Verdict, r.Reason)
			b.Log(r.Reason)
			b.ReportMetric(0, "ns/op")
			var located []string
			for _, l := range r.Findings[0].Locations {
				located = append(located, l.Text)
			}
			assert.Subset(b, located, shown)
			b.ReportMetric(r.Findings[0].SecondsToFind, "s-to-find")
			b.ReportMetric(float64(len(located)), "lines-shown")
		})
	}
}
