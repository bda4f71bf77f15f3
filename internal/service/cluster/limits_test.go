package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"lilygate/internal/blob"
	"lilygate/internal/campaign"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/show/overview"
)

func TestLimitsOfAResult(t *testing.T) {
	withLogs := func(logs ...parcel) error { return receipt{Yield: &parcel{}, Files: logs}.check(true) }
	withYield := func(y yield) error {
		_, err := admit(Terms{Grow: true}, "w", report.Report{}, y, nil)
		return err
	}
	corpora := corpus.Set{}
	for i := range maxTargets + 1 {
		corpora[strconv.Itoa(i)] = corpus.Corpus{}
	}
	for want, err := range map[string]error{
		"limit of 256 files":                    withLogs(make([]parcel, maxFiles+1)...),
		"logs are past the limit of 1.0 GiB":    withLogs(append(slices.Repeat([]parcel{{Size: maxFileSize}}, 4), parcel{Size: 1})...),
		"corpora are past the limit of 256 MiB": receipt{Yield: &parcel{Size: yieldBounds.size + 1}}.check(true),
		"4,000,000 values":                      yieldBounds.check(bytes.Repeat([]byte(","), yieldBounds.values+1)),
		"limit of 1000 corpora":                 withYield(yield{Old: corpora}),
		"limit of 1000 inputs":                  withYield(yield{Referred: make([]job.Lead, maxLeads+1)}),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestLimitsOfAPool(t *testing.T) {
	p := &Pool{End: End{Log: zerolog.Nop}, changed: func() {}, workers: map[process]*presence{}}
	join := func(worker, process, slots int) error {
		name := fmt.Sprint("w", worker)
		_, err := p.hearBeat(handleOf(name), "test", beat{Name: name, Process: strconv.Itoa(process), Slots: slots, State: overview.Ready})
		return err
	}
	assert.ErrorContains(t, join(0, 0, maxSlots+1), "from 1 to 256 campaigns")
	for i := range maxWorkers {
		require.NoError(t, join(i/maxNamesakes, i, maxSlots))
		if i+1 == maxNamesakes {
			assert.ErrorContains(t, join(0, -1, 1), "32 with one name")
		}
	}
	assert.ErrorContains(t, join(maxWorkers, 0, 1), "limit of 4096 workers")

	_, err := decoded(&nats.Msg{Data: make([]byte, callBounds.size+1)}, func(b beat) (beat, error) { return b, nil })
	assert.ErrorContains(t, err, "limit of 512 KiB")
	_, err = decoded(&nats.Msg{Data: []byte("[" + strings.Repeat("0,", 50_001) + "0]")}, func(b beat) (beat, error) { return b, nil })
	assert.ErrorContains(t, err, "50,000 values")
}

func TestAJobIsSentNoMoreThanItsLimit(t *testing.T) {
	blobs, err := blob.Open(t.TempDir())
	require.NoError(t, err)
	client, err := archive.NewClient(t.Context(), blobs)
	require.NoError(t, err)
	l := &Loan{pool: &Pool{End: End{Blobs: blobs}, archive: client}}
	reply := l.run(t.Context(), &holding{sent: maxSent}, &archive.Errand{File: &archive.Wanted{SHA256: store(t, blobs, "a").SHA256}})
	assert.ErrorContains(t, reply.Answer.Err(), "past the limit of 64 GiB")
}

func TestAJobsFilesAreFetchedAFewAtATime(t *testing.T) {
	blobs, err := blob.Open(t.TempDir())
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		var fetching atomic.Int32
		client := archive.NewRelayed(blobs, func(ctx context.Context, _ archive.Errand) archive.Answer {
			fetching.Add(1)
			<-ctx.Done()
			return archive.Failed(ctx.Err())
		})
		suite := &dists.Snapshot{Suite: dists.Suite{URI: "file:///mirror"}}
		l := &Loan{
			terms:   Terms{Job: job.Job{Pair: job.Pair{New: job.Release{Suite: suite}}}},
			holding: &holding{ctx: t.Context(), errands: map[string]*running{}},
		}
		l.pool = &Pool{archive: client, loans: map[string]*Loan{"": l}}
		for i := range 33 {
			file := &archive.Wanted{SHA256: digest.Of(nil), Archive: suite.Veiled().Suite.URI, Path: strconv.Itoa(i)}
			assert.Zero(t, l.pool.hearErrand(t.Context(), "", errand{Archive: &archive.Errand{File: file}}), "the worker is to ask again")
		}
		assert.EqualValues(t, 32, fetching.Load())
	})
}

// returned is a result as the daemon gets it, after a worker has changed a plain one.
func returned(tb testing.TB, change func(*Assignment, *campaign.Result)) campaign.Result {
	tb.Helper()
	broker := fixture.NewBroker(tb)
	p := newPool(tb, broker)
	hire(tb, broker, "one", func(ctx context.Context, a *Assignment) (campaign.Result, error) {
		order, err := a.Order(ctx)
		result := baseline(order.Job)
		change(a, &result)
		return result, err
	})
	result, err := finish(tb, lend(tb, p, newJob(tb, p, "a"), queue.Normal))
	require.NoError(tb, err)
	return result
}

func TestAWorkerLeavesOutCorporaOfTooManyValues(t *testing.T) {
	t.Parallel()
	result := returned(t, func(_ *Assignment, r *campaign.Result) { r.New = corpus.Set{strings.Repeat(",", 4_000_001): {}} })
	assert.Empty(t, result.New)
	assert.Contains(t, fmt.Sprint(result.Report.Notes), "The corpus was not kept: it is past the limit of 256 MiB and 4,000,000 values")
}

