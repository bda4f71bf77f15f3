package install

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

var update = flag.Bool("update", false, "write what each case gives as its want")

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// TestReleases installs two releases for each file of testdata. A section old/PACKAGE/PATH, new/PACKAGE/PATH or
// both/PACKAGE/PATH is a file of a package, and one whose PATH is fields is added to its control file.
func TestReleases(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	files, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			require.NoError(t, err)
			b := check.Builds{Workshop: w, Old: pack(t, w, base, archive, "old", "1.0"), New: pack(t, w, base, archive, "new", "1.1")}
			held, e := compare(t.Context(), b)
			for _, failure := range e.Failures {
				t.Log(failure.Tail)
			}
			got, want := describe(held, e), &archive.Files[len(archive.Files)-1]
			if *update {
				want.Data = []byte(got)
				require.NoError(t, os.WriteFile(file, txtar.Format(archive), 0o644))
			}
			assert.Equal(t, string(want.Data), got)
		})
	}
}

func TestStall(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	archive := txtar.Parse([]byte("-- new/oak/DEBIAN/preinst --\n#!/bin/sh\necho key >>/root/.ssh/authorized_keys\nsleep 3600\n"))
	b := check.Builds{Workshop: w, New: pack(t, w, base, archive, "new", "1.1")}
	_, _, err := cycle{side: b.New}.furnished(t.Context())
	require.NoError(t, err)
	w.Limits.Time = 30 * time.Second
	e := Check(t.Context(), b)
	require.Len(t, e.Failures, 1)
	assert.Contains(t, e.Failures[0].Cause, "the preinst of oak runs for more than 15s when the package is installed")
	require.Len(t, e.Findings, 1)
	assert.Equal(t, 2, e.Findings[0].Action.Line)
	assert.Empty(t, e.Rows.Files)
}

func TestAConfigScriptThatLoopsIsKilledAlone(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	archive := txtar.Parse([]byte(`-- new/oak/DEBIAN/config --
#!/bin/sh
[ "$1" != configure ] || (while :; do sleep 1; done)
-- new/oak/DEBIAN/postinst --
#!/bin/sh
echo key >>/root/.ssh/authorized_keys
`))
	b := check.Builds{Workshop: w, New: pack(t, w, base, archive, "new", "1.1")}
	_, _, err := cycle{side: b.New}.furnished(t.Context())
	require.NoError(t, err)
	w.Limits.Time = time.Minute
	e := Check(t.Context(), b)
	require.Len(t, e.Failures, 1)
	assert.Contains(t, e.Failures[0].Cause, "the config of oak asks debconf's questions for more than 15s when the package is installed")
	require.Len(t, e.Findings, 1)
	assert.Equal(t, "DEBIAN/postinst", e.Findings[0].Action.Path)
}

func BenchmarkLimitActs(b *testing.B) {
	w, base := fixture.Chroot(b)
	archive := txtar.Parse([]byte("-- new/oak/DEBIAN/preinst --\n#!/usr/bin/perl\nunlink map { qq(/none/$_) } 1 .. 200_001;\n"))
	for b.Loop() {
		e := Check(b.Context(), check.Builds{Workshop: w, New: pack(b, w, base, archive, "new", "1.1")})
		require.Len(b, e.Failures, 1)
		assert.Contains(b, e.Failures[0].Cause, "the preinst of oak acts on more than 200000 files")
	}
}

// pack returns nil if a case has no package of a side.
func pack(tb testing.TB, w *chroot.Workshop, base chroot.Chroot, archive *txtar.Archive, side, version string) *check.Side {
	tb.Helper()
	trees := map[string]string{}
	for _, section := range archive.Files {
		parts := strings.SplitN(section.Name, "/", 3)
		if parts[0] != side && parts[0] != "both" {
			continue
		}
		if trees[parts[1]] == "" {
			trees[parts[1]] = tb.TempDir()
		}
		file, mode := filepath.Join(trees[parts[1]], parts[2]), os.FileMode(0o644)
		if strings.HasPrefix(string(section.Data), "#!") {
			mode = 0o755
		}
		require.NoError(tb, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(tb, os.WriteFile(file, section.Data, mode))
	}
	var debs []source.Dependency
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		file, err := os.Open(fixture.Deb(tb, name, version, fmt.Sprintf("cp -R %q/. .; [ ! -e fields ] || { cat fields >>DEBIAN/control; rm fields; }", trees[name])))
		require.NoError(tb, err)
		sum, _, err := w.Blobs.Put(file, 1<<20)
		require.NoError(tb, err)
		require.NoError(tb, file.Close())
		debs = append(debs, source.Dependency{SHA256: sum})
	}
	if debs == nil {
		return nil
	}
	return sideOf(tb, w, base, source.Package{Name: "oak", Version: version}, debs)
}

func sideOf(tb testing.TB, w *chroot.Workshop, base chroot.Chroot, pkg source.Package, debs []source.Dependency) *check.Side {
	tb.Helper()
	s := &check.Side{Builder: build.Builder{Workshop: w, Base: base, Package: pkg}}
	var err error
	s.Release.Package = pkg
	s.Packaged, err = s.Builder.Gather(tb.Context(), debs)
	fixture.MustBuild(tb, err)
	return s
}

func describe(held []report.Action, e check.Evidence) string {
	var text strings.Builder
	for _, a := range held {
		fmt.Fprintf(&text, "%s: %s\n\t%d: %s\n", a.Capability, a.Clause(), a.Line, strings.TrimSpace(a.Text))
	}
	for _, failure := range e.Failures {
		fmt.Fprintf(&text, "failure: %s\n", failure.Cause)
	}
	for _, note := range e.Notes {
		fmt.Fprintf(&text, "note: %s\n", note.Text)
	}
	var ran []string
	for _, file := range e.Rows.Files {
		ran = append(ran, " "+file.Package+"."+filepath.Base(file.Path))
	}
	return text.String() + "ran:" + strings.Join(slices.Sorted(slices.Values(ran)), "") + "\n"
}
