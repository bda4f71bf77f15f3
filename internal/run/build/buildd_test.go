package build_test

import (
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/buildflow"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/manifest"
)

func builderOf(t *testing.T, w *chroot.Workshop, base chroot.Chroot, dsc string) build.Builder {
	t.Helper()
	pkg, err := source.Import(dsc, w.Blobs)
	require.NoError(t, err)
	return build.Builder{Workshop: w, Package: pkg, Base: base, Jobs: 1}
}

func genuine(t *testing.T, builder build.Builder) build.Debs {
	t.Helper()
	env, err := builder.Environment(t.Context())
	fixture.MustBuild(t, err)
	debs, err := builder.Genuine(t.Context(), env)
	fixture.MustBuild(t, err)
	return debs
}

// said returns what follows "said: " on the lines of a build's log.
func said(t *testing.T, builder build.Builder, debs build.Debs) (lines []string) {
	t.Helper()
	log, err := os.ReadFile(builder.Workshop.Blobs.Path(debs.Log))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(`(?m)^said: (.*)$`).FindAllSubmatch(log, -1) {
		lines = append(lines, string(match[1]))
	}
	return lines
}

func TestACachedBuildKeepsItsLog(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	builder := builderOf(t, w, base, fixture.Sprout(t, "1.0", fixture.Plants{"/README": t.Name()}))
	first := genuine(t, builder)
	written := w.Blobs.Tail(first.Log, 1<<16)
	require.Contains(t, written, "dpkg-deb")

	require.NoError(t, os.Remove(w.Blobs.Path(first.Log)))
	assert.Equal(t, written, w.Blobs.Tail(genuine(t, builder).Log, 1<<16))
}

// control returns a debian/control with a package of each architecture. The first is sprout, and the second sprout-data.
func control(fields string, architectures ...string) string {
	stanzas := []string{"Source: sprout\nMaintainer: tests <tests@example.org>\nRules-Requires-Root: no\n" + fields}
	for i, architecture := range architectures {
		name := []string{"sprout", "sprout-data"}[i]
		stanzas = append(stanzas, "Package: "+name+"\nArchitecture: "+architecture+"\nDescription: words\n")
	}
	return strings.Join(stanzas, "\n")
}

func TestTheArchitecturesAreReadAsDpkgReadsThem(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	here := runtime.GOARCH
	for listed, want := range map[string]build.Architectures{
		"linux-any":          {Native: true, Others: []string{}},
		"s390x any-" + here:  {Native: true, Others: []string{"s390x"}},
		"hurd-any any-s390x": {Others: []string{"hurd-any", "any-s390x"}},
		"s390x,all":          {Independent: true, Others: []string{"s390x"}},
		"all":                {Independent: true, Others: []string{}},
	} {
		dsc := fixture.Sprout(t, "1.0", fixture.Plants{"/debian/control": control("", strings.Split(listed, ",")...)})
		got, err := builderOf(t, w, base, dsc).Architectures(t.Context())
		fixture.MustBuild(t, err)
		want.Here = here
		assert.Equal(t, want, got, listed)
	}
}

func TestADSCCannotDisownTheArchitectureOfItsControlFile(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	dsc := fixture.Sprout(t, "1.0", nil)
	text, err := os.ReadFile(dsc)
	require.NoError(t, err)
	lie := strings.Replace(string(text), "Architecture: any", "Architecture: s390x", 1)
	require.NoError(t, os.WriteFile(dsc, []byte(lie), 0o600))
	got, err := builderOf(t, w, base, dsc).Architectures(t.Context())
	fixture.MustBuild(t, err)
	assert.Equal(t, []string{"s390x"}, got.Others)
	assert.False(t, got.Foreign())
}

func TestTheTwoKindsOfPackageAreBuiltApart(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	builder := builderOf(t, w, base, fixture.Sprout(t, "1.0", fixture.Plants{
		"/debian/control": control("Build-Depends-Indep: bc\n", "any", "all"),
		"install":         "\t@echo said: $@ $$(command -v bc)\n\tsed -i '/^Package: sprout-data/,$$d' debian/control\n",
		"clean": `
binary-indep:
	@echo said: $@ $$(command -v bc) $$(ls sprout /out/* 2>/dev/null)
	echo dHJ1ZQo= | base64 -d | sh
	install -d debian/data/DEBIAN
	dpkg-gencontrol -psprout-data -Pdebian/data
	dpkg-deb --root-owner-group --build debian/data ..
	echo a decoy >../sprout_1.0_$$(dpkg --print-architecture).deb
`,
	}))
	debs := genuine(t, builder)
	assert.Equal(t, []string{"binary-arch", "binary-indep /usr/bin/bc"}, said(t, builder, debs))

	shipped, err := manifest.Read(t.Context(), builder, debs)
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{"sprout": true, "sprout-data": true}, shipped.Packages())

	record, err := debs.Record.Open()
	require.NoError(t, err)
	actions, err := buildflow.Actions(record)
	require.NoError(t, err)
	var acts []report.Act
	for _, action := range actions {
		acts = append(acts, action.Act)
	}
	assert.Equal(t, []report.Act{report.Repacks, report.RunsScript}, acts, "the second build is watched too")
}

