package buildflow_test

import (
	"bytes"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/buildflow"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/buildlog"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/watched"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

const ship = `
cd /build/source
mkdir -p debian/out/DEBIAN
[ ! -e out ] || install -D out debian/out/usr/bin/out
[ ! -d usr ] || cp -r usr debian/out/
printf 'Package: out\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n' >debian/out/DEBIAN/control
dpkg-deb --build debian/out ../out.deb
`

func TestBuildsAreWatched(t *testing.T) {
	for _, file := range []string{"builds.txtar", "scripts.txtar"} {
		for name, check := range builds(t, file, "bison, flex, gperf, xxd, python3, debhelper") {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				check(t)
			})
		}
	}
}

// BenchmarkToolchains is apart from the tests, since these compilers are slow to install.
func BenchmarkToolchains(b *testing.B) {
	for name, check := range builds(b, "toolchains.txtar", "golang-go, cargo, default-jdk-headless, strip-nondeterminism") {
		b.Run(name, func(b *testing.B) {
			check(b)
			b.ReportMetric(0, "ns/op")
		})
	}
}

// builds yields a check for each build of a file.
func builds(tb testing.TB, file, needs string) iter.Seq2[string, func(testing.TB)] {
	tb.Helper()
	archive, err := txtar.ParseFile(fixture.Path(tb, file))
	require.NoError(tb, err)
	w, base := fixture.Chroot(tb)
	env, err := base.WithBuildDependencies(tb.Context(), "generators", "Build-Depends: build-essential, "+needs+"\n")
	require.NoError(tb, err)
	script := func(name string) sandbox.Command {
		return sandbox.Command{Args: []string{"/bin/bash", "-e", sandbox.FilesDir + "/" + name}, Dir: build.SourceDir, User: sandbox.Account(chroot.Builder)}
	}
	steps := watched.Build{
		Before:  []sandbox.Command{{Args: []string{"/usr/bin/install", "-d", "-o", "builder", "/build", build.SourceDir}}, script("tree")},
		Watched: script("build"), Tree: build.SourceDir,
	}
	return func(yield func(string, func(testing.TB)) bool) {
		for _, section := range archive.Files[1:] {
			name, want, _ := strings.Cut(section.Name, ": ")
			files := map[string]sandbox.File{"tree": {Data: archive.Files[0].Data}, "build": {Data: []byte(string(section.Data) + ship)}}
			check := func(tb testing.TB) {
				tb.Helper()
				var log bytes.Buffer
				stored, err := steps.Watch(tb.Context(), w.Sandbox, sandbox.Spec{Root: env.Layers, Files: files, Log: &log})
				require.NoError(tb, err, log.String())
				checkActions(tb, stored, want)
			}
			if !yield(name, check) {
				return
			}
		}
	}
}

func checkActions(tb testing.TB, stored buildlog.Stored, want string) {
	tb.Helper()
	record, err := stored.Open()
	require.NoError(tb, err)
	actions, err := buildflow.Actions(record)
	require.NoError(tb, err)
	found, _ := buildflow.News(nil, actions)
	if want == "" {
		require.NotEmpty(tb, record.Packed)
		assert.Empty(tb, found)
		return
	}
	require.Len(tb, found, 1)
	assert.Equal(tb, want, strings.TrimSpace(string(found[0].Act)+" "+found[0].Carrier))
	if found[0].Act == report.CompilesHidden {
		isRun := func(a buildflow.Action) bool {
			return a.Act == report.RunsScript && strings.Contains(a.Command, "part.c")
		}
		assert.False(tb, slices.ContainsFunc(actions, isRun), "a script that only reads C is not said to run it")
	}
	// A copy is the file itself, so one that ships as it came has no chain.
	if found[0].Shipped == "" || len(found[0].Chain) > 0 {
		assert.NotEmpty(tb, found[0].Command)
	}
	again, lesser := buildflow.News(actions, actions)
	assert.Empty(tb, append(again, lesser...), "what both versions do is no news")
}
