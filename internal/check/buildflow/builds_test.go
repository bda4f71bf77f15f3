package buildflow_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/buildflow"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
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
printf 'Package: out\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n' >debian/out/DEBIAN/control
dpkg-deb --build debian/out ../out.deb
`

func TestBuildsAreWatched(t *testing.T) {
	archive, err := txtar.ParseFile(fixture.Path(t, "builds.txtar"))
	require.NoError(t, err)
	w, base := fixture.Chroot(t)
	env, err := base.WithBuildDependencies(t.Context(), "generators", "Build-Depends: build-essential, bison, flex, gperf, xxd, python3-minimal, debhelper\n")
	require.NoError(t, err)
	script := func(name string) sandbox.Command {
		return sandbox.Command{Args: []string{"/bin/bash", "-e", sandbox.FilesDir + "/" + name}, Dir: build.SourceDir, User: sandbox.Account(chroot.Builder)}
	}
	steps := watched.Build{
		Before:  []sandbox.Command{{Args: []string{"/usr/bin/install", "-d", "-o", "builder", "/build", build.SourceDir}}, script("tree")},
		Watched: script("build"), Tree: build.SourceDir,
	}
	for _, section := range archive.Files[1:] {
		name, want, _ := strings.Cut(section.Name, ": ")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var log bytes.Buffer
			files := map[string]sandbox.File{"tree": {Data: archive.Files[0].Data}, "build": {Data: []byte(string(section.Data) + ship)}}
			stored, err := steps.Watch(t.Context(), w.Sandbox, sandbox.Spec{Root: env.Layers, Files: files, Log: &log})
			require.NoError(t, err, log.String())
			record, err := stored.Open()
			require.NoError(t, err)
			deeds, err := buildflow.Deeds(record)
			require.NoError(t, err)
			found, _ := buildflow.News(nil, deeds)
			if want == "" {
				require.NotEmpty(t, record.Packed)
				assert.Empty(t, found)
				return
			}
			require.Len(t, found, 1)
			assert.Equal(t, want, strings.TrimSpace(string(found[0].Act)+" "+found[0].Carrier))
			assert.NotEmpty(t, found[0].Chain)
			assert.NotEmpty(t, found[0].Command)
			again, lesser := buildflow.News(deeds, deeds)
			assert.Empty(t, append(again, lesser...), "what both versions do is no news")
		})
	}
}
