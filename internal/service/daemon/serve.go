package daemon

import (
	"context"
	"errors"
	"os"
	"reflect"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sync/semaphore"

	"lilygate/internal/model/report"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// heartbeat is the longest that the dispatcher sleeps.
const heartbeat = 30 * time.Second

// Serve polls on each watch's schedule and runs the queue, until ctx ends. At
// each signal on reload, it calls load for a new configuration.
func (d *Daemon) Serve(ctx context.Context, reload <-chan os.Signal, load func() (*watch.Setup, error)) error {
	prefetch := &prefetcher{archive: d.reader.Archive, slots: semaphore.NewWeighted(prefetchers)}
	d.polls.archives.queued = prefetch.start
	d.dispatcher.idle = d.grower.startIfDue
	// The pool comes first, so that a command finds the campaigns that were left in it.
	ctx, stopPool, err := d.servePool(ctx)
	if err != nil {
		return err
	}
	stopServers, err := d.servers.listen(ctx, d.servers.bindAll)
	if err != nil {
		stopPool()
		return err
	}
	var collecting sync.WaitGroup
	collecting.Go(func() { d.collector.run(ctx) })
	d.work(ctx, reload, load, func() {
		err = stopServers()
		collecting.Wait()
	})
	prefetch.fetches.Wait()
	stopPool()
	journal.Stopped.In(d.logger()).Msg("lilygate has stopped")
	return err
}

// work polls, runs the queue and keeps the gate. When ctx ends it calls stopping, and waits for all that.
func (d *Daemon) work(ctx context.Context, reload <-chan os.Signal, load func() (*watch.Setup, error), stopping func()) {
	stopAttending := d.attend(ctx)
	var polling sync.WaitGroup
	polling.Go(func() { d.polls.run(ctx) })

	journal.Started.In(d.logger()).Msgf("lilygate %s is watching; %s", d.version, d.setup().Summary())
	journal.Notify(systemd.SdNotifyReady)
	d.loop(ctx, reload, load)

	journal.Notify(systemd.SdNotifyStopping)
	stopping()
	polling.Wait()
	d.roster.wait()
	stopAttending()
	d.gate.tend()
}

// loop runs the dispatcher. The watchdog is answered from here, and only after
// the database has been read, so the answer means that the queue still moves.
func (d *Daemon) loop(ctx context.Context, reload <-chan os.Signal, load func() (*watch.Setup, error)) {
	beat := heartbeat
	if limit, _ := systemd.SdWatchdogEnabled(false); limit > 0 {
		beat = min(beat, limit/3)
	}
	dog := &watchdog{instance: d.instance, roster: d.roster, archives: d.polls.archives.timetable}
	for ctx.Err() == nil {
		next, err := d.dispatcher.dispatch(ctx)
		d.Complain("start a job", err)
		if status, err := d.reporter.Progress(); err == nil {
			dog.answer(status)
		}
		pause := beat
		if !next.IsZero() {
			pause = min(pause, time.Until(next))
		}
		select {
		case <-ctx.Done():
		case <-d.bells.dispatch:
		case <-time.After(pause):
		case <-reload:
			d.reload(load)
		}
	}
}

func (d *Daemon) reload(load func() (*watch.Setup, error)) {
	journal.Notify(systemd.SdNotifyReloading, systemd.SdNotifyMonotonicUsec())
	defer journal.Notify(systemd.SdNotifyReady)
	setup, err := load()
	if err == nil && needsRestart(d.setup(), setup) {
		err = errors.New(
			"state_dir, [control] socket, [metrics] listen, [review] listen and [cluster] change only with a restart")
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

func needsRestart(old, setup *watch.Setup) bool {
	return setup.StateDir != old.StateDir || setup.Control.Socket != old.Control.Socket ||
		setup.MetricsListen != old.MetricsListen || setup.Review.Listen != old.Review.Listen ||
		!reflect.DeepEqual(setup.Cluster, old.Cluster)
}
