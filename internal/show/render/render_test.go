package render_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/overview"
	"lilygate/internal/show/render"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func load(t *testing.T, path string) (r report.Report) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &r))
	return r
}

func show(t *testing.T, format render.Format, r report.Report) string {
	t.Helper()
	var out strings.Builder
	printer := render.Printer{
		Out: &out, Format: format, StateFlags: []string{"--state-dir", "/srv/my state"},
		LogPath: func(d digest.Digest) string { return "/srv/blobs/" + d.Short() },
	}
	require.NoError(t, printer.Report(review.Record{Report: r}))
	return out.String()
}

// TestReports shows each report of testdata, and compares it with the texts beside it.
func TestReports(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		r := load(t, path)
		for format, extension := range map[render.Format]string{render.Text: ".txt", render.BTS: ".bts", render.Markdown: ".md"} {
			golden := strings.TrimSuffix(path, ".json") + extension
			if *update {
				require.NoError(t, os.WriteFile(golden, []byte(show(t, format, r)), 0o644))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			assert.Equal(t, string(want), show(t, format, r))
		}

		var again report.Report
		require.NoError(t, json.Unmarshal([]byte(show(t, render.JSON, r)), &again))
		assert.Equal(t, r, again)

		log, err := sarif.FromString(show(t, render.SARIF, r))
		require.NoError(t, err)
		assert.NoError(t, log.Validate(), path)
		assert.Len(t, log.Runs[0].Results, len(r.Findings))
		assert.Equal(t, r.Verdict != report.Inconclusive, *log.Runs[0].Invocations[0].ExecutionSuccessful)

		for _, format := range []render.Format{render.Text, render.JSON, render.SARIF, render.BTS, render.Markdown} {
			assert.False(t, strings.ContainsFunc(show(t, format, r), func(c rune) bool { return c != '\n' && !strconv.IsPrint(c) }),
				"%s as %s holds a character that a terminal would act on", path, format)
		}
	}
}

// spoil adds an escape sequence to every string that a value holds.
func spoil(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(v.String() + "\x1b[2J")
	case reflect.Pointer:
		spoil(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			spoil(v.Index(i))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			spoil(field)
		}
	}
}

// A worker can write any field of a report.
func TestNoFieldReachesTheTerminalRaw(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		r := load(t, path)
		spoil(reflect.ValueOf(&r))
		for _, format := range []render.Format{render.Text, render.BTS, render.Markdown} {
			assert.NotContains(t, show(t, format, r), "\x1b", "%s as %s", path, format)
		}
	}
}

func TestAPackagesTextIsNoMarkdown(t *testing.T) {
	r := load(t, "testdata/suspicious.json")
	r.Reason, r.Findings[0].Locations[0].Text = "<img> [a](https://example.org) @team", "````"
	shown := show(t, render.Markdown, r)
	assert.Contains(t, shown, `\<img\> \[a\](https:<!-- -->//example.org) @<!-- -->team`)
	assert.Contains(t, shown, "\n`````text\n")
}

func TestAFindingMayComeBeforeTheFuzzerStarts(t *testing.T) {
	r := load(t, "testdata/suspicious.json")
	r.Targets[0].Execs = 0
	assert.Contains(t, show(t, render.Text, r), ", before any fuzzing\n")
}

func TestALibrarysJobsAreToldApartByTheirUsers(t *testing.T) {
	var out strings.Builder
	jobs := []overview.Job{{Source: "zlib", Origin: "poll", Through: "tiff"}}
	require.NoError(t, render.Printer{Out: &out, Format: render.Text}.Jobs(jobs, ""))
	assert.Contains(t, out.String(), "through tiff, from poll\n")
}

func TestEveryFormatFollowsTheDecisions(t *testing.T) {
	record := review.Record{Report: load(t, "testdata/screened.json"), Answers: []review.Status{review.Waived, review.Open}}
	const waived, open = "reads /etc/shadow when", "can start a program"
	shown := map[render.Format]string{}
	for _, format := range []render.Format{render.Text, render.Markdown, render.SARIF, render.BTS} {
		var out strings.Builder
		require.NoError(t, render.Printer{Out: &out, Format: format}.Report(record))
		before, _, _ := strings.Cut(out.String(), waived)
		assert.Contains(t, before, open, format)
		shown[format] = out.String()
	}
	assert.NotContains(t, shown[render.BTS], "shadow")
	log, err := sarif.FromString(shown[render.SARIF])
	require.NoError(t, err)
	require.NoError(t, log.Validate())
	results := log.Runs[0].Results
	assert.Equal(t, []any{"error", 0, "note", 1}, []any{results[0].Level, len(results[0].Suppressions), results[1].Level, len(results[1].Suppressions)})
}

func TestEveryResultHasALocation(t *testing.T) {
	r := load(t, "testdata/suspicious.json")
	r.Findings = []report.Finding{
		{Kind: report.Behavior},
		{Kind: report.Behavior, Locations: []report.Location{{File: "a.c"}}},
		{Kind: report.Behavior, Forcing: &report.Forcing{Binary: "/usr/bin/a"}},
		{Kind: report.Build, Lineage: &report.Lineage{Act: report.ReachesOut}},
		{Kind: report.Hook, Action: &report.Action{}},
		{Kind: report.Capability, Gain: &report.Gain{Path: "/usr/bin/a"}},
	}
	log, err := sarif.FromString(show(t, render.SARIF, r))
	require.NoError(t, err)
	require.NoError(t, log.Validate())
	for _, result := range log.Runs[0].Results {
		require.Len(t, result.Locations, 1)
		assert.Regexp(t, `^\w`, *result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
	}
}
