package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
)

const watchSeedling = "sources = ['seedling']\nduration = '4s'\n"

func TestLongALibraryIsVettedThroughItsUser(t *testing.T) {
	t.Parallel()
	s := newSite(t, watchSeedling)
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil), fixture.Seedling(t, "1.0", nil))
	s.Publish("incoming", fixture.Sprout(t, "1.1", backdoor), archivetest.WriteSource(t, "libunused", "1.0", nil))
	r := s.one(report.Suspicious)
	assert.Equal(t, "sprout", r.Source)
	assert.Equal(t, &report.User{Source: "seedling", Version: "1.0"}, r.Through)
	assert.Equal(t, "sprout.c", r.Findings[0].Locations[0].File)
	assert.Contains(t, r.Findings[0].Locations[0].Text, `unlink("/tmp/precious");`)
	assert.Equal(t, 1, s.run("reproduce", r.ID).status)
	assert.Equal(t, 1, s.run("gate", "sprout=1.1").status)
	assert.Empty(t, s.once())

	// The user's own release shows the same action, on the input that it inherits, and is not to blame.
	inputs := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(inputs, "trigger"), r.Findings[0].Input, 0o600))
	s.ok("corpus", "import", "seedling", inputs)
	s.Publish("incoming", fixture.Sprout(t, "1.1", backdoor), fixture.Seedling(t, "1.1", fixture.Plants{"main": "\tif (size && data[0] == 0)\n\t\treturn 1;\n"}))
	verdicts := map[string]report.Verdict{}
	for _, r := range s.once() {
		verdicts[r.Source] = r.Verdict
	}
	assert.Equal(t, report.Clean, verdicts["seedling"])
	s.ok("gate", "seedling=1.1")
	assert.Len(t, decode[[]gate.Ruling](t, s.run("gate", "sprout=1.1", "--format", "json"))[0].Also, 1, "the library waits for the job that was referred to it too")
}

func TestLongOldIsBuiltWithTheDependenciesThatItShippedWith(t *testing.T) {
	t.Parallel()
	past, infos := archivetest.New(t), t.TempDir()
	s := newSite(t, watchSprout)
	soil := func(version string) []archivetest.Binary {
		return []archivetest.Binary{{Name: "sprout-soil", Version: version, Architecture: "all"}}
	}
	needing := func(version string) string {
		return fixture.Sprout(t, version, fixture.Plants{"source": "Build-Depends: sprout-soil\n", "body": "\tsize -= size > " + version + ";\n"})
	}
	soilOf := func(r *report.Release) string {
		i := slices.IndexFunc(r.Environment, func(d source.Dependency) bool { return d.Name == "sprout-soil" })
		require.GreaterOrEqual(t, i, 0)
		return r.Environment[i].Version
	}
	s.PublishRelease("incoming", archivetest.Release{Sources: []string{needing("1000")}, Binaries: soil("1")})
	s.one(report.Baseline)
	s.PublishRelease("shipped", archivetest.Release{Sources: []string{needing("1000")}, Binaries: soil("2")})
	s.PublishRelease("incoming", archivetest.Release{Sources: []string{needing("2000")}, Binaries: soil("2")})
	r := s.one(report.Clean)
	assert.Equal(t, &report.Provenance{From: report.FromAcceptance}, r.Old.Provenance)
	assert.Equal(t, []string{"1", "2"}, []string{soilOf(r.Old), soilOf(&r.New)})

	// Its .buildinfo outranks that, and a snapshot has what it names.
	past.Key, past.Dir = s.Key, s.Path("20260101T000000Z")
	past.PublishRelease("shipped", archivetest.Release{Binaries: soil("0")})
	require.NoError(t, os.WriteFile(filepath.Join(infos, "sprout_1000"), []byte("Source: sprout\nVersion: 1000\nBuild-Date: Thu, 01 Jan 2026 00:00:00 +0000\n"+
		"Installed-Build-Depends:\n sprout-soil (= 0),\n make (= 0.1)\n"), 0o600))
	config := strings.Replace(readFile(t, s.config), "[suite.shipped]\n",
		fmt.Sprintf("[suite.shipped]\nbuildinfo = '%s/{source}_{version}'\nsnapshot = '%s/{date}'\n", infos, s.URI), 1)
	require.NoError(t, os.WriteFile(s.config, []byte(config), 0o600))
	s.PublishRelease("incoming", archivetest.Release{Sources: []string{needing("3000")}, Binaries: soil("2")})
	r = s.one(report.Clean)
	assert.Equal(t, "0", soilOf(r.Old))
	assert.Contains(t, s.ok("report", "show", r.ID).stdout, "the dependencies that its .buildinfo lists, but the suite's present make")
}

