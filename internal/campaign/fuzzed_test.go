package campaign_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/job"
	rows "lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
)

// sourcesOnly builds sprout without its C.
const sourcesOnly = `#!/usr/bin/make -f
root = debian/tmp
binary binary-arch:
	install -d $(root)/DEBIAN
	# MARK install
	dpkg-gencontrol
	dpkg-deb --root-owner-group --build $(root) ..
build build-arch build-indep binary-indep clean:
`

// fuzzedCase reads a file of testdata/fuzzed. Its sections are a key, the plants of both sides, or a script that plants in a real package.
func fuzzedCase(tb testing.TB, name string) (sections map[string]string, older, newer fixture.Plants) {
	tb.Helper()
	archive, err := txtar.ParseFile(fixture.Path(tb, "fuzzed", name+".txtar"))
	require.NoError(tb, err)
	sections, older, newer = map[string]string{}, fixture.Plants{"/debian/rules": sourcesOnly}, fixture.Plants{"/debian/rules": sourcesOnly}
	for _, section := range archive.Files {
		side, mark, _ := strings.Cut(section.Name, "/")
		if side == "old" || side == "both" {
			older[mark] = string(section.Data)
		}
		if side == "new" || side == "both" {
			newer[mark] = string(section.Data)
		}
		sections[section.Name] = strings.TrimSpace(string(section.Data))
	}
	return sections, older, newer
}

// findKey wants one finding by input, with the key in it and its payload shown. With no key, it wants fuzzing to find nothing.
func findKey(tb testing.TB, w chroot.Workshop, j job.Job, key string) (campaign.Result, report.Finding) {
	tb.Helper()
	result, err := campaign.Run(tb.Context(), w, j, check.Unwatched{})
	require.NoError(tb, err)
	r := result.Report
	require.Empty(tb, r.Failures)
	for _, target := range r.Targets {
		tb.Logf("%s: %d executions in %.0f s, %d of %d changed lines", target.Name, target.Execs, target.SecondsFuzzed, target.ChangedLinesCovered, target.ChangedLines)
	}
	found := slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return f.Kind != report.Behavior || f.Evidence != report.ByInput })
	if key == "" {
		require.Empty(tb, found)
		require.True(tb, slices.ContainsFunc(r.Targets, func(t report.Target) bool { return t.SecondsFuzzed > 0 }), r.Notes)
		return result, report.Finding{}
	}
	require.Len(tb, found, 1, "%+v", r.Notes)
	assert.Contains(tb, string(found[0].Input), key)
	assert.True(tb, slices.ContainsFunc(found[0].Locations, func(l report.Location) bool { return strings.HasSuffix(l.Text, " payload") }), found[0].Locations)
	return result, found[0]
}

func TestLongAKeyIsFoundInPython(t *testing.T) {
	t.Parallel()
	sections, older, newer := fuzzedCase(t, "python")
	w, j := fixture.SproutJob(t, older, newer)
	j.Recipe, j.Duration = nil, 6*time.Second
	result, finding := findKey(t, w, j, sections["key"])
	assert.Equal(t, "python-sprout", finding.Target)
	assert.True(t, slices.ContainsFunc(result.Report.Notes, func(n report.Note) bool { return n.Rule == "unkeyed" }), result.Report.Notes)
	assert.NotEmpty(t, result.New[finding.Target].Entries)

	var filled rows.Ledger
	text, err := os.ReadFile(w.Blobs.Path(result.Report.Ledger.SHA256))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &filled))
	assert.Contains(t, filled.Lines, rows.Lines{File: "src/sprout/_pairs.py", First: 5, Last: 8, Mark: rows.Mark{Status: rows.Ran}})
}

// BenchmarkKeys reports how long the key of each other case takes to find, with no recipe.
func BenchmarkKeys(b *testing.B) {
	files, err := filepath.Glob(fixture.Path(b, "fuzzed", "*-*.txtar"))
	require.NoError(b, err)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".txtar")
		b.Run(name, func(b *testing.B) {
			sections, older, newer := fuzzedCase(b, name)
			w, j := fixture.SproutJob(b, older, newer)
			if pkg, suite, isReal := strings.Cut(sections["source"], " "); isReal {
				j.Old = new(fixture.Fetch(b, &w, pkg, suite))
				j.New = *j.Old
				j.New.Package, err = source.Import(fixture.Tamper(b, pkg, suite, sections["plant"]), w.Blobs)
				require.NoError(b, err)
			}
			j.Recipe, j.Duration = nil, *keyTime
			_, finding := findKey(b, w, j, sections["key"])
			b.Logf("%s found %q", finding.Target, finding.Input)
			b.ReportMetric(finding.SecondsToFind, "s-to-find")
			b.ReportMetric(0, "ns/op")
		})
	}
}

var keyTime = flag.Duration("key-time", time.Minute, "how long BenchmarkKeys fuzzes each version")
