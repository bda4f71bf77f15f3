package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
)

// pool is a site whose daemon has workers.
type pool struct {
	*site
	broker  *fixture.Broker
	daemon  *service
	workers map[string]*service
}

const (
	anySource  = "sources = ['*']\nschedule = '@every 24h'\n"
	shortLease = "lease = '4s'\n"
	longLease  = "lease = '12s'\n"
)

// newPool starts nothing. watch follows the watch's keys, and cluster those of [cluster].
func newPool(tb testing.TB, broker *fixture.Broker, watch, cluster string) *pool {
	tb.Helper()
	return &pool{site: newSite(tb, watch+broker.Table("daemon")+cluster), broker: broker, workers: map[string]*service{}}
}

// workerSite has the shared cache of chroots, and files of its own.
func workerSite(tb testing.TB, table string) *site {
	tb.Helper()
	s := &site{t: tb, config: filepath.Join(tb.TempDir(), "worker.toml"), state: fixture.StateDir(tb)}
	require.NoError(tb, os.Remove(filepath.Join(s.state, "blobs")))
	require.NoError(tb, os.WriteFile(s.config, fmt.Appendf(nil, "state_dir = %q\nresources.cores = 1\n%s", s.state, table), 0o600))
	return s
}

func asWorker(cmd *exec.Cmd) {
	cmd.Args[1] = "worker"
}

// open starts the daemon, and two workers.
func (p *pool) open(workerKeys string, prepare ...func(*exec.Cmd)) *pool {
	p.t.Helper()
	p.daemon = p.start()
	for _, name := range []string{"one", "two"} {
		p.workers[name] = workerSite(p.t, p.broker.Table(name)+workerKeys).start(append(prepare, asWorker)...)
		p.daemon.await(journal.Pooled, name+" has joined")
	}
	return p
}

// upload queues a source whose build sleeps and then fails, which takes time and no core.
func (p *pool) upload(version string, seconds int) {
	p.t.Helper()
	p.Publish("incoming", archivetest.WriteSource(p.t, "sleeper", version, map[string]string{
		"main.c":       "/* " + p.state + " */\n", // or else all pools would wait for one build
		"debian/rules": fmt.Sprintf("#!/usr/bin/make -f\nclean:\n%%:\n\tsleep %d; echo slept; false\n", seconds),
	}))
	p.ok("enqueue", "sleeper="+version)
}

// building waits until a worker builds, and returns it and the other.
func (p *pool) building() (holder, other string) {
	p.t.Helper()
	holder = p.daemon.await(journal.Pooled, "taken by")["worker"].(string)
	p.daemon.await(journal.Step, "building sleeper")
	return holder, map[string]string{"one": "two", "two": "one"}[holder]
}

// slept waits for the sleeper's report, which must be the only one and have come whole.
func (p *pool) slept() report.Report {
	p.t.Helper()
	p.daemon.await(journal.Concluded, "sleeper")
	reports := p.reports()
	require.Len(p.t, reports, 1)
	require.NotEmpty(p.t, reports[0].Failures, reports[0].Reason)
	require.Contains(p.t, reports[0].Failures[0].Tail, "slept", "%s\n%s", reports[0].Reason, p.daemon.said())
	assert.FileExists(p.t, filepath.Join(p.state, "blobs", string(reports[0].Failures[0].Log[:2]), string(reports[0].Failures[0].Log)))
	p.awaitEmptyBroker()
	return reports[0]
}

func (p *pool) connect() *nats.Conn {
	p.t.Helper()
	var options []nats.Option
	if c := p.broker.Cluster("daemon"); c.CAFile != "" {
		options = append(options, nats.RootCAs(c.CAFile), nats.UserInfo("lilygate-daemon", "secret of daemon"))
	}
	conn, err := nats.Connect(p.broker.URL, options...)
	require.NoError(p.t, err)
	p.t.Cleanup(conn.Close)
	return conn
}

func (p *pool) awaitEmptyBroker() {
	p.t.Helper()
	js, err := jetstream.New(p.connect())
	require.NoError(p.t, err)
	require.EventuallyWithT(p.t, func(t *assert.CollectT) {
		streams := js.ListStreams(p.t.Context())
		for stream := range streams.Info() {
			assert.Zero(t, stream.State.Msgs, stream.Config.Name)
		}
		assert.NoError(t, streams.Err())
	}, patience, 50*time.Millisecond)
}

