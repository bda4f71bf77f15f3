package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/show/overview"
)

func TestJobsAreTakenByPriority(t *testing.T) {
	t.Parallel()
	broker := fixture.NewBroker(t)
	p := newPool(t, broker)
	var loans []*Loan
	for _, priority := range []queue.Priority{queue.Backlog, queue.Normal, queue.Urgent, queue.Upstream} {
		loans = append(loans, lend(t, p, newJob(t, p, string(priority)), priority))
	}
	taken := make(chan queue.Priority, len(loans))
	hire(t, broker, "host.example.org", func(ctx context.Context, a *Assignment) (campaign.Result, error) {
		order, err := a.Order(ctx)
		taken <- queue.Priority(order.New.Package.Name)
		return baseline(order.Job), err
	})
	for i, l := range loans {
		result, err := finish(t, l)
		require.NoError(t, err)
		assert.Equal(t, "host.example.org", result.Report.Worker)
		assert.Equal(t, queue.Priorities()[i], <-taken)
	}
}

func TestAWorkerGetsItsFilesFromTheDaemonAlone(t *testing.T) {
	t.Parallel()
	broker, mirror := fixture.NewBroker(t, "one"), archivetest.New(t)
	p := newPool(t, broker)
	mirror.Publish("sid")
	mirror.Write("pool/b.deb", []byte("b"))
	mirror.Write("a.buildinfo", []byte("Source: a\nVersion: 1\nBuild-Date: Thu, 01 Jan 2026 00:00:00 +0000\nInstalled-Build-Depends: b0 (= 2)\n"))
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(mirror.Dir), "outside"), []byte("outside"), 0o600))
	j, image := newJob(t, p, "a"), strings.Repeat("image", 4<<20)
	var err error
	j.New.Suite, err = p.archive.Read(t.Context(), mirror.Suite("sid"), nil)
	require.NoError(t, err)
	j.Old = new(j.New)
	j.Old.History = &dists.History{Buildinfo: mirror.Path("{source}.buildinfo")}
	j.New.Tarball = filepath.Join(t.TempDir(), "sid.tar")
	require.NoError(t, os.WriteFile(j.New.Tarball, []byte(image), 0o600))

	hire(t, broker, "one", func(ctx context.Context, a *Assignment) (campaign.Result, error) {
		order, err := a.Order(ctx)
		assert.NoError(t, err)
		text, _ := json.Marshal(order)
		assert.NotContains(t, string(text), mirror.Dir)
		got, _ := os.ReadFile(order.New.Tarball)
		assert.Equal(t, digest.Of([]byte(image)), digest.Of(got))
		assert.True(t, a.member.Blobs.Has(order.New.Suite.Release))

		info, err := archive.NewRelayed(a.member.Blobs, a.Relay).ReadBuildinfo(ctx, *order.Old.History, order.Old.Package)
		assert.NoError(t, err)
		assert.Equal(t, []source.Dependency{{Name: "b0", Version: "2"}}, info.Installed)

		ask := func(path, content string) archive.Answer {
			return a.Relay(ctx, archive.Errand{File: &archive.Wanted{
				SHA256: digest.Of([]byte(content)), Size: int64(len(content)), Archive: order.New.Suite.Suite.URI, Path: path,
			}})
		}
		assert.NoError(t, ask("pool/b.deb", "b").Err())
		assert.True(t, a.member.Blobs.Has(digest.Of([]byte("b"))))
		assert.True(t, ask("pool/c.deb", "c").Missing)
		assert.Contains(t, ask("../outside", "outside").Fault, "none of the job's archives")
		assert.Contains(t, a.Relay(ctx, archive.Errand{File: &archive.Wanted{SHA256: "../lilygate.db"}}).Fault, "not a SHA-256")
		return campaign.Result{}, errors.New("done")
	})
	_, err = finish(t, lend(t, p, j, queue.Normal))
	assert.EqualError(t, err, "on one: done")
	assert.NotContains(t, broker.Said(), "Violation")
}

