package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/state/journal"
)

// kill kills the daemon outright, and sees that nothing of it lives on and that
// its state is whole.
func (d *service) kill() {
	d.t.Helper()
	offspring := fixture.Descendants(d.t, d.cmd.Process.Pid)
	d.signal(syscall.SIGKILL)
	<-d.ended
	awaitEnd(d.t, offspring)
	d.ok("check")
}

func awaitEnd(tb testing.TB, pids []int) {
	tb.Helper()
	for _, pid := range pids {
		require.Eventually(tb, func() bool { return !fixture.Alive(pid) }, time.Minute, 10*time.Millisecond, "process %d lives on", pid)
	}
}

func TestKillInEveryStage(t *testing.T) {
	t.Parallel()
	type stage struct {
		event journal.Event
		words string
	}
	s := newSite(t, "sources = ['sprout']\nduration = '3s'\n")
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	// A comment that no cache has seen makes each build a real one. The payload
	// hangs, which makes locating it take long enough to be hit.
	hangs := fixture.Plants{"top": "/* " + s.state + " */\n", "body": strings.Replace(backdoor["body"], "unlink", "while (1) unlink", 1)}
	for i, stages := range [][]stage{
		{{journal.Queued, ""}, {journal.Step, "fetching"}, {journal.Step, "building sprout"}, {journal.Step, "for its corpus"}},
		{{journal.Step, "installing sprout"}, {journal.Step, "fuzzing sprout 1.2"}, {journal.Step, "locating"}, {journal.Concluded, ""}},
	} {
		s.Publish("incoming", fixture.Sprout(t, []string{"1.1", "1.2"}[i], hangs))
		for _, at := range stages {
			d := s.start(quickly)
			if d.await(at.event, at.words); strings.Contains(at.words, "fuzzing") || strings.Contains(at.words, "corpus") {
				require.Eventually(t, func() bool { return fixture.Runs(t, d.cmd.Process.Pid, "afl-fuzz") }, patience, 10*time.Millisecond)
			}
			d.kill()
		}
		s.ok("daemon", "--once")
		reports := s.reports()
		require.Len(t, reports, i+1, "one report for each release")
		assert.Equal(t, report.Suspicious, reports[i].Verdict, reports[i].Reason)
	}
	assert.Empty(t, s.once())
	s.ok("check")
}

func TestKillAmongManyQuickJobs(t *testing.T) {
	t.Parallel()
	const releases = 12
	s := newSite(t, "sources = ['tiny-*']\n")
	var uploads []string
	for i := range releases {
		uploads = append(uploads, archivetest.WriteSource(t, "tiny-"+string(rune('a'+i)), "1.0", nil))
	}
	s.Publish("incoming", uploads...)
	// Each start gets a job further, and dies at another moment around a transaction.
	for i := range releases / 3 {
		d := s.start(quickly)
		d.await(journal.Concluded, "")
		time.Sleep(time.Duration(i) * 15 * time.Millisecond)
		d.kill()
	}
	s.ok("daemon", "--once")
	sources := map[string]report.Verdict{}
	reports := s.reports()
	for _, r := range reports {
		sources[r.Source] = r.Verdict
	}
	assert.Len(t, reports, releases)
	assert.Len(t, sources, releases)
}

func TestAJobIsGivenUpAfterFiveInterruptions(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['sprout']\nduration = '1h'\n")
	s.Publish("incoming", fixture.Sprout(t, "1.0", nil))
	d := s.start(quickly)
	d.await(journal.Began, "")
	d.stop() // A clean stop does not count.
	for range 5 {
		d := s.start(quickly)
		d.await(journal.Began, "")
		d.kill()
	}
	assert.Contains(t, s.one(report.Inconclusive).Reason, "interrupted 5 times")
}

func TestCtrlCLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	state := fixture.StateDir(t)
	cmd := exec.CommandContext(t.Context(), "lilygate", "vet", fixture.Sprout(t, "1.0", nil), fixture.Sprout(t, "1.1", harmless),
		"--recipe", fixture.Path(t, "recipes", "sprout"), "--state-dir", state)
	require.NoError(t, cmd.Start())
	require.Eventually(t, func() bool { return fixture.Runs(t, cmd.Process.Pid, "afl-fuzz") }, patience, 10*time.Millisecond)
	offspring := fixture.Descendants(t, cmd.Process.Pid)
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	require.NoError(t, err)
	cache, err := filepath.EvalSymlinks(filepath.Join(state, "sandbox"))
	require.NoError(t, err)
	assert.NotContains(t, string(mounts), cache, "no mount is ever made on the host")

	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.Error(t, cmd.Wait())
	assert.Equal(t, statusInterrupted, cmd.ProcessState.ExitCode())
	for _, pid := range offspring {
		assert.False(t, fixture.Alive(pid))
	}
}
