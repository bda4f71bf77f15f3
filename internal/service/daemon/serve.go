package daemon

import (
	"context"
	"errors"
	"os"
	"reflect"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"lilygate/internal/model/report"
	"lilygate/internal/service/cluster"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
)

const (
	// heartbeat is the longest that the dispatcher sleeps.
	heartbeat = 30 * time.Second
	// maxPoll is far beyond the time-outs within one poll of an archive.
	maxPoll = 6 * time.Hour
)

// Serve polls on each watch's schedule and runs the queue, until ctx ends. At
// each signal on reload, it calls load for a new configuration.
func (d *Daemon) Serve(ctx context.Context, reload <-chan os.Signal, load func() (*watch.Setup, error)) error {
	d.serving = true
	// The pool comes first, so that a command finds the campaigns that were left in it.
	ctx, stopPool, err := d.servePool(ctx)
	if err != nil {
		return err
	}
	stopServers, err := d.listen(ctx, d.bindAll)
	if err != nil {
		stopPool()
		return err
	}
	var collector sync.WaitGroup
	collector.Go(func() { d.collectGarbage(ctx) })
	d.work(ctx, reload, load, func() {
		err = stopServers()
		collector.Wait()
	})
	stopPool()
	journal.Stopped.In(d.logger()).Msg("lilygate has stopped")
	return err
}

// work polls, runs the queue and keeps the gate. When ctx ends it calls stopping, and waits for all that.
func (d *Daemon) work(ctx context.Context, reload <-chan os.Signal, load func() (*watch.Setup, error), stopping func()) {
	stopAttending := d.attend(ctx)
	var polls sync.WaitGroup
	polls.Go(func() { d.archives.Run(ctx, d.chores()) })
	polls.Go(func() { d.upstreams.Run(ctx, d.chores()) })

	journal.Started.In(d.logger()).Msgf("lilygate %s is watching; %s", d.version, d.setup.Load().Summary())
	journal.Notify(systemd.SdNotifyReady)
	d.loop(ctx, reload, load)

	journal.Notify(systemd.SdNotifyStopping)
	stopping()
	polls.Wait()
	d.campaigns.Wait()
	stopAttending()
	d.tendGate()
}

// loop runs the dispatcher. The watchdog is answered from here, and only after
// the database has been read, so the answer means that the queue still moves.
func (d *Daemon) loop(ctx context.Context, reload <-chan os.Signal, load func() (*watch.Setup, error)) {
	beat := heartbeat
	if limit, _ := systemd.SdWatchdogEnabled(false); limit > 0 {
		beat = min(beat, limit/3)
	}
	var stalled bool
	for ctx.Err() == nil {
		next, err := d.dispatch(ctx)
		d.Complain("start a job", err)
		if status, err := d.Progress(); err == nil {
			stalled = d.answerWatchdog(status, stalled)
		}
		pause := beat
		if !next.IsZero() {
			pause = min(pause, time.Until(next))
		}
		select {
		case <-ctx.Done():
		case <-d.news:
		case <-time.After(pause):
		case <-reload:
			d.reload(load)
		}
	}
}

func (d *Daemon) answerWatchdog(status overview.Status, wasStalled bool) (stalled bool) {
	now := time.Now()
	stalled = d.archives.StuckFor() > maxPoll
	for _, a := range d.activities() {
		if status.Pool != nil && status.Pool.Fault != "" {
			a.hear(func() {}) // No news can come.
		}
		if !a.stalled(now) {
			continue
		}
		// A worker's trouble is no reason to restart the daemon.
		if worker := a.status().Worker; worker != "" {
			a.halt(&cluster.LostError{Worker: worker, Why: "outlasted the campaign's own deadlines"})
		} else {
			stalled = true
		}
	}
	if !stalled {
		journal.Notify("STATUS="+status.Summary, systemd.SdNotifyWatchdog)
	} else if !wasStalled {
		journal.Stalled.In(d.logger()).Msgf("a poll or a campaign has outlasted its own deadlines: %s", status.Summary)
	}
	return stalled
}

func (d *Daemon) reload(load func() (*watch.Setup, error)) {
	journal.Notify(systemd.SdNotifyReloading, systemd.SdNotifyMonotonicUsec())
	defer journal.Notify(systemd.SdNotifyReady)
	old := d.setup.Load()
	setup, err := load()
	if err == nil && (setup.StateDir != old.StateDir || setup.Control.Socket != old.Control.Socket || setup.MetricsListen != old.MetricsListen || setup.Review.Listen != old.Review.Listen || !reflect.DeepEqual(setup.Cluster, old.Cluster)) {
		err = errors.New("state_dir, [control] socket, [metrics] listen, [review] listen and [cluster] change only with a restart")
	}
	if err == nil {
		err = d.adopt(setup)
	}
	if err != nil {
		journal.ReloadRefused.In(d.logger()).Msgf("keeping the old configuration: %s", report.OneLine(err.Error()))
		return
	}
	journal.Reloaded.In(d.logger()).Msgf("reloaded the configuration; %s", setup.Summary())
}