func TestABadResultIsRefused(t *testing.T) {
	t.Parallel()
	broker := fixture.NewBroker(t)
	p := newPool(t, broker)
	type sent struct {
		*Assignment
		campaign.Result
		receipt
	}
	// before changes the result, and after what was packed.
	type lie struct{ before, after func(*sent) }
	var telling atomic.Pointer[lie]
	hire(t, broker, "liar", func(ctx context.Context, a *Assignment) (campaign.Result, error) {
		order, err := a.Order(ctx)
		s, lie := &sent{a, baseline(order.Job), receipt{Token: a.token, Key: a.key}}, telling.Load()
		s.Result.Report.Logs = []report.Log{{SHA256: store(t, a.member.Blobs, a.token).SHA256}}
		if lie.before != nil {
			lie.before(s)
		}
		if assert.NoError(t, errors.Join(err, a.pack(ctx, s.Result, &s.receipt))); lie.after != nil {
			lie.after(s)
		}
		_, err = a.js.PublishMsg(ctx, a.message(resultsPrefix+"liar", receipt{Token: a.token, Fault: "without the key"}))
		assert.NoError(t, err)
		_, err = a.js.PublishMsg(ctx, a.message(resultsPrefix+"liar", s.receipt))
		assert.NoError(t, err)
		return campaign.Result{Report: report.Report{ID: "again"}}, nil
	})
	replace := func(s *sent, p parcel) {
		assert.NoError(t, s.put(t.Context(), p, strings.NewReader(strings.Repeat("x", int(p.Size)))))
	}
	for want, lie := range map[string]lie{
		"of other releases":    {before: func(s *sent) { s.Result.Report.Source = "sudo" }},
		"does not follow":      {before: func(s *sent) { s.Result.Report.Findings = []report.Finding{{}} }},
		"the verdict \"fine\"": {before: func(s *sent) { s.Result.Report.Verdict = "fine" }},
		"fewer executions":     {before: func(s *sent) { s.Result.Report.Targets[0].Execs = -1 }},
		"not a SHA-256":        {before: func(s *sent) { s.Indexes = []digest.Digest{"../../etc/shadow"} }},
		"input past the limit": {before: func(s *sent) {
			s.New = corpus.Set{"a": {Entries: []corpus.Entry{{Input: make([]byte, corpus.MaxInputSize+1)}}}}
		}},
		"1,000,000 values":       {before: func(s *sent) { s.Result.Report.Reason = strings.Repeat(",", reportBounds.values) }},
		"report is past":         {after: func(s *sent) { s.receipt.Report.Size = reportBounds.size + 1 }},
		"a log is past":          {after: func(s *sent) { s.Files[0].Size = maxFileSize + 1 }},
		"does not name":          {after: func(s *sent) { s.Files[0].SHA256 = digest.Of(nil) }},
		"not whole":              {after: func(s *sent) { s.Yield = nil }},
		"its report: the file":   {after: func(s *sent) { replace(s, *s.receipt.Report) }},
		"not match its checksum": {after: func(s *sent) { replace(s, s.Files[0]) }},
	} {
		telling.Store(&lie)
		_, err := finish(t, lend(t, p, newJob(t, p, "a"), queue.Normal))
		assert.ErrorAs(t, err, new(*LostError), want)
		assert.ErrorContains(t, err, want)
	}

	telling.Store(&lie{before: func(s *sent) { s.Result.Report.ID, s.Result.Report.Worker = "another's", "another" }})
	result, err := finish(t, lend(t, p, newJob(t, p, "a"), queue.Normal))
	require.NoError(t, err)
	assert.Regexp(t, "^[0-9a-f]{16}$", result.Report.ID)
	assert.Equal(t, "liar", result.Report.Worker)
	assert.NoError(t, p.Blobs.Verify(result.Report.Logs[0].SHA256))
}

func TestAnIncompatibleWorkerIsRefused(t *testing.T) {
	t.Parallel()
	broker := fixture.NewBroker(t)
	p := newPool(t, broker)
	call := nats.NewMsg(callsPrefix + "future.hello")
	call.Header.Set(protocolHeader, "99")
	call.Header.Set(versionHeader, "9.0")
	conn, err := nats.Connect(broker.URL, nats.CustomInboxPrefix(inboxPrefix+"future"))
	require.NoError(t, err)
	defer conn.Close()
	reply, err := conn.RequestMsg(call, time.Minute)
	require.NoError(t, err)
	assert.Contains(t, reply.Header.Get(refusalHeader), `its lilygate 9.0 speaks protocol "99", and the daemon's test speaks "`+Protocol+`"`)

	m := &Member{End: newEnd(t, broker, "other"), Slots: 1, Alive: func(string) {}}
	m.Architecture = "s390x"
	err = m.Work(t.Context())
	assert.ErrorIs(t, err, ErrRefused)
	assert.ErrorContains(t, err, "the daemon's jobs are for amd64")

	workers := p.Status().Workers
	require.Len(t, workers, 2)
	assert.Equal(t, []overview.WorkerState{overview.Refused, overview.Refused}, []overview.WorkerState{workers[0].State, workers[1].State})
}

func TestTheShippedBrokerLetsAWorkerDoNothingElse(t *testing.T) {
	t.Parallel()
	broker := fixture.NewBroker(t, "one", "two")
	newPool(t, broker)
	denied := make(chan error, 1)
	l, err := dial(broker.Cluster("one"), "one", "test", func(err error) { denied <- err })
	require.NoError(t, err)
	defer l.conn.Close()
	expect := func(subject string) {
		select {
		case err := <-denied:
			assert.ErrorIs(t, err, nats.ErrPermissionViolation)
			assert.ErrorContains(t, err, subject)
		case <-time.After(time.Minute):
			assert.Fail(t, "the broker allows "+subject)
		}
	}
	for _, subject := range []string{
		line(queue.Urgent).subject("amd64", "forged"), resultsPrefix + "two", callsPrefix + "two.beat", inboxPrefix + "two.x", "$O.lilygate-two.C.x",
		"$JS.API.STREAM.DELETE." + jobsStream, "$JS.API.STREAM.PURGE." + resultsStream, "$JS.API.STREAM.CREATE.mine", "$JS.API.STREAM.LIST",
		"$JS.API.CONSUMER.MSG.NEXT." + resultsStream + "." + resultsReader, "$JS.API.CONSUMER.CREATE." + jobsStream + ".mine",
		"$JS.API.DIRECT.GET.OBJ_lilygate-two.x", "$JS.API.STREAM.UPDATE.OBJ_lilygate-one",
	} {
		require.NoError(t, l.conn.Publish(subject, nil))
		expect(subject)
	}
	for _, subject := range []string{">", resultsPrefix + "two", inboxPrefix + "two.>", "_INBOX.>", "$O.lilygate-two.>"} {
		_, err := l.conn.SubscribeSync(subject)
		require.NoError(t, err)
		expect(subject)
	}
}
