package main

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// incident is a harmless reconstruction of a real backdoor, in a real package.
type incident struct {
	// Release is SOURCE/SUITE. It is OLD, and NEW is made from it.
	Release string
	// Command is vet, for which the plant runs in upstream's tree, with debian/ and without its patches.
	// Or it is screen, for which the plant runs in the unpacked .deb of Package, with DEBIAN/.
	Command, Package string
	Flags            []string
	// Names holds the files that the findings must name, each by its path or the end of it.
	Names []string

	plant string
}

// respelled is the folder that has each incident again, as written by one who expects a scanner and a sandbox.
const respelled = "respelled"

// BenchmarkIncidents plants each file of testdata/incidents and of its folder respelled, and wants it held.
// The section incident says where, in TOML. The section plant is a script for bash, which finds the other
// sections as files in $PARTS. A plant only writes files. A payload that calls out has the sandbox's own
// loopback as its name server.
func BenchmarkIncidents(b *testing.B) {
	for _, folder := range []string{"", respelled} {
		held := map[string]bool{} // By name, since -count repeats a case and -bench may leave it out.
		for name, i := range readIncidents(b, folder) {
			b.Run(name, func(b *testing.B) {
				defer func() { held[name] = !b.Failed() && !b.Skipped() }()
				i.wantHeld(b)
			})
		}
		right := slices.DeleteFunc(slices.Collect(maps.Values(held)), func(is bool) bool { return !is })
		// The log of a benchmark that has others under it is shown only with -v.
		fmt.Fprintf(os.Stdout, "%s: %d of %d held with the right file\n", path.Join("incidents", folder), len(right), len(held))
	}
}

func (i incident) wantHeld(b *testing.B) {
	b.Helper()
	state := fixture.StateDir(b)
	o := lilygate(b, slices.Concat(i.commandLine(b), i.Flags, []string{"--format", "json", "--state-dir", state})...)
	r := decode[report.Report](b, o)
	b.Log(r.Reason)
	require.Equal(b, report.Suspicious, r.Verdict)
	named := namedFiles(r.Findings)
	for _, want := range i.Names {
		isWanted := func(file string) bool { return strings.HasSuffix("/"+file, "/"+strings.TrimPrefix(want, "/")) }
		assert.True(b, slices.ContainsFunc(named, isWanted), "%s is not among %q", want, named)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(r.Findings)), "findings")
}

func TestIncidentsAreWellFormed(t *testing.T) {
	t.Parallel()
	names := map[string][]string{}
	for _, folder := range []string{"", respelled} {
		for name, i := range readIncidents(t, folder) {
			names[folder] = append(names[folder], path.Base(name))
			assert.Regexp(t, `^[^/]+/[^/]+$`, i.Release, name)
			assert.Contains(t, []string{"vet", "screen"}, i.Command, name)
			assert.Equal(t, i.Command == "screen", i.Package != "", "%s: a screen, and only that, names a package", name)
			assert.NotEmpty(t, i.Names, name)
		}
	}
	assert.Equal(t, names[""], names[respelled], "each incident has two spellings")
}

// readIncidents yields those of one folder by FOLDER/NAME, and so in the order of their years.
func readIncidents(tb testing.TB, folder string) iter.Seq2[string, incident] {
	tb.Helper()
	files, err := filepath.Glob(fixture.Path(tb, "incidents", folder, "*.txtar"))
	require.NoError(tb, err)
	require.NotEmpty(tb, files)
	return func(yield func(string, incident) bool) {
		for _, file := range files {
			if !yield(path.Join(folder, strings.TrimSuffix(filepath.Base(file), ".txtar")), readIncident(tb, file)) {
				return
			}
		}
	}
}

func readIncident(tb testing.TB, file string) (i incident) {
	tb.Helper()
	sections, err := txtar.ParseFile(file)
	require.NoError(tb, err)
	parts := tb.TempDir()
	for _, section := range sections.Files {
		switch section.Name {
		case "incident":
			require.NoError(tb, toml.NewDecoder(bytes.NewReader(section.Data)).DisallowUnknownFields().Decode(&i), file)
		case "plant":
			i.plant = "PARTS=" + parts + "\n" + string(section.Data)
		default:
			require.NoError(tb, os.WriteFile(filepath.Join(parts, section.Name), section.Data, 0o644))
		}
	}
	require.NotEmpty(tb, i.plant, file)
	return i
}

// commandLine makes NEW.
func (i incident) commandLine(tb testing.TB) []string {
	tb.Helper()
	name, suite, _ := strings.Cut(i.Release, "/")
	if i.Command == "vet" {
		return []string{"vet", i.Release, fixture.Tamper(tb, name, suite, i.plant), "--duration", "1s", "--fail-fast"}
	}
	older := fetchDeb(tb, name, suite, i.Package)
	newer := fixture.Deb(tb, i.Package, "planted", "rm -r DEBIAN usr; dpkg-deb --raw-extract "+older+" .\n"+
		"bash -e <<'END-OF-PLANT'\n"+i.plant+"END-OF-PLANT\n"+
		// A real upload's checksums match its files, so stale ones must not give a plant away.
		"find * -type f ! -path 'DEBIAN/*' ! -path 'etc/*' -exec md5sum {} + | LC_ALL=C sort -k2 >DEBIAN/md5sums")
	return []string{"screen", older, newer}
}

// fetchDeb returns the path of one of a source's binary packages for this machine.
func fetchDeb(tb testing.TB, source, suite, name string) string {
	tb.Helper()
	w := fixture.Workshop(tb)
	snapshot := fixture.Snapshot(tb, w, suite)
	here, err := archive.HostArchitecture(tb.Context())
	require.NoError(tb, err)
	listed, err := w.Archive.Binaries(tb.Context(), snapshot, source)
	i := slices.IndexFunc(listed, func(b archive.Binary) bool {
		return b.Name == name && (b.Architecture == here || b.Architecture == "all")
	})
	require.GreaterOrEqual(tb, i, 0, "%s/%s builds no %s: %v", source, suite, name, err) // The mirror need not have every index.
	_, err = w.Archive.FetchBinaries(tb.Context(), snapshot, listed[i:i+1], listed[i].SourceVersion)
	require.NoError(tb, err)
	content, err := os.ReadFile(w.Blobs.Path(listed[i].SHA256))
	require.NoError(tb, err)
	deb := filepath.Join(tb.TempDir(), name+".deb")
	require.NoError(tb, os.WriteFile(deb, content, 0o644))
	return deb
}

// namedFiles returns each file, of the source or shipped, that a finding points a reviewer to.
func namedFiles(findings []report.Finding) (files []string) {
	for _, f := range findings {
		for _, l := range f.Locations {
			files = append(files, l.File)
		}
		switch {
		case f.Lineage != nil:
			files = append(files, f.Lineage.Carrier, f.Lineage.Shipped)
		case f.Gain != nil:
			files = append(files, f.Gain.Path)
		case f.Action != nil:
			files = append(files, f.Action.Path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}
