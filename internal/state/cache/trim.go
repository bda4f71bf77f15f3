package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/config"
)

// grace spares a file that was stored a moment ago, and is about to be named.
const grace = 10 * time.Minute

// Evicted counts the chroots, builds and downloads that were removed, and their size.
type Evicted struct {
	Cached int   `json:"cached"`
	Bytes  int64 `json:"bytes"`
}

func (e Evicted) String() string {
	return report.Counted(e.Cached, "cached item") + " of " + humanize.IBytes(uint64(e.Bytes))
}

// Claims is what a database says of the cache.
type Claims struct {
	// Holds reports whether a file must stay.
	Holds func(digest.Digest) bool
	// Discarded holds the keys of the layers that were built from rejected releases.
	Discarded map[string]bool
}

// item is something in the cache: it can be made or fetched again.
type item struct {
	size  int64
	used  time.Time
	evict func() (bool, error)
	// discarded marks what was built from a rejected release.
	discarded bool
}

// TrimUnclaimed is Trim for a worker. It leaves a state directory that has a database to the owner of that.
func (c *Cache) TrimUnclaimed(ctx context.Context, keep config.Retention, now time.Time) (Evicted, error) {
	if _, err := os.Lstat(filepath.Join(c.Dir, DatabaseName)); !errors.Is(err, fs.ErrNotExist) {
		return Evicted{}, err
	}
	none := Claims{Holds: func(digest.Digest) bool { return false }}
	return c.Trim(ctx, keep, now, func() (Claims, error) { return none, nil })
}

// Trim removes what has passed the retention limits as of now. It spares all that a running campaign has used.
func (c *Cache) Trim(
	ctx context.Context, keep config.Retention, now time.Time, claims func() (Claims, error),
) (evicted Evicted, err error) {
	host, err := c.OpenSandbox(ctx)
	if err != nil {
		return evicted, err
	}
	defer func() { err = errors.Join(err, host.Close()) }()
	horizon, err := host.Horizon()
	if err != nil {
		return evicted, err
	}
	items, err := c.items(host, claims)
	if err != nil {
		return evicted, err
	}
	var discards, rest []item
	for _, each := range items {
		if each.discarded && each.used.Before(horizon) {
			discards = append(discards, each)
		} else {
			rest = append(rest, each)
		}
	}
	spareFrom := slices.MinFunc([]time.Time{horizon, now.Add(-grace)}, time.Time.Compare)
	for _, doomed := range append(discards, choose(rest, keep.CacheSize, now.Add(-keep.Cache), spareFrom)...) {
		gone, err := doomed.evict()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return evicted, err
		}
		if gone {
			evicted.Cached++
			evicted.Bytes += doomed.size
		}
	}
	return evicted, nil
}

func (c *Cache) items(host *sandbox.Host, claims func() (Claims, error)) ([]item, error) {
	// The files are listed first, so one that is named meanwhile shows as held.
	files, filesErr := c.Blobs.Files()
	layers, layersErr := host.CachedLayers()
	claimed, err := claims()
	if err := errors.Join(filesErr, layersErr, err); err != nil {
		return nil, err
	}
	var items []item
	for _, file := range files {
		if !claimed.Holds(file.Digest) {
			evict := func() (bool, error) { return c.Blobs.Evict(file) }
			items = append(items, item{size: file.Size, used: file.Used, evict: evict})
		}
	}
	for _, layer := range layers {
		evict := func() (bool, error) { return host.Evict(layer) }
		discarded := claimed.Discarded[layer.Layer.Key()]
		items = append(items, item{size: layer.Size, used: layer.Used, evict: evict, discarded: discarded})
	}
	return items, nil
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