func (d *service) die() {
	d.signal(syscall.SIGKILL)
	<-d.ended
}

func TestAPoolVetsThroughTheShippedBroker(t *testing.T) {
	t.Parallel()
	metrics := fixture.FreePort(t)
	p := newPool(t, fixture.NewBroker(t, "one", "two"), watchSprout, longLease+fmt.Sprintf("[metrics]\nlisten = %q\n", metrics))
	p.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	p.open("")

	intruder := workerSite(t, strings.Replace(p.broker.Table("one"), "one.password", "two.password", 1)).run("worker")
	assert.Equal(t, statusUsage, intruder.status)
	assert.Contains(t, intruder.stderr, "refuses the credential of one")
	trustless := workerSite(t, strings.Replace(p.broker.Table("one"), "ca_file", "#ca_file", 1)).run("worker")
	assert.Equal(t, statusUsage, trustless.status)
	assert.Contains(t, trustless.stderr, "ca_file")

	p.Publish("incoming", fixture.Sprout(t, "1.1", backdoor))
	p.ok("enqueue", "sprout=1.1")
	holder := p.daemon.await(journal.Pooled, "taken by")["worker"].(string)
	assert.Regexp(t, `(?s)2 workers.*sprout .* on `+holder+`.*WORKER.*one .* two `, strings.ReplaceAll(p.ok("status").stdout, "\n", " \n "))
	p.daemon.await(journal.Step, "fuzzing sprout 1.1")
	p.daemon.await(journal.Concluded, "sprout 1.1: suspicious")
	reports := p.reports()
	require.Len(t, reports, 1)
	assert.Equal(t, holder, reports[0].Worker)
	assert.Contains(t, reports[0].Findings[0].Syscalls, "unlink")
	assert.Contains(t, p.ok("corpus", "list").stdout, "1.0", "OLD's corpus has come back")
	assert.Contains(t, p.ok("report", "show", reports[0].ID).stdout, "by the worker "+holder)
	assert.Contains(t, fetch(t, "http://"+metrics+"/metrics"), `lilygate_workers{state="ready"} 2`)
	p.ok("check")
	p.awaitEmptyBroker()
	assert.NotContains(t, p.broker.Said(), "Violation")

	for name, w := range p.workers {
		w.stop()
		p.daemon.await(journal.Pooled, name+" has left")
		assert.NoFileExists(t, filepath.Join(w.state, "lilygate.db"))
	}
	p.daemon.stop()
}

// The faults mostly wait, so they all run at once.
func TestEachFaultOfAPoolEndsInOneReport(t *testing.T) {
	t.Parallel()
	var faults sync.WaitGroup
	for name, fault := range map[string]struct {
		daemonKeys, workerKeys string
		happen                 func(*testing.T, *pool)
	}{
		"a worker dies":                 {shortLease, "", aWorkerDies},
		"a result is late, or repeated": {shortLease, "", aResultIsLate},
		"a job kills workers":           {shortLease, "", aJobKillsWorkers},
		"the daemon restarts":           {longLease, "", theDaemonRestarts},
		"the broker restarts":           {longLease, "", func(t *testing.T, p *pool) { t.Helper(); theBrokerRestarts(t, p, false) }},
		"the broker loses its data":     {longLease, "", func(t *testing.T, p *pool) { t.Helper(); theBrokerRestarts(t, p, true) }},
		"a job is withdrawn":            {longLease, "drain = '1s'\n", aJobIsWithdrawn},
	} {
		faults.Go(func() {
			t.Run(name, func(t *testing.T) {
				p := newPool(t, fixture.NewBroker(t), anySource+"uploads = 'interrupt'\n", fault.daemonKeys)
				fault.happen(t, p.open(fault.workerKeys, quickly))
				assert.Len(t, p.reports(), 1)
				assert.Empty(t, p.jobs("queue"))
			})
		})
	}
	faults.Wait()
}

const nap = 5

func aWorkerDies(t *testing.T, p *pool) {
	t.Helper()
	p.upload("1", nap)
	holder, other := p.building()
	p.workers[holder].die()
	p.daemon.await(journal.PoolFault, holder+" fell silent")
	// The other drains, and so finishes what it has begun.
	p.building()
	p.workers[other].stop()
	assert.Equal(t, other, p.slept().Worker)
}

