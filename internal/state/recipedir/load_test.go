package recipedir

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"lilygate/internal/model/recipe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// oneTarget has three lines, and ends inside its target.
	oneTarget  = "source = 'demo'\n[[target]]\nname = 'one'\n"
	oneHarness = oneTarget + "harness = 'one.c'\n"

	everyKey = `source = "demo"
also = ["demo[0-9]*"]
packages = ["libdemo*"]
profiles = ["nodoc"]
arch_only = true
depends = ["libdemo-data"]
setup = "setup.sh"
[tree]
names = ["libdemo"]
build_depends = ["tcl"]
options = ["-DTESTS=OFF"]
[[target]]
name = "one"
harness = "./one.c"
pkg_config = ["demo"]
cflags = ["-DX"]
libs = ["-lm"]
seeds = "seeds/"
dictionary = "demo.dict"
[[target]]
name = "tool"
command = ["/usr/bin/demo", "@@"]
[[target]]
name = "server"
command = ["/usr/sbin/demod"]
input = "Connection"
port = 21
user = "root"
[[target]]
name = "login"
command = ["/usr/bin/demo"]
input = "arguments"
setuid = true
password = "secret"
`
)

func folderWith(manifest string) fstest.MapFS {
	fsys := fstest.MapFS{"pipe": {Mode: fs.ModeNamedPipe}}
	for name, content := range map[string]string{
		ManifestName: manifest, "one.c": "code", "other.c": "unused", "shared.h": "header", ".#shared.h": "lock",
		"setup.sh": "\ufefftrue\r\n", "demo.dict": `"token"`, "bad.dict": "\nbare", "hollow/.keep": "",
		"seeds/b": "B\r\n", "seeds/a": "A", "seeds/empty": "", "seeds/.DS_Store": "junk", "seeds/more/c": "C",
	} {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

func TestLoadEveryKey(t *testing.T) {
	want := recipe.Recipe{
		Source: "demo", Also: []string{"demo[0-9]*"}, Packages: []string{"libdemo*"}, Origin: "/demo",
		Trim: recipe.Trim{Profiles: []string{"nodoc"}, ArchOnly: true}, Depends: []string{"libdemo-data"}, Setup: []byte("true\n"),
		Tree: recipe.Tree{Names: []string{"libdemo"}, Depends: []string{"tcl"}, Options: []string{"-DTESTS=OFF"}},
		Targets: []recipe.Target{
			{
				Name: "one", Harness: "one.c", Files: map[string][]byte{"one.c": []byte("code"), "shared.h": []byte("header")},
				PkgConfig: []string{"demo"}, CFlags: []string{"-DX"}, Libs: []string{"-lm"},
				Seeds: [][]byte{[]byte("A"), []byte("B\r\n"), []byte("C")}, Dictionary: [][]byte{[]byte("token")},
			},
			{Name: "tool", Command: []string{"/usr/bin/demo", recipe.InputPlaceholder}},
			{Name: "server", Command: []string{"/usr/sbin/demod"}, Feeding: recipe.Feeding{Input: recipe.Connection, Port: 21, User: "root"}},
			{Name: "login", Command: []string{"/usr/bin/demo"}, Feeding: recipe.Feeding{Input: recipe.Arguments, Setuid: true, Password: "secret"}},
		},
	}
	for _, manifest := range []string{
		everyKey,
		"\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n\r\n"),
		strings.NewReplacer(`source = "demo"`, `Source = "Demo "`, "libdemo", "LibDemo").Replace(everyKey),
	} {
		got, err := LoadFS(folderWith(manifest), "/demo")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestLoadRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{"also = []", `source: "" is not the name of a source package`},
		{"source = 'demo'", "add a [[target]] table"},
		{"also = ['a b']\n" + oneHarness, "line 1: also: "},
		{oneTarget, "line 2: target: needs either a harness or a command"},
		{oneHarness + "command = ['/bin/x']", "give exactly one"},
		{oneHarness + "seed = 'seeds'", `line 5: unknown key "target.seed"`},
		{oneHarness + "[[target]]\nname = 'one'", "line 6: target.name: two targets"},
		{oneHarness + "[[target]]\nname = '../x'", "cannot name a target"},
		{oneTarget + "harness = 'one.lua'", "name a .c, .cc, .cpp, .py, .go or .rs file"},
		{oneTarget + "harness = '../one.c'", "cannot be a harness"},
		{oneTarget + "harness = 'absent.c'", "line 4: target.harness: absent.c: file does not exist"},
		{oneTarget + "command = ['/bin/x -v']", "give each word apart"},
		{oneTarget + "command = ['/bin/x']\nlibs = []", "line 5: target.libs: a command is not compiled"},
		{"depends = ['--purge']\n" + oneHarness, "not the name of a package"},
		{oneHarness + "[tree]\noptions = ['a; b']", "line 6: tree.options: "},
		{oneHarness + "[tree]\nbuild = 'absent.sh'", "line 6: tree.build: absent.sh"},
		{"setup = 'absent.sh'\n" + oneHarness, "line 1: setup: absent.sh"},
		{oneHarness + "input = 'connection'", "it needs a command"},
		{oneTarget + "command = ['/bin/x']\nport = 21", `go with input = "connection"`},
		{oneTarget + "command = ['/bin/x']\ninput = 'connection'\nport = 65536", "line 6: target.port"},
		{oneTarget + "command = ['/bin/x']\ninput = 'connection'\npassword = 'a'", "line 6: target.password"},
		{oneHarness + "seeds = '../seeds'", "not inside the recipe's directory"},
		{oneHarness + "seeds = 'one.c'", "one.c: not a directory"},
		{oneHarness + "seeds = 'hollow'", "holds no seed"},
		{oneHarness + "dictionary = 'seeds/empty'", "holds no token"},
		{oneHarness + "dictionary = 'pipe'", "pipe: not a regular file"},
		{oneHarness + "dictionary = 'bad.dict'", "line 5: target.dictionary: bad.dict: line 2: "},
		{oneHarness + strings.Repeat("[[target]]\n", MaxTargets), "more than the limit of 64 targets"},
	} {
		_, err := LoadFS(folderWith(c[0]), "/demo")
		assert.ErrorContains(t, err, "/demo/recipe.toml: ")
		assert.ErrorContains(t, err, c[1])
	}
}

func TestSeedLimits(t *testing.T) {
	for want, seeds := range map[string]struct{ count, size int }{
		"larger than the limit of 1048576 bytes": {1, MaxSeedSize + 1},
		"more than the limit of 10000 entries":   {MaxFiles + 1, 1},
		"takes the recipe over the limit":        {MaxRecipeSize / MaxSeedSize, MaxSeedSize},
	} {
		fsys := folderWith(oneHarness + "seeds = 'many'")
		seed := &fstest.MapFile{Data: make([]byte, seeds.size)}
		for i := range seeds.count {
			fsys[fmt.Sprint("many/", i)] = seed
		}
		_, err := LoadFS(fsys, "/demo")
		assert.ErrorContains(t, err, want)
	}
}

func TestFileLimits(t *testing.T) {
	for name, limit := range map[string]int{ManifestName: 2 << 20, "one.c": 4 << 20, "shared.h": 4 << 20, "setup.sh": 4 << 20, "demo.dict": 4 << 20} {
		fsys := folderWith("setup = 'setup.sh'\n" + oneHarness + "dictionary = 'demo.dict'")
		fsys[name].Data = make([]byte, limit+1)
		_, err := LoadFS(fsys, "/demo")
		assert.ErrorContains(t, err, fmt.Sprintf("%s: larger than the limit of %d bytes", name, limit))
	}

	fsys := folderWith(oneHarness)
	for i := range MaxFiles {
		fsys[fmt.Sprint(i)] = &fstest.MapFile{}
	}
	_, err := LoadFS(fsys, "/demo")
	assert.ErrorContains(t, err, "the recipe's directory: more than the limit of 10000 entries")
}

func FuzzLoad(f *testing.F) {
	f.Add(everyKey)
	f.Fuzz(func(t *testing.T, manifest string) {
		r, err := LoadFS(folderWith(manifest), "/demo")
		if err != nil {
			require.ErrorContains(t, err, "/demo/recipe.toml")
			return
		}
		require.NotEmpty(t, r.Targets)
		for _, target := range r.Targets {
			_, compiles := target.Files[target.Harness]
			assert.NotEqual(t, compiles, len(target.Command) > 0)
			assert.NotContains(t, target.Name+target.Harness, "/")
		}
	})
}
