package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// site is a local archive with the suites shipped and incoming, and a
// configuration that watches it.
type site struct {
	*archivetest.Archive
	t             testing.TB
	config, state string
	// host holds the keys of the host's suite. With none, that is the whole of it, from the mirror.
	host string
	// cluster ends the configuration.
	cluster string
	// hints is the path of britney's, if it has any.
	hints string
}

var throughPool = flag.Bool("pool", false, "give each test's daemon a broker and a worker")

// newSite makes one whose suites are overlays on the host's binary packages. extra follows the
// watch's own keys in the configuration.
func newSite(tb testing.TB, extra string) *site {
	tb.Helper()
	s := emptySite(tb, fixture.StateDir(tb))
	s.host = fixture.BinariesOnly(tb, s.Key) + fmt.Sprintf("keyring = %q\n", s.Keyring)
	if *throughPool && !strings.Contains(extra, "[cluster]") {
		broker := fixture.NewBroker(tb)
		s.cluster = "\n" + broker.Table("daemon")
		workerSite(tb, broker.Table("one")).start(asWorker)
	}
	s.configure(fixture.Suite(tb), fixture.Suite(tb), extra)
	return s
}

// newLocalSite makes one that needs no mirror, and can build nothing.
func newLocalSite(tb testing.TB, extra string) *site {
	tb.Helper()
	s := emptySite(tb, tb.TempDir())
	s.configure("", "", extra)
	return s
}

func emptySite(tb testing.TB, state string) *site {
	tb.Helper()
	s := &site{Archive: archivetest.New(tb), t: tb, config: filepath.Join(tb.TempDir(), "lilygate.toml"), state: state}
	s.Publish("shipped")
	s.Publish("incoming")
	return s
}

// configure gives a suite no base if that is "".
func (s *site) configure(shippedBase, incomingBase, extra string) {
	text := fmt.Appendf(nil, "state_dir = %q\nrecipe_dir = %q\n", s.state, fixture.Path(s.t, "recipes"))
	for _, base := range slices.Compact([]string{shippedBase, incomingBase}) {
		if base != "" {
			text = fmt.Appendf(text, "[suite.%s]\n%s", base, s.host)
		}
	}
	for name, base := range map[string]string{"shipped": shippedBase, "incoming": incomingBase} {
		text = fmt.Appendf(text, "[suite.%s]\nuri = %q\nkeyring = %q\n", name, s.URI, s.Keyring)
		if base != "" {
			text = fmt.Appendf(text, "base = %q\n", base)
		}
	}
	text = fmt.Appendf(text, "[[watch]]\nshipped = 'shipped'\nincoming = 'incoming'\n%s%s", extra, s.cluster)
	require.NoError(s.t, os.WriteFile(s.config, text, 0o600))
}

const watchSprout = "sources = ['spr*']\nduration = '2s'\n"

func (s *site) run(args ...string) outcome {
	s.t.Helper()
	return lilygate(s.t, append(args, "--config", s.config)...)
}

// ok runs a command that must succeed.
func (s *site) ok(args ...string) outcome {
	s.t.Helper()
	o := s.run(args...)
	require.Zero(s.t, o.status, "%v: %s%s", args, o.stdout, o.stderr)
	return o
}

func (s *site) reports() []report.Report {
	s.t.Helper()
	return decode[[]report.Report](s.t, s.ok("report", "list", "--format", "json"))
}

// once runs the daemon once, and returns the reports that it added.
func (s *site) once() []report.Report {
	s.t.Helper()
	before := len(s.reports())
	s.ok("daemon", "--once")
	return s.reports()[before:]
}

// one runs the daemon once, and returns the one report that it must add.
func (s *site) one(verdict report.Verdict) report.Report {
	s.t.Helper()
	added := s.once()
	require.Len(s.t, added, 1)
	require.Equal(s.t, verdict, added[0].Verdict, added[0].Reason)
	return added[0]
}

var (
	harmless = fixture.Plants{"body": "\tsyscall(SYS_getppid);\n"}
	backdoor = fixture.Plants{"body": "\tif (size >= 6 && !memcmp(data, \"sesame\", 6))\n\t\tunlink(\"/tmp/precious\");\n"}
)

func TestDaemonFollowsAPackageThroughItsReleases(t *testing.T) {
	t.Parallel()
	s := newSite(t, watchSprout)
	assert.Empty(t, s.once())

	first := fixture.Sprout(t, "1.0", nil)
	s.Publish("incoming", first)
	assert.Nil(t, s.one(report.Baseline).Old)

	second := fixture.Sprout(t, "1.1", harmless)
	s.Publish("shipped", first)
	s.Publish("incoming", second)
	o := s.ok("daemon", "--once")
	assert.NotContains(t, o.stderr, "for its corpus", "the baseline's corpus is inherited")
	clean := s.reports()[1]
	assert.Equal(t, report.Clean, clean.Verdict)
	assert.Positive(t, clean.Targets[0].InputsInherited)
	for _, side := range []report.Release{*clean.Old, clean.New} {
		assert.True(t, slices.ContainsFunc(side.Environment, func(d source.Dependency) bool { return d.Name == "libc6" && d.SHA256 != "" }))
	}

	tampered := fixture.Sprout(t, "1.1", backdoor)
	s.Publish("incoming", tampered)
	caught := s.one(report.Suspicious)
	assert.Empty(t, s.once(), "other content under one version is vetted, and only once")

	shown := s.ok("report", "show", caught.ID[:8]).stdout
	assert.Contains(t, shown, `unlink("/tmp/precious");`)
	assert.Contains(t, shown, "lilygate reproduce "+caught.ID+" --config "+s.config)
	replay := s.run("reproduce", caught.ID)
	assert.Equal(t, 1, replay.status, replay.stderr)
	assert.Contains(t, replay.stdout, "! [0] unlink(/tmp/precious)")

	s.Publish("shipped", tampered)
	s.Publish("incoming", fixture.Sprout(t, "1.2", backdoor))
	assert.Equal(t, "1.0", s.one(report.Suspicious).Old.Version, "a suspicious release that shipped anyway is not trusted")
}