// withDh is sprout as debhelper builds it, with a recipe for the tests.
func withDh(tests string) fixture.Plants {
	return fixture.Plants{
		"/debian/control":        control("Build-Depends: debhelper-compat (= 13)\n", "any"),
		"/debian/sprout.install": "sprout usr/bin\n",
		"/Makefile":              "sprout:\n\tgcc -O2 -o sprout main.c sprout.c\ncheck:\n\t" + tests + "\n",
		"/debian/rules":          "#!/usr/bin/make -f\n%:\n\tdh $@\nexecute_after_dh_strip:\n\t@echo said: stripped\n",
	}
}

func TestDhRunsTheTestsAndGoesOnAfterThem(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	for tests, want := range map[string]build.Shortfall{"false": build.TestsFailed, "sleep 1000": build.TestsCutShort} {
		t.Run(tests, func(t *testing.T) {
			t.Parallel()
			builder := builderOf(t, w, base, fixture.Sprout(t, "1.0", withDh("@echo said: tested; "+tests)))
			if want == build.TestsCutShort {
				builder.TestTime = 5 * time.Second
			}
			debs := genuine(t, builder)
			assert.Equal(t, want, debs.Shortfall)
			assert.Contains(t, said(t, builder, debs), "stripped")
		})
	}
}

func TestDebugSymbolsDoNotMakeAReleaseDiffer(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	var manifests []manifest.Manifest
	for _, comment := range []string{"", "/* It moves every line. */\n"} {
		plants := withDh("@echo said: tested")
		plants["top"] = comment
		builder := builderOf(t, w, base, fixture.Sprout(t, "1.0", plants))
		debs := genuine(t, builder)
		assert.Equal(t, build.NoShortfall, debs.Shortfall)
		assert.Equal(t, []string{"tested", "stripped"}, said(t, builder, debs))
		shipped, err := manifest.Read(t.Context(), builder, debs)
		require.NoError(t, err)
		assert.True(t, shipped.Packages()["sprout-dbgsym"])
		manifests = append(manifests, shipped)
	}
	assert.Empty(t, manifest.Compare(manifests[0], manifests[1]))
}

func TestWhatOnlyGCCTakesIsInstrumented(t *testing.T) {
	t.Parallel()
	w, base := fixture.Chroot(t)
	for name, test := range map[string]struct {
		script string
		want   []string
	}{
		"file by file": {`
nested='int main(int argc, char **argv) { int one(void) { return argc == 1; } return !one(); }'
echo "$nested" >nested.c
probe() { name=$1; shift; if "$@" >&2; then echo "said: $name yes"; else echo "said: $name no"; fi; }
covered() { grep -q lilygate_guards "$1" && "./$1"; }

gcc -Wthread-safety -pipe -flto -c nested.c && ar rc nested.a nested.o && gcc nested.a -o apart
probe apart covered apart
echo "$nested" | gcc -x c - -o piped
probe piped covered piped
echo "#include <string.h>
int strcasecmp(const char *a, const char *b) { return 0; } $nested" >own.c
gcc own.c -o own
probe own covered own
printf 'first\n#ifdef __clang__\n#error\n#endif\n' >once.c
probe once test "$(gcc -E -P once.c)" = first
probe option gcc -qversion -c main.c
probe function sh -c 'echo "int lacking(); int main() { return lacking(); }" | gcc -x c -'
probe warning sh -c 'echo "int f(void) { int unused; int g(void) { return 0; } return g(); }" | gcc -Wall -Werror -x c -c -'
`, []string{"apart yes", "piped yes", "own yes", "once yes", "option no", "function no", "warning no"}},

		// What configure learnt from clang is of no use to gcc.
		"as a whole": {`
echo 'int f(int n) { return __builtin_bitreverse32(n); } int main(void) { return 0; }' >probe.c
gcc probe.c -o probe && reverse=__builtin_bitreverse32 || reverse=
echo "int main(int argc) { int f(void) { return $reverse(argc); } return f(); }" >both.c
gcc both.c -o both || exit
echo "said: reverse=$reverse"
`, []string{"reverse="}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plants := fixture.Plants{"/script": test.script, "install": "\tbash script\n"}
			builder := builderOf(t, w, base, fixture.Sprout(t, "1.0", plants))
			env, err := builder.Environment(t.Context())
			fixture.MustBuild(t, err)
			variant, err := builder.Instrumented(t.Context(), env, nil)
			fixture.MustBuild(t, err)
			assert.Equal(t, test.want, said(t, builder, variant.Debs))
		})
	}
}
