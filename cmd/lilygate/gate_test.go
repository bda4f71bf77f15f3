package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/gate"
	"lilygate/internal/journal"
	"lilygate/internal/report"
	"lilygate/internal/review"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// newReprepro makes an archive in which the suites open and shut both pull from
// incoming through a filter. They differ in what they do with a source that it does not list.
func newReprepro(t *testing.T, filter string) func(args ...string) string {
	t.Helper()
	dir, distributions, pulls := t.TempDir(), "Codename: incoming\nArchitectures: source\nComponents: main\n", ""
	for suite, otherwise := range map[string]string{"open": "install", "shut": "hold"} {
		distributions += fmt.Sprintf("\nCodename: %s\nArchitectures: source\nComponents: main\nPull: %[1]s\n", suite)
		pulls += fmt.Sprintf("Name: %s\nFrom: incoming\nFilterSrcList: %s %s\n\n", suite, otherwise, filter)
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "conf"), 0o700))
	for name, text := range map[string]string{"distributions": distributions, "pulls": pulls} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "conf", name), []byte(text), 0o600))
	}
	return func(args ...string) string {
		t.Helper()
		out, err := exec.CommandContext(t.Context(), "reprepro", append([]string{"--basedir", dir}, args...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
}

// startSMTP starts a mail server that keeps what it gets in a maildir.
func startSMTP(t *testing.T, address, maildir string) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	server := exec.CommandContext(ctx, "/usr/bin/python3", "-m", "aiosmtpd", "--nosetuid", "--listen", address, "--class", "aiosmtpd.handlers.Mailbox", maildir)
	require.NoError(t, server.Start())
	require.Eventually(t, func() bool {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return err == nil && conn.Close() == nil
	}, patience, 50*time.Millisecond)
	return func() {
		cancel()
		_ = server.Wait()
	}
}

func TestAFindingHoldsRepreproAndIsMailedOnce(t *testing.T) {
	t.Parallel()
	filter, maildir, smtp := filepath.Join(t.TempDir(), "filter"), filepath.Join(t.TempDir(), "mail"), fixture.FreePort(t)
	s := newSite(t, fmt.Sprintf(`%s
		[gate]
		reprepro_filter = %q
		[mail]
		to = "team@example.org"
		from = "lilygate@example.org"
		smtp = %q
		[retry]
		pause = "1s"`, watchSprout, filter, smtp))
	reprepro, upload := newReprepro(t, filter), fixture.Sprout(t, "1.1", backdoor)
	pulled := func() int {
		reprepro("pull", "open", "shut")
		return strings.Count(reprepro("ls", "sprout"), "1.1") - 1
	}
	reprepro("--section", "misc", "--priority", "optional", "includedsc", "incoming", upload)
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	s.Publish("incoming", upload)

	d := s.start(quickly)
	id := d.await(journal.Concluded, "sprout 1.1: suspicious")["report"].(string)
	d.await(journal.Fault, "could not tell the team")
	assert.Zero(t, pulled())
	d.signal(syscall.SIGKILL)
	<-d.ended

	stopSMTP := startSMTP(t, smtp, maildir)
	d = s.start(quickly)
	d.await(journal.Notified, "sprout 1.1")
	d.stop()
	stopSMTP()
	defer startSMTP(t, smtp, maildir)()
	assert.Empty(t, s.once())
	mails, err := filepath.Glob(filepath.Join(maildir, "new", "*"))
	require.NoError(t, err)
	require.Len(t, mails, 1)
	assert.Contains(t, readFile(t, mails[0]), "Subject: [lilygate] sprout 1.1 is suspicious\n")
	assert.Contains(t, readFile(t, mails[0]), "X-RcptTo: team@example.org\n")
	assert.Contains(t, readFile(t, mails[0]), "deletes /tmp/precious")
	assert.Zero(t, pulled())

	assert.Contains(t, s.ok("report", "accept", id, "--reason", "its own file").stdout, "passes: a reviewer accepted it")
	assert.Equal(t, 2, pulled())
	record := decode[review.Record](t, s.ok("report", "show", id, "--format", "json"))
	assert.Equal(t, []any{report.Suspicious, review.Accepted, "its own file"}, []any{record.Verdict, record.Status, record.Decisions[0].Reason})
}

func TestBreakingTheBuildIsNoWayThrough(t *testing.T) {
	t.Parallel()
	hints := filepath.Join(t.TempDir(), "hints")
	s := newSite(t, fmt.Sprintf("%s[gate]\nbritney_hints = %q\n", watchSprout, hints))
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	s.Publish("incoming", fixture.Sprout(t, "1.1", fixture.Plants{"rules": "\tfalse\n"}))
	r := s.one(report.Inconclusive)
	assert.Contains(t, readFile(t, hints), "\nblock sprout\n", "though this is the first that lilygate sees of the package")
	assert.Equal(t, gate.Regression, decode[[]gate.Ruling](t, s.ok("gate", "--format", "json"))[0].Ground)
	assert.Contains(t, s.ok("report", "show", r.ID).stdout, "breaking the build is one way to dodge vetting")

	for release, status := range map[string]int{"sprout=1.1": 1, "sprout=1.2": 3, "unwatched=1": 0, "sprout": 2} {
		assert.Equal(t, status, s.run("gate", release).status, release)
	}
	assert.Equal(t, 2, s.run("expedite", "sprout=1.1").status, "it takes a reason")
	s.ok("expedite", "sprout=1.1", "--reason", "a fix that cannot wait")
	assert.NotContains(t, readFile(t, hints), "sprout")
}