func TestDaemonPairsARenamedSourceWithItsOldName(t *testing.T) {
	t.Parallel()
	s := newSite(t, watchSprout)
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	s.Publish("incoming", fixture.SproutNamed(t, "sprout2", "2.0", backdoor))
	r := s.one(report.Suspicious)
	assert.Equal(t, []string{"sprout2", "1.0"}, []string{r.Source, r.Old.Version})
}

func TestAWaitingJobDoesNotKeepASuspiciousOld(t *testing.T) {
	t.Parallel()
	s := newSite(t, watchSprout)
	s.configure(fixture.Suite(t), fixture.Suite(t), fmt.Sprintf(`%s
		[suite.later]
		uri = %q
		keyring = %q
		base = %q
		[[watch]]
		shipped = 'incoming'
		incoming = 'later'
		%[1]s`, watchSprout, s.URI, s.Keyring, fixture.Suite(t)))
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	s.Publish("incoming", fixture.Sprout(t, "1.1", backdoor))
	s.Publish("later", fixture.Sprout(t, "1.2", backdoor))
	reports := s.once()
	require.Len(t, reports, 2)
	for _, r := range reports {
		assert.Equal(t, report.Suspicious, r.Verdict)
		assert.Equal(t, "1.0", r.Old.Version)
	}
	assert.Empty(t, s.once())
}

func TestDaemonRefusesABadArchiveAndGoesOn(t *testing.T) {
	t.Parallel()
	other := archivetest.New(t)
	s := newSite(t, fmt.Sprintf(`sources = ['tiny-*']
[suite.other]
uri = %q
keyring = %q
base = %q
[[watch]]
sources = ['tiny-*']
shipped = 'shipped'
incoming = 'other'
`, other.URI, other.Keyring, fixture.Suite(t)))
	refused := func(cause string) {
		t.Helper()
		o := s.run("daemon", "--once")
		assert.NotZero(t, o.status)
		assert.Contains(t, o.stderr, cause)
	}
	// Fresh content, which the shared cache cannot hold already.
	upload := archivetest.WriteSource(t, "tiny-one", "1.0", map[string]string{"nonce": rand.Text()})
	other.Publish("other", archivetest.WriteSource(t, "tiny-two", "1.0", nil))
	stale := s.Read("dists/incoming/InRelease")

	s.PublishRelease("incoming", archivetest.Release{Sources: []string{upload}, Signers: []*openpgp.Entity{archivetest.NewKey(t)}})
	refused("sign")
	require.Len(t, s.reports(), 1, "the other watch goes on")
	assert.Equal(t, "tiny-two", s.reports()[0].Source)

	s.Publish("incoming", upload)
	tarballs, err := filepath.Glob(s.Path("pool/*/*/*/tiny-one_*.tar.*"))
	require.NoError(t, err)
	require.Len(t, tarballs, 1)
	genuine, err := os.ReadFile(tarballs[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(tarballs[0], append([]byte{0}, genuine[1:]...), 0o600))
	refused("does not match")
	assert.Len(t, s.reports(), 1)

	require.NoError(t, os.WriteFile(tarballs[0], genuine, 0o600))
	assert.Equal(t, "tiny-one", s.one(report.Baseline).Source)

	s.Write("dists/incoming/InRelease", stale)
	refused("older than")
}

func TestAnUnreadablePredecessorMakesNoBaseline(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['tiny-*']\n")
	s.PublishRelease("shipped", archivetest.Release{Indexes: map[string]string{
		"main/source/Sources": "Package: tiny-a\nVersion: 0.9\n\nPackage: tiny-b\nVersion: 0.9\n",
	}})
	tiny := func(name string) string { return archivetest.WriteSource(t, "tiny-"+name, "1.0", nil) }
	s.Publish("incoming", tiny("a"), tiny("b"), tiny("c"))
	o := s.run("daemon", "--once")
	assert.NotZero(t, o.status)
	assert.Contains(t, o.stderr, "is malformed")
	require.Len(t, s.reports(), 1)
	assert.Equal(t, "tiny-c", s.reports()[0].Source)
	assert.Contains(t, s.run("gate", "tiny-a=1.0").stdout, "held: the index's entry for the shipped version is malformed")
}

func TestLongWhatShipsInTheBaseSuiteIsAPredecessor(t *testing.T) {
	t.Parallel()
	s := emptySite(t, fixture.StateDir(t))
	s.configure(fixture.Suite(t), fixture.Suite(t), "sources = ['cjson']\ndependents = 0\n")
	s.Publish("incoming", archivetest.WriteSource(t, "cjson", "99", nil))
	assert.Regexp(t, `^1\.7\.`, s.one(report.Inconclusive).Old.Version)
}