func BenchmarkLimitReturnedCorpora(b *testing.B) {
	// In JSON, three bytes take four.
	entries := slices.Repeat([]corpus.Entry{{Input: make([]byte, 1<<20)}}, 256*3/4)
	for b.Loop() {
		result := returned(b, func(a *Assignment, r *campaign.Result) {
			r.New = corpus.Set{"a": {Entries: entries}}
			// Nor may one log too many cost the verdict.
			for i := range 257 {
				r.Report.Logs = append(r.Report.Logs, report.Log{SHA256: store(b, a.member.Blobs, strconv.Itoa(i)).SHA256})
			}
		})
		assert.Empty(b, result.New)
		assert.Contains(b, fmt.Sprint(result.Report.Notes), "The corpus was not kept")
	}
}

// trickle stands in for a broker, whose socket would stop the test's clock. It gives a byte of any file every 19 seconds.
type trickle struct {
	jetstream.JetStream
}

func (trickle) ObjectStore(context.Context, string) (jetstream.ObjectStore, error) {
	return trickleBucket{}, nil
}

type trickleBucket struct {
	jetstream.ObjectStore
}

func (trickleBucket) Get(ctx context.Context, _ string, _ ...jetstream.GetObjectOpt) (jetstream.ObjectResult, error) {
	return trickleFile{ctx: ctx}, nil
}

type trickleFile struct {
	jetstream.ObjectResult
	ctx context.Context
}

func (trickleFile) Close() error { return nil }

// Read gives up at each deadline, as that of nats.go does.
func (f trickleFile) Read([]byte) (int, error) {
	deadline, _ := f.ctx.Deadline()
	if sleep(f.ctx, time.Until(deadline)) && deadline.Unix()%19 != 0 {
		return 0, os.ErrDeadlineExceeded
	}
	return 1, f.ctx.Err()
}

func TestATricklingResultIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &Loan{pool: &Pool{reading: semaphore.NewWeighted(1)}, terms: Terms{Grow: true}}
		from := &holding{shelf: shelf{link: &link{conn: new(nats.Conn), js: trickle{}}}}
		_, err := l.collect(t.Context(), from, receipt{Yield: &parcel{SHA256: digest.Of(nil), Size: 3600/19 + 2}})
		assert.ErrorContains(t, err, "the limit of 1h0m0s")
	})
}

// No test can hurry the broker's clock, so this one reads what the broker was told.
func TestTheBrokerIsToDropOldFiles(t *testing.T) {
	t.Parallel()
	s := newShelf(t, fixture.NewBroker(t))
	stream, err := s.js.Stream(t.Context(), s.worker.stream())
	require.NoError(t, err)
	assert.Equal(t, 48*time.Hour, stream.CachedInfo().Config.MaxAge)
}

// newShelf has no daemon, which would clear away files that belong to no job.
func newShelf(tb testing.TB, broker *fixture.Broker) shelf {
	tb.Helper()
	l, err := dial(broker.Cluster("one"), "one", "test", func(error) {})
	require.NoError(tb, err)
	tb.Cleanup(l.conn.Close)
	s := shelf{link: l, worker: handleOf("one"), token: "job"}
	_, err = (&Pool{link: l}).openBucket(tb.Context(), s.worker)
	require.NoError(tb, err)
	return s
}

// freezer is an empty file, the reading of which stops a broker for some time.
type freezer struct {
	broker *fixture.Broker
	length time.Duration
}

func (f freezer) Read([]byte) (int, error) {
	process, err := os.FindProcess(f.broker.Pid())
	if err != nil {
		return 0, err
	}
	time.AfterFunc(f.length, func() { _ = process.Signal(syscall.SIGCONT) }) // It may have ended.
	return 0, cmp.Or(process.Signal(syscall.SIGSTOP), io.EOF)
}

func BenchmarkLimitSilentBroker(b *testing.B) {
	// The file is more than the broker sends ahead.
	file, content := parcel{SHA256: digest.Of(nil)}, make([]byte, 128<<20)
	get := func(s shelf, f freezer) error {
		return errors.Join(s.put(b.Context(), file, bytes.NewReader(content)), s.get(b.Context(), file, func(r io.Reader) error {
			_, err := io.Copy(io.Discard, io.MultiReader(f, r))
			return err
		}))
	}
	put := func(s shelf, f freezer) error {
		return s.put(b.Context(), file, io.MultiReader(f, bytes.NewReader(content[:1<<20])))
	}
	for b.Loop() {
		var trials sync.WaitGroup
		for _, c := range []struct {
			transfer func(shelf, freezer) error
			silence  time.Duration
			want     string
		}{
			{get, 15 * time.Second, "<nil>"},
			{get, 30 * time.Second, "stalled for 20s"},
			{put, 15 * time.Second, "<nil>"},
			{put, 30 * time.Second, "timeout waiting for ack"},
		} {
			broker := fixture.NewBroker(b)
			s := newShelf(b, broker)
			trials.Go(func() { assert.Contains(b, fmt.Sprint(c.transfer(s, freezer{broker, c.silence})), c.want) })
		}
		trials.Wait()
	}
}

func TestAnAbsentBrokerIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	broker := fixture.NewBroker(t)
	broker.Stop()
	synctest.Test(t, func(t *testing.T) {
		p, err := NewPool(newEnd(t, broker, "daemon"), nil, func() {})
		require.NoError(t, err)
		defer time.Sleep(time.Minute) // The client's own goroutines must end first.
		defer p.Close()
		defer p.Serve(t.Context())()
		assert.ErrorContains(t, p.Reach(t.Context()), "out of reach")
	})
}
