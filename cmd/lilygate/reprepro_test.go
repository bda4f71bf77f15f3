package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/policy/gate"
)

// newReprepro makes an archive whose other suites all pull from incoming through a filter. open and shut differ in
// what they do with a source that it does not list, and listed has a FilterList of its own too.
func newReprepro(t *testing.T, filter string) func(args ...string) string {
	t.Helper()
	const layout = "Architectures: source amd64 arm64\nComponents: main\n"
	dir, distributions, pulls := t.TempDir(), "Codename: incoming\n"+layout, ""
	for suite, rule := range map[string]string{
		"open":   "FilterSrcList: install " + filter,
		"shut":   "FilterSrcList: hold " + filter,
		"listed": "FilterSrcList: hold " + filter + "\nFilterList: install " + filter + ".binaries own",
	} {
		distributions += fmt.Sprintf("\nCodename: %s\n%sPull: %[1]s\n", suite, layout)
		pulls += fmt.Sprintf("Name: %s\nFrom: incoming\n%s\n\n", suite, rule)
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "conf"), 0o700))
	for name, text := range map[string]string{"distributions": distributions, "pulls": pulls, "own": "unwanted deinstall\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "conf", name), []byte(text), 0o600))
	}
	return func(args ...string) string {
		t.Helper()
		options := []string{"--basedir", dir}
		if strings.HasPrefix(args[0], "include") {
			options = append(options, "--section", "misc", "--priority", "optional")
		}
		out, err := exec.CommandContext(t.Context(), "reprepro", append(options, args...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
}

// suitesWith pulls, and returns the suites other than incoming that then have a version of a package.
func suitesWith(reprepro func(...string) string, name, version string) (suites []string) {
	reprepro("pull")
	for _, suite := range []string{"listed", "open", "shut"} {
		if strings.Contains(reprepro("list", suite, name), " "+version+"\n") {
			suites = append(suites, suite)
		}
	}
	return suites
}

// writeDeb makes a .deb of a source, and returns its path and its entry in an index.
func writeDeb(t *testing.T, name, version, arch, source string) (path, entry string) {
	t.Helper()
	dir := t.TempDir()
	entry = fmt.Sprintf("Package: %s\nSource: %s\nVersion: %s\nArchitecture: %s\nMaintainer: tests <tests@example.org>\nDescription: test\n", name, source, version, arch)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "control"), []byte(entry), 0o644))
	shell(t, dir, "install -D -m 644 control root/DEBIAN/control && chmod 755 root/DEBIAN && dpkg-deb --root-owner-group --build root test.deb")
	return filepath.Join(dir, "test.deb"), entry
}

var everySuite = []string{"listed", "open", "shut"}

func TestRepreproHoldsBinariesAndTakesBinNMUs(t *testing.T) {
	t.Parallel()
	filter := filepath.Join(t.TempDir(), "filter")
	s := newLocalSite(t, fmt.Sprintf("sources = ['tiny*']\ndependents = 0\n[gate]\nreprepro_filter = %q\n", filter))
	reprepro := newReprepro(t, filter)
	s.Publish("shipped", archivetest.WriteSource(t, "tiny", "1.0", nil))
	s.ok("poll")
	binNMU, _ := writeDeb(t, "tiny", "1.0+b1", "amd64", "tiny (1.0)")
	late, _ := writeDeb(t, "tiny", "1.0", "arm64", "tiny")
	reprepro("includedeb", "incoming", binNMU, late)
	assert.Equal(t, everySuite, suitesWith(reprepro, "tiny", "1.0+b1"))
	assert.Equal(t, everySuite, suitesWith(reprepro, "tiny", "1.0"))

	upload := archivetest.WriteSource(t, "tiny", "1.1", nil)
	declared, _ := writeDeb(t, "tiny", "1.1", "amd64", "tiny")
	undeclared, entry := writeDeb(t, "libsurprise", "1.1", "arm64", "tiny")
	reprepro("includedsc", "incoming", upload)
	reprepro("includedeb", "incoming", declared, undeclared)
	s.PublishRelease("incoming", archivetest.Release{Sources: []string{upload}, Indexes: map[string]string{"main/binary-arm64/Packages": entry}})
	s.ok("poll")
	assert.Empty(t, suitesWith(reprepro, "tiny", "1.1"))
	assert.Empty(t, suitesWith(reprepro, "libsurprise", "1.1"))

	s.ok("expedite", "tiny=1.1", "--reason", "a fix")
	assert.Equal(t, everySuite, suitesWith(reprepro, "tiny", "1.1"))
	assert.Equal(t, everySuite, suitesWith(reprepro, "libsurprise", "1.1"))
}

func TestTwoRoutesThatShareAFilterAgreeWithIt(t *testing.T) {
	t.Parallel()
	filter := filepath.Join(t.TempDir(), "filter")
	s := newLocalSite(t, "sources = ['tiny']\n")
	config := fmt.Appendf(nil, `state_dir = %q
		gate.reprepro_filter = %q
		watch = [{sources = ['tiny'], shipped = 'shipped', incoming = 'incoming'}, {sources = ['tiny'], shipped = 'stable', incoming = 'security'}]
		`, s.state, filter)
	for _, suite := range []string{"shipped", "incoming", "stable", "security"} {
		config = fmt.Appendf(config, "suite.%s = {uri = %q, keyring = %q}\n", suite, s.URI, s.Keyring)
		s.Publish(suite)
	}
	require.NoError(t, os.WriteFile(s.config, config, 0o600))
	archives := map[string]func(...string) string{}
	for suite, version := range map[string]string{"incoming": "2.1", "security": "1.1"} {
		upload := archivetest.WriteSource(t, "tiny", version, nil)
		s.Publish(suite, upload)
		archives[version] = newReprepro(t, filter)
		archives[version]("includedsc", "incoming", upload)
	}
	expect := func(version string, ground gate.Ground) {
		t.Helper()
		r := decode[[]gate.Ruling](t, s.run("gate", "tiny="+version, "--format", "json"))[0]
		assert.Equal(t, ground, r.Ground, r.Sentence())
		assert.Equal(t, !r.Held, strings.Contains(strings.Join(suitesWith(archives[version], "tiny", version), " "), "shut"), r.Sentence())
	}
	s.ok("poll")
	assert.Contains(t, s.ok("expedite", "tiny=1.1", "--reason", "a fix").stdout, "but the gate files hold the whole source for 2.1 (incoming -> shipped)")
	expect("1.1", gate.Shared)
	expect("2.1", gate.Waiting)

	s.ok("expedite", "tiny=2.1", "--reason", "a fix")
	first, second, suite := "1.1", "2.1", "stable"
	if !strings.Contains(readFile(t, filter), "tiny = "+first) {
		first, second, suite = second, first, "shipped"
	}
	expect(first, gate.Expedited)
	expect(second, gate.Next)
	s.Publish(suite, archivetest.WriteSource(t, "tiny", first, nil))
	s.ok("poll")
	expect(second, gate.Expedited)
}
