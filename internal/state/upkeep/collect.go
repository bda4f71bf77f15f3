package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"lilygate/internal/model/report"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// grace spares a file that was stored a moment ago, and is about to be named.
const grace = 10 * time.Minute

// Collected says what garbage collection removed.
type Collected struct {
	store.Expired
	// Cached counts chroots, builds and downloads, and Bytes is their size.
	Cached int   `json:"cached"`
	Bytes  int64 `json:"bytes"`
}

func (c Collected) String() string {
	return fmt.Sprintf("removed %s, the evidence of %d, the corpora of %s, and %s of %s",
		report.Counted(c.Reports, "report"), c.Evidence, report.Counted(c.Corpora, "release"), report.Counted(c.Cached, "cached item"), humanize.IBytes(uint64(c.Bytes)))
}

// item is something in the cache: it can be made or fetched again.
type item struct {
	size  int64
	used  time.Time
	evict func() (bool, error)
	// discarded marks what was built from a rejected release.
	discarded bool
}

// Collect removes what has passed the retention limits as of now. Campaigns may
// run meanwhile: nothing that one of them has used is removed.
func Collect(ctx context.Context, state *statedir.State, keep config.Retention, now time.Time) (c Collected, err error) {
	cutoffs := store.Cutoffs{Evidence: now.Add(-keep.Evidence), Corpora: now.Add(-keep.Corpora)}
	if keep.Reports > 0 {
		cutoffs.Reports = now.Add(-keep.Reports)
	}
	// On a full disk the database cannot change, and the cache must still be cut.
	var expireErr error
	if c.Expired, expireErr = state.Store.Expire(cutoffs); expireErr != nil {
		c.Expired = store.Expired{}
	}
	err = c.evict(ctx, &state.Cache, state.Store.Held, keep, now)
	return c, errors.Join(err, expireErr, removeStrayCopies(state.Dir, now))
}

// CollectCache is Collect for a worker. It leaves a state directory that has a database to the owner of that.
func CollectCache(ctx context.Context, files *statedir.Cache, keep config.Retention, now time.Time) (c Collected, err error) {
	if _, err := os.Lstat(filepath.Join(files.Dir, statedir.DatabaseName)); !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	err = c.evict(ctx, files, func() (store.Held, error) { return store.Held{}, nil }, keep, now)
	return c, err
}

func (c *Collected) evict(ctx context.Context, files *statedir.Cache, held func() (store.Held, error), keep config.Retention, now time.Time) (err error) {
	host, err := files.OpenSandbox(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Close()) }()
	horizon, err := host.Horizon()
	if err != nil {
		return err
	}
	items, err := cache(files, held, host)
	if err != nil {
		return err
	}
	spareFrom := slices.MinFunc([]time.Time{horizon, now.Add(-grace)}, time.Time.Compare)
	var discards []item
	items = slices.DeleteFunc(items, func(each item) bool {
		discard := each.discarded && each.used.Before(horizon)
		if discard {
			discards = append(discards, each)
		}
		return discard
	})
	for _, doomed := range append(discards, choose(items, keep.CacheSize, now.Add(-keep.Cache), spareFrom)...) {
		gone, err := doomed.evict()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if gone {
			c.Cached, c.Bytes = c.Cached+1, c.Bytes+doomed.size
		}
	}
	return nil
}

// copyPattern names the copies of the database that backup and restore work on.
const copyPattern = "copy-*.db"

// removeStrayCopies removes those that a killed command left.
func removeStrayCopies(dir string, now time.Time) error {
	const longestCommand = 48 * time.Hour
	names, err := fs.Glob(os.DirFS(dir), copyPattern)
	for _, name := range names {
		if info, statErr := os.Stat(filepath.Join(dir, name)); statErr == nil && now.Sub(info.ModTime()) > longestCommand {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}

func cache(state *statedir.Cache, named func() (store.Held, error), host *sandbox.Host) ([]item, error) {
	// The files are listed first, so one that is named meanwhile shows as held.
	files, filesErr := state.Blobs.Files()
	layers, layersErr := host.CachedLayers()
	held, err := named()
	var items []item
	for _, file := range files {
		if held.Needed[file.Digest] == "" && !held.Wanted[file.Digest] {
			items = append(items, item{file.Size, file.Used, func() (bool, error) { return state.Blobs.Evict(file) }, false})
		}
	}
	for _, layer := range layers {
		items = append(items, item{layer.Size, layer.Used, func() (bool, error) { return host.Evict(layer) }, held.Discarded[layer.Layer.Key()]})
	}
	return items, errors.Join(filesErr, layersErr, err)
}

// choose returns the items to evict: those not used since stale, and then the
// least recently used until the rest fit. None used from spareFrom on is chosen.
func choose(items []item, room int64, stale, spareFrom time.Time) []item {
	slices.SortFunc(items, func(a, b item) int { return a.used.Compare(b.used) })
	var total int64
	for _, each := range items {
		total += each.size
	}
	for i, each := range items {
		if !each.used.Before(spareFrom) || total <= room && !each.used.Before(stale) {
			return items[:i]
		}
		total -= each.size
	}
	return items
}
