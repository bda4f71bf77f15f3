package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// CachedLayer describes a layer in the cache.
type CachedLayer struct {
	Layer Layer
	Size  int64
	Used  time.Time
}

// CachedLayers lists the cache.
func (h *Host) CachedLayers() ([]CachedLayer, error) {
	entries, err := os.ReadDir(h.layersDir())
	var layers []CachedLayer
	for _, entry := range entries {
		layer := Layer(filepath.Join(h.layersDir(), entry.Name()))
		if used, cached := layer.used(); cached {
			layers = append(layers, CachedLayer{Layer: layer, Size: layer.size(), Used: used})
		}
	}
	return layers, err
}

func (l Layer) used() (time.Time, bool) {
	info, err := os.Stat(filepath.Join(string(l), layerNote))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

// size walks a layer once, and remembers the result beside it.
func (l Layer) size() int64 {
	path := filepath.Join(string(l), layerSize)
	text, _ := os.ReadFile(path)
	size, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		size = diskUsed(string(l))
		_ = os.WriteFile(path, []byte(strconv.FormatInt(size, 10)), 0o600) // On a full disk, walk again next time.
	}
	return size
}

// Horizon returns when the oldest host that is open on this directory was
// opened. Whatever was last used before then is not in use now.
func (h *Host) Horizon() (time.Time, error) {
	entries, err := os.ReadDir(h.scratchDir())
	horizon := time.Now().Unix()
	for _, entry := range entries {
		stamp, _, _ := strings.Cut(entry.Name(), "-")
		if opened, err := strconv.ParseInt(stamp, 10, 64); err == nil {
			horizon = min(horizon, opened)
		}
	}
	// File times come from a coarser clock.
	return time.Unix(horizon-1, 0), err
}

// Evict removes a layer from the cache, unless it has been used since it was listed.
func (h *Host) Evict(cached CachedLayer) (bool, error) {
	path := string(cached.Layer)
	held, err := tryLock(path+lockSuffix, os.O_RDONLY|os.O_CREATE)
	if errors.Is(err, errLocked) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer held.Close()
	if used, _ := cached.Layer.used(); !used.Equal(cached.Used) {
		return false, nil
	}
	// Out of the cache first, so that nobody finds half of it.
	doomed := filepath.Join(h.scratch, cached.Layer.Key())
	if err := os.Rename(path, doomed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return true, errors.Join(os.Remove(held.Name()), h.remove(doomed))
}
