package daemon

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"lilygate/internal/state/journal"
	"lilygate/internal/state/upkeep"
)

const (
	collectEvery = 6 * time.Hour
	// collectedStamp is a file of the state directory, touched at each collection.
	collectedStamp = "collected"
)

// collectGarbage collects at intervals, and when the disk has filled, until ctx ends.
func (d *Daemon) collectGarbage(ctx context.Context) {
	// Not at start-up, when there are jobs to resume.
	const lookEvery = 10 * time.Minute
	for tick := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-d.crowded:
			d.collect(ctx, true)
		case <-d.untidy:
			d.collect(ctx, false)
		case <-tick:
			if d.collectionDue() {
				d.collect(ctx, false)
			}
		}
	}
}

func (d *Daemon) collectionDue() bool {
	info, err := os.Stat(filepath.Join(d.reader.Dir, collectedStamp))
	return err != nil || time.Since(info.ModTime()) > collectEvery
}

// collect removes garbage. On a full disk, that includes all of the cache that is not in use.
func (d *Daemon) collect(ctx context.Context, diskFull bool) {
	defer debug.FreeOSMemory()
	keep := d.setup.Load().Retention
	if diskFull {
		keep.CacheSize = 0
	}
	// A campaign in the pool has no sandbox here, which would spare the files that it has used.
	asOf := time.Now()
	if running := d.activities(); d.pool != nil && len(running) > 0 {
		asOf = running[0].began
	}
	collected, err := upkeep.Collect(ctx, d.reader.State, keep, asOf)
	if err == nil {
		err = os.WriteFile(filepath.Join(d.reader.Dir, collectedStamp), nil, 0o600)
	}
	if collected != (upkeep.Collected{}) {
		journal.Collected.In(d.logger()).Msg(collected.String())
	}
	if ctx.Err() == nil {
		d.Complain("collect garbage", err)
	}
}
