package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/service/cluster"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// BenchmarkWorkers gives four real updates to one worker, and then to two, each held to a core.
// A first pass leaves the builds and OLD's corpora. Every pass starts with workers that have no file.
func BenchmarkWorkers(b *testing.B) {
	const duration = "40s"
	var corpora []func(*store.Store) error
	perHour := func(workers int) float64 {
		broker := fixture.NewBroker(b)
		p := bareSite(b, fixture.StateDir(b), fmt.Sprintf(`
			suite = {bookworm = {}, trixie = {}, trixie-security = {base = "trixie"}}
			watch = [
				{sources = ["cjson", "zlib"], shipped = "bookworm", incoming = "trixie", duration = %[1]q, dependents = 0},
				{sources = ["expat", "libpng1.6"], shipped = "bookworm", incoming = "trixie-security", duration = %[1]q, dependents = 0},
			]
			%s`, duration, broker.Table("daemon")))
		state, err := statedir.Open(p.state)
		require.NoError(b, err)
		for _, inherit := range corpora {
			require.NoError(b, inherit(state.Store))
		}
		for core := range workers {
			w := workerSite(b, broker.Table(fmt.Sprint("core", core))).start(asWorker, func(cmd *exec.Cmd) {
				cmd.Path, cmd.Args = "/usr/bin/taskset", append([]string{"taskset", "--cpu-list", fmt.Sprint(core)}, cmd.Args...)
			})
			defer w.stop()
		}
		began := time.Now()
		p.ok("daemon", "--once")
		took, reports, execs := time.Since(began), p.reports(), int64(0)
		require.Len(b, reports, 4)
		for _, r := range reports {
			require.Equal(b, report.Clean, r.Verdict, r.Reason)
			execs += r.Execs()
			fmt.Printf("  %s: %d executions in %s\n", r.Source, r.Execs(), r.Finished.Sub(r.Started).Round(time.Second))
			if len(corpora) < len(reports) {
				vetted, caseErr := state.Store.Case(r.ID)
				set, err := state.Store.Corpora(r.Old.Digest)
				require.NoError(b, errors.Join(caseErr, err))
				corpora = append(corpora, func(s *store.Store) error { return s.PutCorpora(vetted.Old.Package, set) })
			}
		}
		fmt.Printf("%d workers: %d executions in %s\n", workers, execs, took.Round(time.Second))
		return float64(execs) / took.Hours()
	}
	perHour(2)
	one, two := perHour(1), perHour(2)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(two/one, "x-execs/hour")
	assert.GreaterOrEqual(b, two/one, 1.8)
}

// BenchmarkSimulatedPool drives a real daemon and broker with simulated workers. They take jobs and
// move files as real ones do, and make up a result in place of a campaign.
func BenchmarkSimulatedPool(b *testing.B) {
	const jobs, workers = 10_000, 100
	mirror, broker := archivetest.New(b), fixture.NewBroker(b)
	for suite, version := range map[string]string{"shipped": "1", "incoming": "2"} {
		var uploads []string
		for n := range jobs {
			uploads = append(uploads, archivetest.WriteSource(b, fmt.Sprint("source", n), version, nil))
		}
		mirror.Publish(suite, uploads...)
	}
	s := bareSite(b, b.TempDir(), fmt.Sprintf(`
		log.level = "warn"
		gate.britney_hints = "hints"
		suite = {incoming = {uri = %[1]q, keyring = %[2]q}, shipped = {uri = %[1]q, keyring = %[2]q}}
		watch = [{sources = ["*"], shipped = "shipped", incoming = "incoming", schedule = "@every 24h"}]
		%[3]s`, mirror.URI, mirror.Keyring, broker.Table("daemon")))
	architecture, err := archive.HostArchitecture(b.Context())
	require.NoError(b, err)

	var (
		simulated sync.WaitGroup
		campaigns atomic.Int64
	)
	ctx, stop := context.WithCancel(b.Context())
	for n := range workers {
		blobs, err := blob.Open(b.TempDir())
		require.NoError(b, err)
		m := &cluster.Member{
			End:   cluster.End{Cluster: broker.Cluster(fmt.Sprint("simulated-", n)), Architecture: architecture, Blobs: blobs, Log: zerolog.Nop},
			Slots: 1, Alive: func(string) {},
			Perform: func(ctx context.Context, a *cluster.Assignment) (campaign.Result, error) {
				campaigns.Add(1)
				return simulate(ctx, a, blobs)
			},
		}
		simulated.Go(func() { assert.NoError(b, m.Work(ctx)) })
	}
	began, d := time.Now(), s.start()
	require.Eventually(b, func() bool {
		return campaigns.Load() >= jobs && len(s.jobs("queue")) == 0
	}, 2*time.Hour, time.Second)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(jobs/time.Since(began).Seconds(), "jobs/s")
	for name, pid := range map[string]int{"daemon": d.cmd.Process.Pid, "broker": broker.Pid()} {
		b.ReportMetric(1000*cpuSeconds(b, pid)/jobs, name+"-cpu-ms/job")
		b.ReportMetric(megabytes(b, pid, "VmHWM"), name+"-MB-peak")
	}
	(&pool{site: s, broker: broker}).awaitEmptyBroker()
	stop()
	simulated.Wait()
	d.stop()

	reports, sources, busy := s.reports(), map[string]bool{}, map[string]bool{}
	for _, r := range reports {
		require.Equal(b, report.Clean, r.Verdict, r.Reason)
		sources[r.Source], busy[r.Worker] = true, true
	}
	assert.Equal(b, []int{jobs, jobs, jobs, workers}, []int{len(reports), len(sources), int(campaigns.Load()), len(busy)}, d.said())
	s.ok("check")
}

func simulate(ctx context.Context, a *cluster.Assignment, blobs *blob.Store) (campaign.Result, error) {
	defer a.Begin(check.Fuzzing, "simulating")()
	order, err := a.Order(ctx)
	if err != nil {
		return campaign.Result{}, err
	}
	describe := func(r job.Release) report.Release {
		return report.Release{Version: r.Package.Version, Digest: r.Package.Digest()}
	}
	r := report.New(order.New.Package.Name, describe(order.New))
	log, _, err := blobs.Put(strings.NewReader(strings.Repeat(r.ID, 1000)), 1<<20)
	r.Old, r.Targets, r.Logs = new(describe(*order.Old)), []report.Target{{Name: "simulated", Execs: 1}}, []report.Log{{Name: "new build", SHA256: log}}
	r.Conclude(ledger.Summary{})
	var grown corpus.Corpus
	for i := range 100 {
		grown.Entries = append(grown.Entries, corpus.Entry{Input: fmt.Append(nil, r.ID, i), Profile: []string{"read"}})
	}
	return campaign.Result{Report: r, New: corpus.Set{"simulated": grown}}, err
}
