package cluster

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"lilygate/internal/archive"
	"lilygate/internal/blob"
	"lilygate/internal/campaign"
	"lilygate/internal/fixture"
	"lilygate/internal/job"
	"lilygate/internal/queue"
	"lilygate/internal/report"
	"lilygate/internal/source"
)

func newEnd(t *testing.T, broker *fixture.Broker, user string) End {
	t.Helper()
	blobs, err := blob.Open(t.TempDir())
	require.NoError(t, err)
	end := End{Cluster: broker.Cluster(user), Version: "test", Architecture: "amd64", Blobs: blobs, Log: zerolog.Nop}
	end.Lease = 12 * time.Second
	return end
}

func newPool(t *testing.T, broker *fixture.Broker) *Pool {
	t.Helper()
	end := newEnd(t, broker, "daemon")
	client, err := archive.NewClient(t.Context(), end.Blobs)
	require.NoError(t, err)
	p, err := NewPool(end, client, func() {})
	require.NoError(t, err)
	t.Cleanup(p.Close)
	t.Cleanup(p.Serve(t.Context()))
	require.NoError(t, p.Reach(t.Context()))
	return p
}

type performer func(context.Context, *Assignment) (campaign.Result, error)

// hire runs a worker until the test ends.
func hire(t *testing.T, broker *fixture.Broker, name string, perform performer) {
	t.Helper()
	m := &Member{End: newEnd(t, broker, name), Slots: 1, Perform: perform, Alive: func(string) {}}
	m.Drain = time.Millisecond
	ended := make(chan error)
	go func() { ended <- m.Work(t.Context()) }()
	t.Cleanup(func() { require.NoError(t, <-ended) })
}

type lender struct {
	job job.Job
}

func (lender) Begin(campaign.Stage, string) func() { return func() {} }
func (lender) Progress(campaign.Progress)          {}
func (l lender) Order() (job.Order, error)         { return job.Order{Job: l.job}, nil }
func (lender) Taken(_, _ string) error             { return nil }
func (lender) Lost(cause *LostError) error         { return cause }

func store(t *testing.T, blobs *blob.Store, text string) parcel {
	t.Helper()
	sum, size, err := blobs.Put(strings.NewReader(text), int64(len(text)))
	require.NoError(t, err)
	return parcel{SHA256: sum, Size: size}
}

// newJob makes one whose files the pool has.
func newJob(t *testing.T, p *Pool, name string) job.Job {
	t.Helper()
	file := store(t, p.Blobs, name)
	return job.Job{Pair: job.Pair{New: job.Release{Package: source.Package{Name: name, Version: "1", Files: []source.File{{SHA256: file.SHA256}}}}}}
}

func lend(t *testing.T, p *Pool, j job.Job, priority queue.Priority) *Loan {
	t.Helper()
	return p.Lend(t.Context(), Terms{Token: NewToken(), Priority: priority, Job: j}, lender{j})
}

func finish(t *testing.T, l *Loan) (campaign.Result, error) {
	t.Helper()
	defer l.End()
	return l.Wait(t.Context())
}

func baseline(j job.Job) campaign.Result {
	r := report.New(j.New.Package.Name, report.Release{Version: j.New.Package.Version, Digest: j.New.Package.Digest()})
	r.Targets = []report.Target{{Execs: 1}}
	r.Conclude()
	return campaign.Result{Report: r}
}
