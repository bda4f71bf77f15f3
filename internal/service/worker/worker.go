// Package worker owns a machine that runs the daemon's campaigns: its sandbox and its
// cache. It has no database, and gets every file from the daemon.
package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/service/cluster"
	"lilygate/internal/show/progress"
	"lilygate/internal/state/cache"
	"lilygate/internal/state/config"
	"lilygate/internal/state/journal"
)

const collectEvery = time.Hour

type worker struct {
	*config.Config
	cache  *cache.Cache
	member *cluster.Member
	log    zerolog.Logger
}

// Run works for the daemon until ctx ends, and then drains.
func Run(ctx context.Context, c *config.Config, version string) (err error) {
	w := &worker{Config: c, log: journal.New(c.Log.Format).Level(c.Log.Level).With().Str(journal.Worker, c.Cluster.Name).Logger()}
	if w.cache, err = cache.Open(c.StateDir); err != nil {
		return err
	}
	w.member = &cluster.Member{
		End:     cluster.End{Cluster: *c.Cluster, Version: version, Blobs: w.cache.Blobs, Log: func() zerolog.Logger { return w.log }},
		Perform: w.perform,
		Alive:   func(status string) { journal.Notify("STATUS="+status, systemd.SdNotifyWatchdog) },
	}
	room, err := c.Divide()
	if err != nil {
		return err
	}
	w.member.Slots, w.member.Screens = room.Campaigns, room.Screens
	if w.member.Architecture, err = archive.HostArchitecture(ctx); err != nil {
		return err
	}
	// This proves that a sandbox can be made, and clears away what a killed worker left.
	host, err := w.cache.OpenSandbox(ctx)
	if err != nil {
		return err
	}
	if err := host.Close(); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	var chores sync.WaitGroup
	chores.Go(func() { w.collectGarbage(ctx) })
	journal.Started.In(w.log).Msgf("lilygate %s is the worker %s; campaigns at once: %d, cores for each: %d",
		version, c.Cluster.Name, w.member.Slots, c.Campaign.Cores)
	journal.Notify(systemd.SdNotifyReady)
	err = w.member.Work(ctx)
	stop()
	chores.Wait()
	journal.Stopped.In(w.log).Msg("the worker has stopped")
	return err
}

func (w *worker) perform(ctx context.Context, a *cluster.Assignment) (campaign.Result, error) {
	result, err := w.fulfil(ctx, a)
	if fault := errors.Join(err, result.Passing); check.IsDiskFull(fault) {
		w.member.Rest(fault)
		w.collect(ctx, 0)
	}
	return result, err
}

func (w *worker) fulfil(ctx context.Context, a *cluster.Assignment) (campaign.Result, error) {
	// The workshop comes first, since garbage collection spares what is used while it is open.
	workshop, err := w.cache.Workshop(ctx, archive.NewRelayed(w.cache.Blobs, a.Relay), w.Config)
	if err != nil {
		return campaign.Result{}, err
	}
	var result campaign.Result
	order, err := a.Order(ctx)
	if err == nil {
		pkg := order.New.Package
		log := w.log.With().Str(journal.Source, pkg.Name).Str(journal.Version, pkg.Version).Logger()
		journal.Began.In(log).Msgf("%s: taken from the daemon", pkg)
		if !order.Screen {
			order.Cores = w.Campaign.Cores
		}
		result, err = campaign.Fulfil(ctx, workshop, order, both{a, progress.NewLog(log)})
		if order.Grow && err != nil && ctx.Err() == nil {
			result.Passing, err = err, nil // It is the package that failed, and not the machine.
		} else if r := result.Report; r.ID != "" {
			journal.Concluded.In(log).Str(journal.Verdict, string(r.Verdict)).Msgf("%s: %s. %s", pkg, r.Verdict, r.Account())
		}
	}
	journal.Complain(w.log, "clear away a campaign's files", workshop.Sandbox.Close())
	return result, err
}

func (w *worker) collectGarbage(ctx context.Context) {
	for tick := time.Tick(collectEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			w.collect(ctx, w.Retention.CacheSize)
		}
	}
}

func (w *worker) collect(ctx context.Context, room int64) {
	keep := w.Retention
	keep.CacheSize = room
	collected, err := w.cache.TrimUnclaimed(ctx, keep, time.Now())
	if collected.Cached > 0 {
		journal.Collected.In(w.log).Msgf("removed %s", collected)
	}
	if ctx.Err() == nil {
		journal.Complain(w.log, "collect garbage", err)
	}
}

// both tells the daemon and the worker's own log.
type both [2]check.Watcher

func (b both) Begin(stage check.Stage, step string) func() {
	first, second := b[0].Begin(stage, step), b[1].Begin(stage, step)
	return func() {
		first()
		second()
	}
}

func (b both) Progress(p check.Progress) {
	b[0].Progress(p)
	b[1].Progress(p)
}
