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

// collector keeps the state directory from growing without end.
type collector struct {
	*instance
	roster *roster
}

// run collects at intervals, and when the disk has filled, until ctx ends.
func (c *collector) run(ctx context.Context) {
	// Not at start-up, when there are jobs to resume.
	const lookEvery = 10 * time.Minute
	for tick := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-c.bells.diskFull:
			c.collect(ctx, true)
		case <-c.bells.rejected:
			c.collect(ctx, false)
		case <-tick:
			if c.isDue() {
				c.collect(ctx, false)
			}
		}
	}
}

func (c *collector) isDue() bool {
	info, err := os.Stat(filepath.Join(c.reader.Dir, collectedStamp))
	return err != nil || time.Since(info.ModTime()) > collectEvery
}

// collect removes garbage. On a full disk, that includes all of the cache that is not in use.
func (c *collector) collect(ctx context.Context, diskFull bool) {
	defer debug.FreeOSMemory()
	keep := c.setup().Retention
	if diskFull {
		keep.CacheSize = 0
	}
	// A campaign in the pool has no sandbox here, which would spare the files that it has used.
	asOf := time.Now()
	if running := c.roster.activities(); c.setup().Cluster != nil && len(running) > 0 {
		asOf = running[0].began
	}
	collected, err := upkeep.Collect(ctx, c.reader.State, keep, asOf)
	if err == nil {
		err = os.WriteFile(filepath.Join(c.reader.Dir, collectedStamp), nil, 0o600)
	}
	if collected != (upkeep.Collected{}) {
		journal.Collected.In(c.logger()).Msg(collected.String())
	}
	if ctx.Err() == nil {
		c.Complain("collect garbage", err)
	}
}
