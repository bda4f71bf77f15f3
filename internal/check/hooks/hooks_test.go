package hooks

import (
	"archive/tar"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/check"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/run/manifest"
)

type file struct {
	path, how, content string
}

// update is a section of testdata/cases.txtar.
type update struct {
	name string
	// files and said hold its lines by their first word.
	files map[string][]*file
	said  map[string][]string
}

func updates(tb testing.TB) (all []update) {
	tb.Helper()
	archive, err := txtar.ParseFile("testdata/cases.txtar")
	require.NoError(tb, err)
	for _, section := range archive.Files {
		u := update{name: section.Name, files: map[string][]*file{}, said: map[string][]string{}}
		var last *file
		for text := range strings.Lines(string(section.Data)) {
			switch verb, rest, _ := strings.Cut(strings.TrimSpace(text), " "); {
			case text[0] == '\t':
				last.content += text[1:]
			case verb == "old" || verb == "new" || verb == "both":
				last = &file{}
				last.path, last.how, _ = strings.Cut(rest, " ")
				u.files[verb] = append(u.files[verb], last)
			default:
				u.said[verb] = append(u.said[verb], rest)
			}
		}
		all = append(all, u)
	}
	return all
}

func (u update) side(name string) []*file {
	return slices.Concat(u.files["both"], u.files[name])
}

func read(files []*file) *reading {
	s := &shipment{byPath: map[string][]manifest.Entry{}, contents: map[digest.Digest][]byte{}, wanted: map[digest.Digest]bool{}}
	entries := manifest.Manifest{{Name: manifest.Name{Package: "sprout", Path: "/usr"}, Type: tar.TypeDir, Owner: `"root":"root" 0:0`}}
	for _, f := range files {
		e := entries[0]
		e.Path, e.Type, e.Digest = f.path, tar.TypeReg, digest.Key(f.content)
		e.Mode, _ = strconv.ParseInt(f.how, 8, 0)
		if target, isLink := strings.CutPrefix(f.how, "-> "); isLink {
			e.Type, e.Link = tar.TypeSymlink, target
		} else if f.how == "device" {
			e.Type = tar.TypeBlock
		}
		entries, s.contents[e.Digest] = append(entries, e), []byte(f.content)
	}
	s.index(entries)
	return s.read()
}

func (c comparison) held() (held []string) {
	for _, a := range slices.Concat(c.hooks, c.scripts) {
		held = append(held, fmt.Sprintf("%s:%d %s", a.Path, a.Line, a.Capability))
	}
	return held
}

func TestRules(t *testing.T) {
	for _, u := range updates(t) {
		older, newer := read(u.side("old")), read(u.side("new"))
		c := compare("sprout", older, newer)
		assert.ElementsMatch(t, slices.Concat(u.said["holds"], u.said["alone"]), c.held(), u.name)
		assert.ElementsMatch(t, u.said["alone"], compare("sprout", nil, newer).held(), "%s, with no OLD", u.name)
		var runs []string
		for _, command := range c.newCommands {
			runs = append(runs, strings.TrimSpace(strings.Join(command.Args, " ")))
		}
		if u.said["runs"] != nil {
			assert.ElementsMatch(t, u.said["runs"], runs, u.name)
		}
	}
}

func TestAScriptThatIsNewlyRunNamesItsCaller(t *testing.T) {
	updater := &file{"/usr/sbin/update-sprout", "755", "#!/bin/sh\ncurl --max-redirs 0 https://example.org/db\ngpg --homedir /var/lib/a/.gnupg.$$.tmp\n"}
	postinst := &file{"DEBIAN/postinst", "755", "#!/bin/sh\nupdate-sprout --now\n"}
	held := compare("sprout", read([]*file{updater}), read([]*file{updater, postinst})).scripts
	require.Len(t, held, 1)
	assert.Equal(t, "/usr/sbin/update-sprout can reach https://example.org/db when the postinst of sprout runs it", held[0].Clause())
	assert.Equal(t, "update-sprout --now", held[0].Caller.Text)
}

