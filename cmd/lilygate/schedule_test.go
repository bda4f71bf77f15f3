package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/state/journal"
)

func TestANewerUploadInterruptsACampaign(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['sprout']\nduration = '1h'\nuploads = 'interrupt'\nschedule = '@every 1s'\n")
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	s.Publish("incoming", fixture.Sprout(t, "1.1", harmless))
	d := s.start()
	d.await(journal.Step, "fuzzing")

	s.Publish("incoming", fixture.Sprout(t, "1.2", backdoor))
	d.await(journal.Withdrawn, "sprout 1.1: a newer upload takes its place")
	d.await(journal.Began, "sprout 1.2: vetting against 1.0")
	d.stop()
	assert.Empty(t, s.reports())
	assert.Contains(t, s.run("status").stderr, "no daemon answers")
}

func TestFreshUploadsPassTheBacklog(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['sprout', 'tiny-*']\nduration = '1h'\n[resources]\ncores = 1\n")
	tiny := func(name string) string { return archivetest.WriteSource(t, "tiny-"+name, "1.0", nil) }
	uploads := []string{fixture.Sprout(t, "1.0", nil), tiny("old-a"), tiny("old-b")}
	s.Publish("incoming", uploads...)
	d := s.start()
	d.await(journal.Began, "sprout")

	// reprepro calls its hook before it writes the indexes.
	assert.Empty(t, s.jobs("enqueue", "--reprepro", "add", "incoming", "dsc", "main", "source", "tiny-fresh", "1.0", "pool/x"))
	s.Publish("incoming", append(uploads, tiny("fresh"))...)
	d.await(journal.Queued, "tiny-fresh")
	s.ok("enqueue", "tiny-old-b")

	var order []string
	for _, j := range s.jobs("queue") {
		order = append(order, j.Source+" "+string(j.Priority))
	}
	assert.Equal(t, []string{"tiny-old-b urgent", "sprout normal", "tiny-fresh normal", "tiny-old-a backlog"}, order)
	s.ok("cancel", "sprout")
	for _, name := range []string{"tiny-old-b", "tiny-fresh", "tiny-old-a"} {
		d.await(journal.Concluded, name)
	}
	d.stop()
}

func TestCampaignsRunSideBySide(t *testing.T) {
	t.Parallel()
	s := newSite(t, `sources = ['sprout']
duration = '1h'
[[watch]]
sources = ['cjson']
shipped = 'shipped'
incoming = 'incoming'
[resources]
cores = 2
memory = '4GiB'
[campaign]
cores = 1
memory = '2GiB'
`)
	s.Publish("incoming", fixture.Sprout(t, "1.0", nil), archivetest.WriteSource(t, "cjson", "99", nil))
	d := s.start()
	d.await(journal.Started, "campaigns at once: 2, cores for each: 1")
	d.await(journal.Concluded, "cjson 99: inconclusive")
	assert.Equal(t, queue.Running, s.jobs("queue")[0].State, "the long campaign did not hold the other up")
	d.stop()
}

func TestAFaultIsRetriedUntilItHasLasted(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['tiny-*']\n[retry]\npause = '1s'\ngive_up_after = '2s'\n")
	files := map[string]string{"nonce": s.state}
	s.Publish("incoming", archivetest.WriteSource(t, "tiny-gone", "1.0", files), archivetest.WriteSource(t, "tiny-late", "1.0", files))
	require.NoError(t, os.RemoveAll(s.Path("pool/main/tiny-gone")))
	require.NoError(t, os.Rename(s.Path("pool/main/tiny-late"), s.Path("aside")))
	d := s.start()
	d.await(journal.Postponed, "tiny-late")
	require.NoError(t, os.Rename(s.Path("aside"), s.Path("pool/main/tiny-late")))
	d.await(journal.Concluded, "")
	d.await(journal.Concluded, "")
	d.stop()

	reports := s.reports()
	slices.SortFunc(reports, func(a, b report.Report) int { return strings.Compare(a.Source, b.Source) })
	assert.Equal(t, report.Inconclusive, reports[0].Verdict)
	assert.Contains(t, reports[0].Reason, "tiny-gone_1.0")
	assert.Equal(t, report.Baseline, reports[1].Verdict)
}

func TestLongIdleHoursGrowCorporaUntilAJobComes(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['sprout']\n[budget]\nteatime = '1s'\nlunchtime = '2s'\nlonger_share = 1\nselective_share = 1\n[idle]\nhours = '0:00-0:00'\nduration = '2s'\n")
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	d := s.start()
	d.await(journal.Grown, "after 2s of fuzzing")
	d.await(journal.Grown, "after 4s of fuzzing")

	s.Publish("incoming", fixture.Sprout(t, "1.1", harmless))
	s.ok("enqueue", "sprout")
	d.await(journal.Concluded, "sprout 1.1")
	d.stop()
	r := s.reports()[0]
	assert.Positive(t, r.Targets[0].InputsInherited)
	assert.Equal(t, "selective", r.Mode)
	assert.True(t, r.Targets[0].EveryExecChecked, "the default mode's checks stay")
	assert.Equal(t, "lunchtime: drawn at random for a longer run", r.Budget)
	assert.GreaterOrEqual(t, r.Targets[0].SecondsFuzzed, 2.0)
}

func TestExcusesNameTheCandidates(t *testing.T) {
	t.Parallel()
	excuses := filepath.Join(t.TempDir(), "excuses.yaml")
	list := func(name string) {
		require.NoError(t, os.WriteFile(excuses, fmt.Appendf(nil, "sources:\n- source: %s\n  old-version: '-'\n  new-version: '1.0'\n", name), 0o600))
	}
	s := newSite(t, fmt.Sprintf("excuses = %q\n", excuses))
	s.Publish("incoming", archivetest.WriteSource(t, "tiny-a", "1.0", nil), archivetest.WriteSource(t, "tiny-b", "1.0", nil))
	for _, name := range []string{"tiny-b", "tiny-a"} {
		list(name)
		assert.Equal(t, name, s.one(report.Baseline).Source)
	}
	listed := func() int { return len(decode[[]gate.Ruling](t, s.ok("gate", "--format", "json"))) }
	assert.Equal(t, 2, listed(), "a release leaves the gate when it leaves the archive, not the excuses")
	s.Publish("incoming")
	s.ok("daemon", "--once")
	assert.Zero(t, listed())
}
