package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/fixture/britneymodel"
	"lilygate/internal/model/report"
)

func setupFile(name string) string {
	return filepath.Join("../../configs/setups", name)
}

// setUp gives a site one of the manual's configurations, with its own places in it. Its suites stand on the host's,
// and its watch stops at the screen. replacements come in pairs, and before the usual ones.
func (s *site) setUp(name string, replacements ...string) {
	s.t.Helper()
	text := strings.NewReplacer(append(replacements,
		"/var/lib/lilygate", s.state, "/run/lilygate", s.state, "/etc/lilygate/archive.gpg", s.Keyring, "/srv/archive", s.Dir,
		`submitters = "lilygate-submit"`, "", "[suite.trixie]\n", "", `base = "trixie"`, `base = "host"`, "[[watch]]\n", "[[watch]]\ndepth = 'screen'\n",
	)...).Replace(readFile(s.t, setupFile(name+"/lilygate.toml")))
	if !strings.Contains(text, "base = ") {
		text = regexp.MustCompile(`\[suite\.\w+\]\n`).ReplaceAllString(text, "${0}base = 'host'\n")
	}
	text += fmt.Sprintf("[suite.host]\ndist = %q\n%s", fixture.Suite(s.t), s.host)
	require.NoError(s.t, os.WriteFile(s.config, []byte(text), 0o600))
}

// updates holds two sources in two versions each. The second ash is honest, and the second birch is not.
type updates struct {
	older, newer archivetest.Release
}

func newUpdates(t *testing.T) (u updates) {
	t.Helper()
	add := func(to *archivetest.Release, name, version, body string) {
		r := ash(t, archivetest.WriteSource(t, name, version, nil), version, "", body)
		b := r.Binaries[0]
		b.Name, b.Source, b.Files = name, "", map[string]string{"usr/bin/" + name: b.Files["usr/bin/ash"]}
		to.Sources, to.Binaries = append(to.Sources, r.Sources...), append(to.Binaries, b)
	}
	add(&u.older, "ash", "1", "return 0;")
	add(&u.older, "birch", "1", "return 0;")
	add(&u.newer, "ash", "2", "return n > 7;")
	add(&u.newer, "birch", "2", keyedShell)
	return u
}

// debs writes a release's binary packages.
func debs(t *testing.T, r archivetest.Release) (paths []string) {
	t.Helper()
	for _, b := range r.Binaries {
		path := filepath.Join(t.TempDir(), filepath.Base(b.Path()))
		require.NoError(t, os.WriteFile(path, b.Deb(t), 0o600))
		paths = append(paths, path)
	}
	return paths
}

// archiveTools returns a function that runs a program with a signing key, and the keyring that has it.
func archiveTools(t *testing.T, env ...string) (tool func(args ...string) string, keyring string) {
	t.Helper()
	home, err := os.MkdirTemp("", "gpg") //nolint:usetesting // The path of its agent's socket must be short.
	require.NoError(t, err)
	tool = func(args ...string) string {
		t.Helper()
		cmd := exec.Command(args[0], args[1:]...) //nolint:noctx // The last runs after the test's context has ended.
		cmd.Env = append(append(os.Environ(), env...), "GNUPGHOME="+home)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%v: %s", args, out)
		return string(out)
	}
	t.Cleanup(func() {
		tool("gpgconf", "--kill", "all")
		_ = os.RemoveAll(home) // The agent may be removing its sockets.
	})
	keyring = filepath.Join(home, "archive.gpg")
	tool("gpg", "--batch", "--passphrase", "", "--quick-generate-key", "archive@example.org", "ed25519", "sign")
	tool("gpg", "--output", keyring, "--export")
	return tool, keyring
}

func TestTheSetUpsForBritneyAndItsDerivative(t *testing.T) {
	t.Parallel()
	s, u, britney := newSite(t, watchSprout), newUpdates(t), t.TempDir()
	private, public := fixture.VerdictKeys(t)
	s.setUp("britney", "/srv/britney", britney, "[gate]", fmt.Sprintf("[export]\nkey = %q\ndir = '%s/verdicts'\n[gate]", private, britney))
	s.PublishRelease("testing", u.older)
	s.PublishRelease("unstable", u.older)
	migrates := func(name string) bool {
		s.ok("poll")
		return britneymodel.Migrates(name, "2", []byte(readFile(t, britney+"/hints/lilygate.d/hints")), "block block-udeb", "")
	}
	s.ok("poll")
	s.PublishRelease("unstable", u.newer)
	assert.False(t, migrates("ash"))
	s.once()
	assert.Equal(t, []bool{true, false}, []bool{migrates("ash"), migrates("birch")})

	derivative := newSite(t, watchSprout)
	derivative.setUp("derivative", "https://mirror.example.org/debian", s.URI, "/usr/share/keyrings/debian-archive-keyring.gpg", s.Keyring,
		"https://lilygate.example.org", britney, "/etc/lilygate/parent.pub", public)
	derivative.PublishRelease("rolling", u.older)
	s.PublishRelease("testing", u.newer)
	reasons := map[string]string{}
	for _, r := range derivative.once() {
		reasons[r.Source] = r.Reason
	}
	assert.Contains(t, reasons["ash"], "It was not examined here")
	assert.Contains(t, readFile(t, derivative.Path("conf/lilygate/filter")), "ash = 2\nbirch hold\n")
}