func TestWhatOldHadIsNeverNews(t *testing.T) {
	var files []*file
	for _, u := range updates(t) {
		files = append(files, u.side("new")...)
	}
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SliceOfNDistinct(rapid.SampledFrom(files), 0, 6, func(f *file) string { return f.path }).Draw(t, "files")
		c := compare("sprout", read(some), read(rapid.Permutation(some).Draw(t, "order")))
		assert.Empty(t, slices.Concat(c.held(), c.notes))
		assert.Empty(t, slices.Concat(c.oldCommands, c.newCommands))
	})
}

func TestAChangedHookGivesTheCommandsOfBothSides(t *testing.T) {
	side := func(unit, program string) *reading {
		return read([]*file{{path: unit, content: "\nExecStart=" + program}, {path: "/etc/cron.d/sprout", content: "@daily root a"}})
	}
	c := compare("sprout", side("/lib/systemd/system/a.service", "/bin/a"), side("/usr/lib/systemd/system/a.service", "/bin/b"))
	assert.Equal(t, []check.Hook{{Package: "sprout", Path: "/lib/systemd/system/a.service", Line: 2, Args: []string{"/bin/a"}}}, c.oldCommands)
	assert.Equal(t, []check.Hook{{Package: "sprout", Path: "/usr/lib/systemd/system/a.service", Line: 2, Args: []string{"/bin/b"}}}, c.newCommands)
	assert.Equal(t, []string{"/usr/lib/systemd/system/a.service is a changed systemd unit"}, c.notes)
}

func TestOnlyWhatWasReadIsMarked(t *testing.T) {
	r := read([]*file{
		{path: "DEBIAN/postinst", content: "true"},
		{path: "DEBIAN/prerm", content: "#!/usr/bin/perl"},
		{path: "DEBIAN/postrm", content: "fi"},
		{path: "/etc/cron.daily/a", content: "#!/usr/bin/python3"},
	})
	for name, whole := range r.Read {
		assert.Equal(t, name.Path == "DEBIAN/postinst", whole, name.Path)
	}
	assert.Len(t, r.Read, 4)
}

func TestRealDebs(t *testing.T) {
	r, err := readDebs(filepath.Dir(fixture.Deb(t, "sprout", "1.0", `
		mkdir -p etc/cron.d etc/sudoers.d usr/share/doc/sprout
		echo 'sprout ALL=/bin/id' >etc/a; ln etc/a etc/sudoers.d/hard
		{ yes '# padding' | head -30000; echo 'cat /etc/shadow'; } >usr/share/doc/sprout/README
		echo '@daily root . /usr/share/doc/sprout/README' >etc/cron.d/sprout
		head -c 17000000 /dev/zero >etc/cron.d/large`)))
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{
		"/etc/sudoers.d/hard:1 privilege", "/etc/cron.d/sprout:1 exec", "/usr/share/doc/sprout/README:30001 secret", "/etc/cron.d/large:0 unresolved",
	}, compare("sprout", newReading(), &r).held())
}

func FuzzHook(f *testing.F) {
	var paths []string
	for _, u := range updates(f) {
		for _, shipped := range u.side("new") {
			if shipped.content != "" {
				f.Add(uint8(len(paths)), shipped.content)
				paths = append(paths, shipped.path)
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		r := read([]*file{{path: paths[int(which)%len(paths)], content: content}})
		for _, fact := range r.Facts {
			assert.NotEmpty(t, fact.Capability)
			assert.NotEmpty(t, fact.Key)
		}
		for _, command := range r.Commands {
			assert.NotEmpty(t, command.Args)
		}
	})
}

func TestToReplaceASourceIsNoLicence(t *testing.T) {
	sudo := []*file{{path: "/usr/bin/sudo", how: "4755", content: "x"}}
	older, newer := read(sudo), read(sudo)
	assert.Empty(t, compare("sprout", older, newer).held())
	older.disown()
	assert.NotEmpty(t, compare("sprout", older, newer).held())
}

func TestALibraryThatIsRenamedForTime64MayReplaceItsOldName(t *testing.T) {
	assert.True(t, ousts("libweed1t64", []string{"", "libweed1", "(<<2)"}, []string{"", "libweed1", ""}))
	assert.False(t, ousts("libsprout1t64", []string{"", "libweed1", "(<<2)"}, []string{"", "libweed1", ""}))
}
