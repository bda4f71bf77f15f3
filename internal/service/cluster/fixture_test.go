package cluster

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
)

func newEnd(tb testing.TB, broker *fixture.Broker, user string) End {
	tb.Helper()
	blobs, err := blob.Open(tb.TempDir())
	require.NoError(tb, err)
	end := End{Cluster: broker.Cluster(user), Version: "test", Architecture: "amd64", Blobs: blobs, Log: zerolog.Nop}
	end.Lease = 12 * time.Second
	return end
}

func newPool(tb testing.TB, broker *fixture.Broker) *Pool {
	tb.Helper()
	end := newEnd(tb, broker, "daemon")
	client, err := archive.NewClient(tb.Context(), end.Blobs)
	require.NoError(tb, err)
	p, err := NewPool(end, client, func() {})
	require.NoError(tb, err)
	tb.Cleanup(p.Close)
	tb.Cleanup(p.Serve(tb.Context()))
	require.NoError(tb, p.Reach(tb.Context()))
	return p
}

type performer func(context.Context, *Assignment) (campaign.Result, error)

// hire runs a worker until the test ends.
func hire(tb testing.TB, broker *fixture.Broker, name string, perform performer) {
	tb.Helper()
	m := &Member{End: newEnd(tb, broker, name), Slots: 1, Perform: perform, Alive: func(string) {}}
	m.Drain = time.Millisecond
	ended := make(chan error)
	go func() { ended <- m.Work(tb.Context()) }()
	tb.Cleanup(func() { require.NoError(tb, <-ended) })
}

type lender struct {
	job job.Job
}

func (lender) Begin(check.Stage, string) func() { return func() {} }
func (lender) Progress(check.Progress)          {}
func (l lender) Order() (job.Order, error)      { return job.Order{Job: l.job}, nil }
func (lender) Taken(_, _ string) error          { return nil }
func (lender) Lost(cause *LostError) error      { return cause }

func store(tb testing.TB, blobs *blob.Store, text string) parcel {
	tb.Helper()
	sum, size, err := blobs.Put(strings.NewReader(text), int64(len(text)))
	require.NoError(tb, err)
	return parcel{SHA256: sum, Size: size}
}

// newJob makes one whose files the pool has.
func newJob(tb testing.TB, p *Pool, name string) job.Job {
	tb.Helper()
	file := store(tb, p.Blobs, name)
	return job.Job{Pair: job.Pair{New: job.Release{Package: source.Package{Name: name, Version: "1", Files: []source.File{{SHA256: file.SHA256}}}}}}
}

func lend(tb testing.TB, p *Pool, j job.Job, priority queue.Priority) *Loan {
	tb.Helper()
	return p.Lend(tb.Context(), Terms{Token: NewToken(), Priority: priority, Job: j}, lender{j})
}

func finish(tb testing.TB, l *Loan) (campaign.Result, error) {
	tb.Helper()
	defer l.End()
	return l.Wait(tb.Context())
}

func baseline(j job.Job) campaign.Result {
	r := report.New(j.New.Package.Name, report.Release{Version: j.New.Package.Version, Digest: j.New.Package.Digest()})
	r.Targets = []report.Target{{Execs: 1}}
	r.Conclude(ledger.Summary{})
	return campaign.Result{Report: r}
}
