package archive_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
)

const (
	debianHost = "ID=debian\nVERSION_CODENAME=bookworm\n"
	ubuntuHost = "ID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=\"noble\"\n"
	vendors    = `deb [arch=amd64 signed-by=/keys/vendor.gpg] https://vendor.example.org/linux/debian bookworm stable
deb https://browser.example.org/deb/ stable main
deb https://ppa.example.org/team/ppa/ubuntu noble main
deb [signed-by=/keys/db.gpg] https://db.example.org/debian bookworm main
deb [signed-by=/keys/db.gpg] https://db.example.org/debian bookworm-security main
deb https://flat.example.org/repo ./
`
)

func TestHostSuitePicksTheDistributionsMirror(t *testing.T) {
	for name, tc := range map[string]struct {
		system, file, sources string
		want                  map[string]string // from a suite to its address and components
	}{
		"Debian, deb822": {debianHost, "z.sources", "\ufeff" + strings.ReplaceAll(`Types: deb
Enabled: no
URIs: http://off.example.org/debian
Suites: trixie
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg

types: deb deb-src
# a note
uris: http://mirror.example.org/debian/
suites: bookworm bookworm-updates
components: main contrib
signed-by: /usr/share/keyrings/debian-archive-keyring.gpg

Types: deb
URIs: http://security.example.org/debian-security
Suites: bookworm-security
Components: main
Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
`, "\n", "\r\n"), map[string]string{
			"trixie":          "http://mirror.example.org/debian main contrib",
			"stable":          "http://mirror.example.org/debian main contrib",
			"trixie-security": "http://security.example.org/debian-security main",
		}},
		"Debian, one line, no security": {debianHost, "z.list", `deb cdrom:[Debian GNU/Linux 12]/ bookworm main
# deb http://off.example.org/debian bookworm main
deb	http://mirror.example.org/debian bookworm main # a note
`, map[string]string{
			"stable":            "http://mirror.example.org/debian main",
			"bookworm-security": "http://mirror.example.org/debian-security main",
		}},
		"Ubuntu, one line": {ubuntuHost, "z.list", `deb http://mirror.example.org/ubuntu/ noble main restricted
deb http://mirror.example.org/ubuntu/ noble-updates main restricted
deb http://mirror.example.org/ubuntu/ noble universe
deb [ arch=amd64 ] http://security.example.org/ubuntu noble-security main
`, map[string]string{
			"noble":          "http://mirror.example.org/ubuntu main restricted universe",
			"jammy-proposed": "http://mirror.example.org/ubuntu main restricted universe",
			"noble-security": "http://security.example.org/ubuntu main",
		}},
		"Ubuntu ports, no security": {ubuntuHost, "z.list", "deb http://ports.example.org/ubuntu-ports noble main\n", map[string]string{
			"noble-security": "http://ports.example.org/ubuntu-ports main",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			privateApt(t, map[string]string{
				"etc/os-release":                         tc.system,
				"etc/apt/sources.list.d/a-vendors.list":  vendors,
				"etc/apt/sources.list.d/b.list.disabled": "deb http://off.example.org/debian bookworm main\n",
				"etc/apt/sources.list.d/" + tc.file:      tc.sources,
			})
			for suiteName, want := range tc.want {
				suite, err := archive.HostSuite(t.Context(), suiteName)
				require.NoError(t, err)
				assert.Equal(t, want, suite.URI+" "+strings.Join(suite.Components, " "), suiteName)
			}
		})
	}
}

func TestHostSuiteKnowsOverlays(t *testing.T) {
	privateApt(t, map[string]string{
		"etc/apt/sources.list":   "deb [check-valid-until=no] http://mirror.example.org/debian bookworm main\n",
		"etc/apt/apt.conf.d/lax": `Acquire::Check-Valid-Until "false";`,
	})
	for name, base := range map[string]string{
		"trixie-security": "trixie", "trixie-updates": "trixie", "trixie-proposed-updates": "trixie",
		"trixie-backports": "trixie", "noble-proposed": "noble", "experimental": "sid", "buster/updates": "buster",
	} {
		suite, err := archive.HostSuite(t.Context(), name)
		require.NoError(t, err)
		want, err := archive.HostSuite(t.Context(), base)
		require.NoError(t, err)
		assert.Equal(t, &want, suite.Base)
		assert.Nil(t, want.Base)
		assert.True(t, suite.CheckValidUntil)
	}
}

func TestHostSuiteCanBeRead(t *testing.T) {
	f := newFixture(t)
	f.Publish("trixie", f.dsc("hello", "1"))
	key := armored(t, f.Key)
	f.Write("mirrors.txt", []byte("# a note\n"+f.server.URL+"/\tpriority:1\n"))
	for name, files := range map[string]map[string]string{
		"keyring": {"etc/apt/sources.list": "deb [signed-by=" + f.Keyring + "] file:" + f.Dir + " bookworm main non-free-firmware\n"},
		"inline key": {"etc/apt/sources.list.d/a.sources": "Types: deb\nURIs: " + f.URI + "\nSuites: bookworm\nComponents: main\nSigned-By:\n " +
			strings.ReplaceAll(strings.ReplaceAll(key, "\n\n", "\n.\n"), "\n", "\n ")},
		"apt's own keys and a list of mirrors": {
			"etc/apt/sources.list": "deb mirror+file:" + f.Path("mirrors.txt") + " bookworm main\n", "etc/apt/trusted.gpg.d/a.asc": key,
		},
	} {
		privateApt(t, files)
		suite, err := archive.HostSuite(t.Context(), "trixie")
		require.NoError(t, err, name)
		assert.Equal(t, []string{"hello 1"}, names(f.sources(f.snapshot(suite))), name)
	}
}

func TestHostWithoutSources(t *testing.T) {
	privateApt(t, nil)
	_, err := archive.HostSuite(t.Context(), "trixie")
	assert.ErrorContains(t, err, "give the suite a uri and a keyring")

	arch, err := archive.HostArchitecture(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "amd64", arch)
}

func TestClientUsesAptsProxy(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable", f.dsc("hello", "1"))
	privateApt(t, map[string]string{"etc/apt/apt.conf.d/proxy": `Acquire::HTTP::Proxy::127.0.0.1 "` + f.server.URL + `";`})
	client, err := archive.NewClient(t.Context(), f.blobs)
	require.NoError(t, err)
	suite := f.suite("stable")
	suite.URI = newFixture(t).server.URL // an empty mirror, so only the proxy has the suite
	_, err = client.Read(t.Context(), suite, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{inRelease, sourcesGz}, f.takeRequests())
}
