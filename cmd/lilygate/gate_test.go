package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/journal"
)

func readFile(tb testing.TB, path string) string {
	tb.Helper()
	content, err := os.ReadFile(path)
	require.NoError(tb, err)
	return string(content)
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
	pulled := func() []string { return suitesWith(reprepro, "sprout", "1.1") }
	reprepro("includedsc", "incoming", upload)
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	s.Publish("incoming", upload)

	d := s.start(quickly)
	id := d.await(journal.Concluded, "sprout 1.1: suspicious")["report"].(string)
	d.await(journal.Fault, "could not tell the team")
	assert.Empty(t, pulled())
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
	assert.Empty(t, pulled())

	assert.Contains(t, s.ok("report", "accept", id, "--reason", "its own file").stdout, "passes: a reviewer accepted it")
	assert.Equal(t, everySuite, pulled())
	record := decode[review.Record](t, s.ok("report", "show", id, "--format", "json"))
	assert.Equal(t, []any{report.Suspicious, review.Accepted, "its own file"}, []any{record.Verdict, record.Status, record.Decisions[0].Reason})
}

func TestBreakingTheBuildIsNoWayThrough(t *testing.T) {
	t.Parallel()
	hints := filepath.Join(t.TempDir(), "hints")
	s := newSite(t, fmt.Sprintf("%s[gate]\nbritney_hints = %q\n", watchSprout, hints))
	s.ok("poll")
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
