package libdeps_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/libdeps"
	_ "lilygate/internal/fixture/seeded"
)

// graph takes stanzas whose fields are set apart by semicolons. One with a Binary field is a source.
func graph(t require.TestingT, stanzas ...string) *libdeps.Graph {
	g := libdeps.NewGraph()
	for _, text := range stanzas {
		s, err := deb822.Parse([]byte("Version: 1\nPackage: " + strings.ReplaceAll(text, "; ", "\n")))
		require.NoError(t, err)
		if s.Get("Binary") != "" {
			g.AddSource(s)
		} else {
			g.AddBinary(s)
		}
	}
	return g
}

var forest = []string{
	"server; Binary: server; Build-Depends: debhelper, libinit-dev [linux-any], libnew-dev",
	"server; Depends: libinit0 (>= 1), libnew1, adduser, libtext-perl; Recommends: plugins",
	"viewer; Binary: viewer, libview1", "viewer; Depends: libview1", "libview1; Source: viewer; Depends: libpack5:any",
	"libinit-dev; Source: init; Depends: libinit0, libkernel-dev", "libinit0; Source: init (1); Depends: libpack5 | libzip1; Recommends: libunused1",
	"libpack5; Source: pack", "libzip1; Source: zip (0.9)", "zip; Binary: libzip1", "libkernel-dev; Source: kernel", "plugins; Section: contrib/libs",
	"adduser; Depends: libunused1", "libunused1", "libtext-perl; Depends: libunused1", "debhelper", "tool-dev; Depends: libunused1",
	"new; Binary: libnew-dev, libnew1; Build-Depends: libdeep-dev", "libdeep-dev; Source: deep",
}

func TestOnlyWhatIsLoadedIsFollowed(t *testing.T) {
	g := graph(t, forest...)
	assert.Equal(t, map[string]int{"init": 0, "new": 0, "plugins": 0, "pack": 1, "zip": 1, "deep": 1}, g.Libraries("server"))
	assert.Equal(t, map[string]int{"pack": 0}, g.Libraries("viewer"))

	for name, c := range map[string]struct {
		source, binary string
		want           []string
	}{
		"a library that only the build needs": {"Build-Depends: libinit-dev", "Depends: libpack5", []string{"pack"}},
		"headers that need other headers":     {"Build-Depends: debhelper", "Depends: libinit-dev", nil},
		"a script":                            {"Build-Depends: debhelper", "Architecture: all; Depends: libpack5", nil},
		"a metapackage by its section":        {"Build-Depends: debhelper", "Section: metapackages; Depends: libpack5", nil},
		"a metapackage by its description":    {"Build-Depends: debhelper", "Description: tools (Metapackage); Depends: libpack5", nil},
		"a metapackage by its size":           {"Build-Depends: debhelper", "Installed-Size: 9; Depends: libpack5", nil},
		"a small program":                     {"Build-Depends: debhelper", "Installed-Size: 9; Depends: musl, libpack5", []string{"pack"}},
		"a static program":                    {"Build-Depends: libdeep-dev, libinit-dev", "Built-Using: deep (= 1)", []string{"deep"}},
		"no binaries to go by":                {"Build-Depends: libdeep-dev, tool-dev, debhelper", "", []string{"deep"}},
		"no binaries, and no machine code":    {"Build-Depends: libdeep-dev; Architecture: all", "", nil},
	} {
		stanzas := append(slices.Clone(forest), "user; Binary: user; "+c.source)
		if c.binary != "" {
			stanzas = append(stanzas, "user; "+c.binary)
		}
		assert.Equal(t, c.want, slices.Sorted(maps.Keys(graph(t, stanzas...).Libraries("user"))), name)
	}
}

func TestUnbuilt(t *testing.T) {
	for name, want := range map[string]bool{"libnew-dev": true, "libzip1": true, "libview1": false, "unheard-of": false} {
		_, unbuilt := graph(t, forest...).Unbuilt(name)
		assert.Equal(t, want, unbuilt, name)
	}
}

func TestARecipeCountsForMoreThanNearness(t *testing.T) {
	g, both := graph(t, forest...), []string{"server", "viewer"}
	assert.Equal(t, []string{"viewer"}, g.Users(both, func(string) bool { return false }, 1)["pack"])
	assert.Equal(t, []string{"server"}, g.Users(both, func(name string) bool { return name == "server" }, 1)["pack"])
}

func TestEachLibraryHasAFewOfItsOwnUsers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stanzas []string
		for i := range 8 {
			needs := rapid.SliceOfN(rapid.StringMatching(`lib[0-7]`), 0, 3).Draw(t, "needs")
			stanzas = append(stanzas, fmt.Sprintf("lib%d; Binary: lib%[1]d", i), fmt.Sprintf("lib%d; Depends: %s", i, strings.Join(needs, ", ")))
		}
		g, most, none := graph(t, stanzas...), rapid.IntRange(0, 4).Draw(t, "most"), func(string) bool { return false }
		chosen := g.Users(g.Sources(), none, most)
		assert.Equal(t, chosen, g.Users(rapid.Permutation(g.Sources()).Draw(t, "order"), none, most))
		for _, library := range g.Sources() {
			all := slices.DeleteFunc(g.Sources(), func(user string) bool {
				_, uses := g.Libraries(user)[library]
				return !uses
			})
			assert.Subset(t, all, chosen[library])
			assert.Len(t, chosen[library], min(most, len(all)))
		}
	})
}

func FuzzNames(f *testing.F) {
	f.Add("a (>= 1) [amd64] <!nocheck>,\n b:any | c,")
	f.Fuzz(func(t *testing.T, relations string) {
		for _, name := range libdeps.Names(relations) {
			assert.Contains(t, relations, name)
			assert.False(t, name == "" || strings.ContainsAny(name, " ,|(:"), name)
		}
	})
}