func TestTheArchivesBinariesAreReplayed(t *testing.T) {
	t.Parallel()
	s := newSite(t, watchSprout)
	arch, err := archive.HostArchitecture(t.Context())
	require.NoError(t, err)
	tree := filepath.Join(filepath.Dir(fixture.Sprout(t, "1.1", fixture.Plants{"body": "\tunlink(\"/etc/precious\");\n"})), "sprout")
	shell(t, tree, "gcc -O2 -fPIC -shared -o libsprout.so sprout.c")
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	s.PublishRelease("incoming", archivetest.Release{Sources: []string{fixture.Sprout(t, "1.1", harmless)}, Binaries: []archivetest.Binary{
		{Name: "sprout", Version: "1.1", Architecture: arch, Files: map[string]string{"usr/lib/libsprout.so": readFile(t, tree+"/libsprout.so")}},
	}})
	r := s.one(report.Suspicious)
	assert.Contains(t, r.Reason, "the archive's build of 1.1 deletes /etc/precious; a rebuild from its source does not")
	assert.Contains(t, r.Notes, report.Note{Kind: report.Ships, Text: "In the archive's build, and not in a rebuild, /usr/lib/libsprout.so newly imports unlink."})
	assert.Equal(t, 1, s.run("reproduce", r.ID).status)
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestATarballIsComparedWithItsTag(t *testing.T) {
	t.Parallel()
	state := fixture.StateDir(t)
	older, site := fixture.Sprout(t, "1.0", nil), t.TempDir()
	tree := filepath.Join(filepath.Dir(fixture.Sprout(t, "1.1", harmless)), "sprout")
	shell(t, tree, "SITE="+site+`
		rm ../sprout_*
		printf 'AC_INIT([sprout], [1.1])\nAC_CANONICAL_HOST\nAC_OUTPUT\n' >configure.ac
		echo 'm4/' >.gitignore
		export GIT_DIR=$SITE/sprout.git GIT_WORK_TREE=$PWD
		git init --quiet && git add . && git -c user.name=tests -c user.email=tests@example.org commit --quiet --message=1.1
		git tag v1.1 && git tag v1.11 && git update-server-info
		autoreconf --install && rm -r autom4te.cache
		mkdir m4 && echo 'dnl only here' >m4/extra.m4 && echo '# and this' >>configure && echo >>sprout.h`)
	server := httptest.NewServer(http.FileServer(http.Dir(site)))
	t.Cleanup(server.Close)
	vet := func(repository string) report.Report {
		return decode[report.Report](t, lilygate(t, "vet", older, fixture.Pack(t, tree), "--repository", repository,
			"--recipe", fixture.Path(t, "recipes", "sprout"), "--duration", "1s", "--format", "json", "--state-dir", state))
	}
	r := vet(server.URL + "/{source}.git")
	require.NotNil(t, r.Repository, "%+v", r.Notes)
	assert.Equal(t, report.Clean, r.Verdict)
	assert.Equal(t, "v1.1", r.Repository.Tag)
	assert.Equal(t, []report.Stray{
		{Path: "m4/extra.m4", How: report.NotInTag, Changed: true},
		{Path: "sprout.h", How: report.UnlikeTag, Changed: true},
		{Path: "configure", How: report.UnlikeGenerated, Changed: true},
	}, slices.DeleteFunc(r.Repository.Files, func(f report.Stray) bool { return f.Path == ".gitignore" }))
	assert.Subset(t, r.Repository.Generated, []string{"config.guess", "config.sub"})
}
