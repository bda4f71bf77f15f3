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

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/service/plan"
	"lilygate/internal/state/journal"
)

// ash returns a suite with one version of a source, and a build of it whose program has a body.
func ash(t *testing.T, dsc, version, suffix, body string) archivetest.Release {
	t.Helper()
	arch, err := archive.HostArchitecture(t.Context())
	require.NoError(t, err)
	dir := t.TempDir()
	shell(t, dir, "mkdir -p usr/bin\n"+compiled(body))
	return archivetest.Release{Sources: []string{dsc}, Binaries: []archivetest.Binary{{
		Name: "ash", Source: "ash (" + version + ")", Version: version + suffix, Architecture: arch,
		Files: map[string]string{"usr/bin/ash": readFile(t, dir+"/usr/bin/ash")},
	}}}
}

const keyedShell = `return n == 7 ? system("true") : 0;`

func TestTheDaemonScreensWhatTheArchiveHasBuilt(t *testing.T) {
	t.Parallel()
	private, public := fixture.VerdictKeys(t)
	verdicts := t.TempDir()
	const watchAsh = "sources = ['ash', 'ahs']\ndepth = 'screen'\n"
	s := newGatedSite(t, watchAsh, fmt.Sprintf("[export]\nkey = %q\ndir = %q", private, verdicts))
	second := archivetest.WriteSource(t, "ash", "2", nil)
	honest := ash(t, second, "2", "", "return n > 7;")
	s.PublishRelease("shipped", ash(t, archivetest.WriteSource(t, "ash", "1", nil), "1", "", "return 0;"))
	s.PublishRelease("incoming", honest)

	before := readFile(t, filepath.Join(s.state, "lilygate.db"))
	o := s.ok("plan", "--format", "json")
	p := decode[plan.Plan](t, o)
	assert.Equal(t, []int{1, 1, 1, 0}, []int{p.Candidates, p.Held, p.Screens, p.Campaigns})
	assert.Equal(t, plan.Screen, p.Packages[0].Depth)
	assert.Contains(t, o.stderr, "neither suite has the source ahs")
	assert.Equal(t, before, readFile(t, filepath.Join(s.state, "lilygate.db")), "a plan changes nothing")
	assert.False(t, s.blocks("ash"))

	assert.Equal(t, report.Screen, s.one(report.Clean).Depth)
	assert.False(t, s.blocks("ash"))

	derivative := *s
	derivative.config, derivative.state = filepath.Join(t.TempDir(), "lilygate.toml"), fixture.StateDir(t)
	derivative.cluster = ""
	derivative.configure(fixture.Suite(t), fixture.Suite(t), fmt.Sprintf("%sverdicts = %q\nverdicts_key = %q\n", watchAsh, verdicts, public))
	assert.Contains(t, derivative.one(report.Clean).Reason, "It was not examined here")

	s.PublishRelease("shipped", honest)
	s.PublishRelease("incoming", ash(t, second, "2", "+b1", keyedShell))
	assert.Contains(t, s.ok("plan").stdout, "screen: only its binary packages are new")
	caught := s.one(report.Suspicious)
	assert.True(t, s.blocks("ash"), "a binNMU is screened")
	assert.Equal(t, 1, s.run("reproduce", caught.ID).status)

	listed := decode[[]report.Report](t, s.ok("report", "list", "--status", "open", "--search", "ash", "--format", "json"))
	require.Len(t, listed, 1)
	assert.Equal(t, caught.ID, listed[0].ID)
	assert.Equal(t, statusUsage, s.run("report", "list", "--verdict", "fine").status)
	assert.Equal(t, 1, decode[gate.Account](t, s.ok("migrations", "--since", "1d", "--format", "json")).ByExamination[gate.Screened])
	assert.Contains(t, s.ok("migrations").stdout, "2 migrations: 0 run (0.0%), 1 screened (50.0%), 1 unexamined", "version 1 came unseen")
	s.ok("check")
}

func TestAWorkerScreensBesideItsCampaign(t *testing.T) {
	t.Parallel()
	p := newPool(t, fixture.NewBroker(t, "one"), "sources = ['ash', 'long']\ndependents = 0\n", longLease)
	long := building(t, "long", "1", "sleep 600")
	p.Publish("incoming", long)
	p.daemon = p.start(quickly)
	workerSite(t, p.broker.Table("one")).start(quickly, asWorker)
	p.daemon.await(journal.Pooled, "long 1: taken by")

	upload := ash(t, archivetest.WriteSource(t, "ash", "2", map[string]string{"nonce": p.state}), "2", "", keyedShell)
	upload.Sources = append(upload.Sources, long)
	p.PublishRelease("shipped", ash(t, archivetest.WriteSource(t, "ash", "1", nil), "1", "", "return 0;"))
	p.PublishRelease("incoming", upload)
	require.NoError(t, os.RemoveAll(p.Path("pool/main/ash/ash_2.tar.gz")), "a screen needs no source")
	p.ok("poll")
	p.daemon.await(journal.Concluded, "ash 2: suspicious")
	assert.Equal(t, "one", p.reports()[0].Worker)

	assert.Contains(t, p.ok("pause").stdout, "paused by")
	assert.Contains(t, p.ok("queue", "--limit", "1").stdout, "1 more job not listed")
	assert.Len(t, p.jobs("cancel", "*"), 2)
	assert.NotContains(t, p.broker.Said(), "Violation")
	p.daemon.stop()
}

func TestASinglePassTakesCommandsAndStopsAsTheDaemonDoes(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['long']\ndependents = 0\n")
	s.Publish("incoming", building(t, "long", "1", "sleep 600"))
	d := s.start(func(cmd *exec.Cmd) { cmd.Args = append(cmd.Args, "--once") })
	d.await(journal.Began, "long")
	assert.Contains(t, s.ok("status").stdout, "vetting long 1")
	d.stop()
}

func TestAnOperandFindsAConfiguredSuite(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['ash']\n")
	stale := func(r archivetest.Release) archivetest.Release {
		r.Fields = map[string]string{"Valid-Until": "Sat, 01 Jan 2000 00:00:00 UTC"}
		return r
	}
	s.PublishRelease("shipped", ash(t, archivetest.WriteSource(t, "ash", "1", nil), "1", "", "return 0;"))
	s.PublishRelease("incoming", stale(ash(t, archivetest.WriteSource(t, "ash", "2", nil), "2", "", "return n > 7;")))
	assert.Contains(t, s.run("screen", "ash/shipped", "ash/incoming").stderr, "check_valid_until")
	config := strings.Replace(readFile(t, s.config), "[suite.incoming]\n", "[suite.incoming]\ncheck_valid_until = false\n", 1)
	require.NoError(t, os.WriteFile(s.config, []byte(config), 0o600))
	s.ok("screen", "ash/shipped", "ash/incoming")
}
