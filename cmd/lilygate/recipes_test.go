package main

import (
	"fmt"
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
	"lilygate/internal/model/report"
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
// update where the archive has one.
func BenchmarkRecipes(b *testing.B) {
	const fuzzing = 20 * time.Second
	for _, row := range []struct{ source, older, newer string }{
		{"cjson", "bookworm", "trixie"},
		{"expat", "bookworm", "trixie-security"},
		{"libpng1.6", "bookworm", "trixie-security"},
		{"libsndfile", "", "bookworm"},
		{"libxml2", "bookworm", "trixie"},
		{"lua5.4", "bookworm", "trixie"},
		{"lua5.4", "lua5.3/trixie", "trixie"},
		{"openssl", "bookworm", "trixie-security"},
		{"php8.4", "php8.2/bookworm", "trixie-security"},
		{"poppler", "bookworm", "trixie"},
		{"proftpd-dfsg", "", "bookworm"},
		{"sqlite3", "bookworm", "trixie"},
		{"sudo", "bookworm", "trixie"},
		{"tiff", "bookworm", "trixie"},
		{"vsftpd", "", "trixie"},
		{"xz-utils", "bookworm", "trixie"},
		{"zlib", "bookworm", "trixie"},
	} {
		b.Run(row.source, func(b *testing.B) {
			state := fixture.StateDir(b)
			run := func(args ...string) report.Report {
				o := lilygate(b, append(args, row.source+"/"+row.newer, "--duration", fuzzing.String(), "--format", "json", "--state-dir", state)...)
				r := decode[report.Report](b, o)
				require.Zero(b, o.status, "%s %+v %+v", r.Reason, r.Failures, r.Findings)
				return r
			}
			b.ReportMetric(0, "ns/op")
			if older := row.older; older != "" {
				if !strings.Contains(older, "/") {
					older = row.source + "/" + older
				}
				update := run("vet", older)
				require.Equal(b, report.Clean, update.Verdict, update.Reason)
				b.ReportMetric(float64(update.Change.CodeLinesCovered), "changed-run")
				b.ReportMetric(float64(update.Change.CodeLines), "changed")
			}
			trial := run("recipe", "test")
			b.ReportMetric(buildSeconds(b, trial), "cpu-s-to-build")
			b.ReportMetric(float64(trial.Execs())/fuzzing.Seconds(), "execs/s")
			b.ReportMetric(float64(trial.Change.CodeLinesCovered), "lines-run")
			b.ReportMetric(float64(trial.Change.CodeLines), "lines")
		})
	}
}

// buildSeconds adds up the CPU time that a report's builds logged, so it holds for cached ones too.
func buildSeconds(b *testing.B, r report.Report) (seconds float64) {
	b.Helper()
	for _, log := range r.Logs {
		tail := fixture.Workshop(b).Tail(log.SHA256)
		_, figures, _ := strings.Cut(tail, "lilygate: the build took ")
		var user, system float64
		_, err := fmt.Sscanf(figures, "%f+%f", &user, &system)
		require.NoError(b, err, tail)
		seconds += user + system
	}
	return seconds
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