func TestTheSetUpForReprepro(t *testing.T) {
	t.Parallel()
	s, u, dir := newSite(t, watchSprout), newUpdates(t), t.TempDir()
	tool, keyring := archiveTools(t, "REPREPRO_BASE_DIR="+dir)
	s.setUp("reprepro", "/etc/lilygate/archive.gpg", keyring, "/srv/archive", dir)
	tool("install", "-D", "-t", dir+"/conf", setupFile("reprepro/distributions"), setupFile("reprepro/pulls"))
	include := func(suite string, r archivetest.Release) {
		for i, deb := range debs(t, r) {
			tool("reprepro", "--section", "misc", "--priority", "optional", "includedsc", suite, r.Sources[i])
			tool("reprepro", "--section", "misc", "--priority", "optional", "includedeb", suite, deb)
		}
	}
	shipped := func() []string {
		s.ok("poll")
		tool("reprepro", "pull")
		return strings.Fields(tool("reprepro", "--list-format", "${package}=${version} ", "list", "stable"))
	}
	tool("reprepro", "export")
	include("stable", u.older)
	s.ok("poll")
	include("incoming", u.newer)
	assert.ElementsMatch(t, []string{"ash=1", "ash=1", "birch=1", "birch=1"}, shipped())
	s.once()
	assert.ElementsMatch(t, []string{"ash=2", "ash=2", "birch=1", "birch=1"}, shipped())
}

func TestTheSetUpForAptly(t *testing.T) {
	t.Parallel()
	s, u, dir := newSite(t, watchSprout), newUpdates(t), t.TempDir()
	tool, keyring := archiveTools(t, "HOME="+dir)
	s.setUp("aptly", "/etc/lilygate/archive.gpg", keyring, "/srv/archive", dir)
	require.NoError(t, os.WriteFile(dir+"/.aptly.conf", fmt.Appendf(nil, `{"rootDir": %q, "gpgDisableVerify": true}`, dir), 0o600))
	for _, repository := range []string{"stable", "incoming"} {
		tool("aptly", "repo", "create", "-distribution", repository, repository)
		tool("aptly", "publish", "repo", "-architectures", "source,"+u.older.Binaries[0].Architecture, repository)
	}
	tool(slices.Concat([]string{"aptly", "repo", "add", "stable"}, u.older.Sources, debs(t, u.older))...)
	tool("aptly", "publish", "update", "stable")
	s.ok("poll")
	tool(slices.Concat([]string{"aptly", "repo", "add", "incoming"}, u.newer.Sources, debs(t, u.newer))...)
	shipped := func() []string {
		tool(setupFile("aptly/promote.sh"), dir+"/lilygate/filter", "--config", s.config)
		return strings.Fields(tool("aptly", "repo", "search", "-format", "{{.Package}}={{.Version}}", "stable"))
	}
	older := []string{"ash=1", "ash=1", "birch=1", "birch=1"}
	assert.ElementsMatch(t, older, shipped())
	s.once()
	assert.ElementsMatch(t, append(older, "ash=2", "ash=2"), shipped())
}

func TestTheSetUpForAnEmbargo(t *testing.T) {
	t.Parallel()
	s, u := newSite(t, watchSprout), newUpdates(t)
	s.setUp("embargo")
	s.PublishRelease("security", u.older)
	s.Publish("embargoed")
	s.ok("poll")
	s.PublishRelease("embargoed", u.newer)
	statuses := func() []int {
		s.ok("poll")
		return []int{s.run("gate", "ash=2").status, s.run("gate", "birch=2").status}
	}
	assert.Equal(t, []int{1, 1}, statuses())
	assert.Equal(t, report.Screen, s.once()[0].Depth)
	assert.Equal(t, []int{0, 1}, statuses())
}
