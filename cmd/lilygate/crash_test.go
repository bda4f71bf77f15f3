package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

// killAt starts a daemon, and kills it at the nth failpoint whose name holds words.
func (s *site) killAt(nth int, words string) {
	s.t.Helper()
	program, err := withFailpoints()
	require.NoError(s.t, err)
	d := s.start(func(cmd *exec.Cmd) {
		cmd.Path, cmd.Env = program, append(os.Environ(), fmt.Sprintf("LILYGATE_FAILPOINT=%d %s", nth, words))
	})
	d.await(plainLine, "failpoint: ")
	d.kill()
}

// killWhileFuzzing starts a daemon, and kills it once AFL++ runs for a step.
func (s *site) killWhileFuzzing(step string) {
	s.t.Helper()
	d := s.start(quickly)
	d.await(journal.Step, step)
	fuzzes := func() bool { return fixture.Runs(s.t, d.cmd.Process.Pid, "afl-fuzz") }
	require.Eventually(s.t, fuzzes, patience, 50*time.Millisecond)
	d.kill()
}

// A job is given up at its fifth interruption, so the stages are shared between two.
func TestLongKillInEveryStage(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['sprout']\nduration = '3s'\n")
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	finish := func(releases int) {
		s.ok("daemon", "--once")
		reports := s.reports()
		require.Len(t, reports, releases, "one report for each release")
		assert.Equal(t, report.Suspicious, reports[releases-1].Verdict, reports[releases-1].Reason)
	}

	// A comment that no cache has seen makes each build a real one.
	unseen := fixture.Plants{"top": "/* " + s.state + " */\n", "body": backdoor["body"]}
	s.Publish("incoming", fixture.Sprout(t, "1.1", unseen))
	for _, point := range []string{"job: queued", "fetching", "building sprout", "publish a layer"} {
		s.killAt(1, point)
	}
	s.killWhileFuzzing("for its corpus")
	finish(1)

	s.Publish("incoming", fixture.Sprout(t, "1.2", unseen))
	s.killAt(1, "installing sprout")
	s.killWhileFuzzing("fuzzing sprout 1.2")
	s.killAt(1, "locating")
	s.killAt(1, "job: filed")
	finish(2)

	assert.Empty(t, s.once())
	s.ok("check")
}

func TestKillAroundEachTransaction(t *testing.T) {
	t.Parallel()
	const first, releases = 12, 18
	s := newSite(t, "sources = ['tiny-*']\n")
	var uploads []string
	for i := range releases {
		uploads = append(uploads, archivetest.WriteSource(t, "tiny-"+string(rune('a'+i)), "1.0", nil))
	}
	s.Publish("incoming", uploads[:first]...)
	// Just before and just after each of the first commits, which take the poll as far as the queue.
	for nth := range 12 {
		s.killAt(nth+1, "transaction")
	}
	// How many jobs that has left is chance, and each point needs two.
	s.Publish("incoming", uploads...)
	for _, point := range []string{"job: marked as running", "job: about to be filed", "job: filed"} {
		s.killAt(2, point)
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
		s.killAt(1, "job: marked as running")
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