func aResultIsLate(t *testing.T, p *pool) {
	t.Helper()
	conn := p.connect()
	tickets, err := conn.SubscribeSync("lilygate.jobs.>")
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	p.upload("1", nap)
	holder, other := p.building()
	p.workers[holder].signal(syscall.SIGSTOP)
	p.daemon.await(journal.Pooled, "taken by "+other)

	ticket, err := tickets.NextMsg(patience)
	require.NoError(t, err)
	late := nats.NewMsg("lilygate.results." + holder)
	late.Header.Set("Lilygate-Protocol", "1")
	late.Data = fmt.Appendf(nil, `{"token": %q, "fault": "late"}`, ticket.Subject[strings.LastIndex(ticket.Subject, ".")+1:])
	require.NoError(t, conn.PublishMsg(late))
	results, err := conn.SubscribeSync("lilygate.results." + other)
	require.NoError(t, err)
	p.daemon.await(journal.PoolFault, "dropped a result of "+holder)
	p.workers[holder].signal(syscall.SIGCONT)
	assert.Equal(t, other, p.slept().Worker)

	repeated, err := results.NextMsg(patience)
	require.NoError(t, err)
	require.NoError(t, conn.PublishMsg(&nats.Msg{Subject: repeated.Subject, Header: repeated.Header, Data: repeated.Data}))
	p.daemon.await(journal.PoolFault, "dropped a result of "+other)
	p.workers[holder].stop()
	p.awaitEmptyBroker()
}

func aJobKillsWorkers(t *testing.T, p *pool) {
	t.Helper()
	p.upload("1", 3600)
	for range 5 {
		holder := p.daemon.await(journal.Pooled, "taken by")["worker"].(string)
		p.workers[holder].die()
		p.workers[holder] = p.workers[holder].start(asWorker, quickly)
	}
	p.daemon.await(journal.Concluded, "inconclusive")
	assert.Regexp(t, "interrupted 5 times.* fell silent", p.reports()[0].Reason)
	p.awaitEmptyBroker()
}

func theDaemonRestarts(t *testing.T, p *pool) {
	t.Helper()
	p.upload("1", nap)
	holder, other := p.building()
	p.daemon.stop()
	p.daemon = p.start()
	p.daemon.await(journal.Began, "still in the pool")
	p.daemon.die()
	// The result waits on the broker for a daemon.
	p.workers[holder].await(journal.Concluded, "sleeper")
	p.workers[holder].stop()
	assert.Equal(t, holder, p.one(report.Inconclusive).Worker)
	assert.NotContains(t, p.workers[other].said(), "sleeper")
	p.awaitEmptyBroker()
	p.start(quickly).await(journal.Started, "")
}

func theBrokerRestarts(t *testing.T, p *pool, wiped bool) {
	t.Helper()
	restart := func(meanwhile func()) {
		if p.broker.Stop(); wiped {
			p.broker.Wipe()
		}
		p.daemon.await(journal.PoolFault, "cannot use the broker")
		assert.NotEmpty(t, decode[overview.Status](t, p.ok("status", "--format", "json")).Pool.Fault)
		meanwhile()
		p.broker.Start()
	}
	restart(func() { p.upload("1", nap) })
	holder, other := p.building()
	restart(func() { p.workers[holder].await(journal.Concluded, "sleeper") })
	assert.Equal(t, holder, p.slept().Worker)
	assert.NotContains(t, p.workers[other].said(), "sleeper", "the campaign is not run again")
}

func aJobIsWithdrawn(t *testing.T, p *pool) {
	t.Helper()
	p.upload("1", 3600)
	holder, _ := p.building()
	p.ok("cancel", "sleeper")
	p.workers[holder].await(journal.Withdrawn, "dropped a campaign")

	p.upload("2", 3600)
	holder, other := p.building()
	p.workers[holder].stop() // It gives the job back.
	p.building()
	assert.NotContains(t, p.daemon.said(), "fell silent")

	p.upload("3", 0)
	p.workers[other].await(journal.Withdrawn, "dropped a campaign")
	assert.Equal(t, "3", p.slept().New.Version)
}
