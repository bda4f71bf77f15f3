package scout

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/build"
	"lilygate/internal/run/sandbox"
)

func treeOf(t *testing.T, files map[string]string) tree {
	t.Helper()
	root, system := t.TempDir(), fstest.MapFS{}
	for name, content := range files {
		system[name] = &fstest.MapFile{Data: []byte(content)}
	}
	require.NoError(t, os.CopyFS(root, system))
	return tree{root: root, files: slices.Sorted(maps.Keys(files))}
}

func numbered(count int, format string) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

func TestTheRestIsLeftOut(t *testing.T) {
	t.Run("harnesses, and their tokens", func(t *testing.T) {
		files := map[string]string{"fuzz/all.dict": strings.Join(numbered(601, `"key%d"`), "\n")}
		for _, name := range numbered(13, "fuzz/harness%d.c") {
			files[name] = "int LLVMFuzzerTestOneInput(const char *data, long size) {}"
		}
		found := treeOf(t, files).harnesses()
		require.Len(t, found, 12)
		assert.Len(t, found[0].Dictionary, 600)
	})
	t.Run("tokens", func(t *testing.T) {
		tokens, all := treeOf(t, map[string]string{"a.c": strings.Join(numbered(301, `strcmp(a, "key%d");`), "\n")}).tokens()
		assert.Len(t, tokens, 300)
		assert.Len(t, all, 301)
	})
	t.Run("samples", func(t *testing.T) {
		fits := strings.Repeat("a", 64<<10)
		files := treeOf(t, map[string]string{"tests/fits.txt": fits, "tests/large.txt": fits + "a"})
		samples := files.samples([]start{{Files: map[int][]byte{0: []byte(fits + "b")}}})
		assert.Len(t, slices.MaxFunc(samples, func(a, b []byte) int { return len(a) - len(b) }), len(fits))
	})
	t.Run("seeds", func(t *testing.T) {
		assert.Len(t, new(Scout).candidate("a", recipe.Target{}, make([][]byte, 201), 1).Seeds, 200)
	})
	t.Run("programs", func(t *testing.T) {
		assert.Len(t, findCommands(numbered(201, "/usr/bin/absent-program%d"), nil, nil), 200)
	})
	t.Run("functions", func(t *testing.T) {
		assert.Len(t, planCalls(slices.Repeat([]prototype{{name: "f", result: shape{base: void}}}, 401), nil), 400)
	})
}

func TestSlowHelpIsNotWaitedFor(t *testing.T) {
	program := filepath.Join(t.TempDir(), "program")
	require.NoError(t, os.WriteFile(program, []byte("#!/usr/bin/perl\nsleep 5; print 'late';\n"), 0o755))
	assert.Empty(t, help(program))
}

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// scouted builds the fixture, runs its tests and takes stock of it. The layers are the root that the tests left.
func scouted(b *testing.B, plants fixture.Plants) (*Scout, []sandbox.Layer) {
	b.Helper()
	w, base := fixture.Chroot(b)
	pkg, err := source.Import(fixture.Sprout(b, "1.0", plants), w.Blobs)
	require.NoError(b, err)
	builder := build.Builder{Workshop: w, Package: pkg, Base: base, Jobs: 1, KeepTree: true}
	tree, err := builder.Tree(b.Context())
	fixture.MustBuild(b, err)
	env, err := builder.Environment(b.Context())
	fixture.MustBuild(b, err)
	debs, err := builder.Genuine(b.Context(), env)
	fixture.MustBuild(b, err)
	on, err := builder.Install(b.Context(), env, debs, recipe.Recipe{})
	fixture.MustBuild(b, err)
	tested, err := builder.Tested(b.Context(), on)
	fixture.MustBuild(b, err)
	s, err := New(b.Context(), builder, on, tree, tested, Focus{})
	require.NoError(b, err)
	return s, slices.Concat(on.Layers, tested)
}

// BenchmarkLimitScout looks at a package with too many programs and libraries, and with tests that never end.
func BenchmarkLimitScout(b *testing.B) {
	s, root := scouted(b, fixture.Plants{
		"install": "\tfor i in $$(seq 16); do cp sprout $(root)/usr/bin/sprout$$i; done\n" +
			"\tfor i in $$(seq 6); do cp libsprout.so $(root)/usr/lib/libsprout$$i.so; done\n",
		"/Makefile":             "check:\n\tfor i in $$(seq 2001); do sprout $$i </dev/null; done; sleep 100; touch /build/late\n",
		"/debian/tests/control": "Test-Command: touch /build/begun; sleep 40; touch /build/late\n",
	})
	host := s.builder.Workshop.Sandbox
	for b.Loop() {
		assert.NoError(b, host.Run(b.Context(), sandbox.Spec{Root: root}, sandbox.Command{
			Args: []string{"/bin/sh", "-c", "test -e begun -a ! -e late -a -e recorded/02000 -a ! -e recorded/02001"}, Dir: "/build",
		}))
		suite, err := Suite(b.Context(), host, root)
		require.NoError(b, err)
		assert.Len(b, suite.Seeds, 300)

		assert.Len(b, s.survey.Libraries, 6)
		require.Len(b, s.survey.Commands, 17)
		found, err := s.commands(b.Context())
		require.NoError(b, err)
		programs := map[string]bool{}
		for _, c := range found {
			programs[c.Command[0]] = true
		}
		assert.Len(b, programs, 16)
	}
}

// BenchmarkLimitTrial tries a program that sleeps a tenth of a second for each byte of its input.
func BenchmarkLimitTrial(b *testing.B) {
	s, _ := scouted(b, fixture.Plants{"body": "\tusleep(size * 100000);\n"})
	quick, slow, words := []byte("   "), []byte("      "), []byte("a b")
	for b.Loop() {
		require.NoError(b, s.try(b.Context(), recipe.Target{Command: []string{"/usr/bin/sprout"}}, lookTime, func(t *trial) {
			useful, _ := t.sift(append(slices.Repeat([][]byte{quick}, 201), words))
			assert.Equal(b, [][]byte{quick}, useful, "the last input comes after the minute")
			assert.NotEmpty(b, t.add(words).Lines)
			assert.True(b, t.add(slow).Ending.TimedOut)
		}))
	}
}
