package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/digest"
	"lilygate/internal/run/failpoint"
)

// Layer is a tree of files that a sandbox made. Its value is the path of a
// directory of the host's, in which the tree is "fs" and belongs to the
// sandbox's ids.
type Layer string

const (
	lockSuffix = ".lock"
	layerFiles = "fs"
	// layerNote's time of change is when the layer was last used.
	layerNote = "note.json"
	layerSize = "size"
)

// Key returns the key under which the layer was cached.
func (l Layer) Key() string {
	return filepath.Base(string(l))
}

// Enclosure returns the path of a file of the host's that is kept and evicted with the layer, outside its tree.
func (l Layer) Enclosure(name digest.Digest) string {
	return filepath.Join(string(l), string(name))
}

// NewLayer returns an empty layer that lasts until it is discarded, or the host
// is closed.
func (h *Host) NewLayer() (Layer, error) {
	dir, err := os.MkdirTemp(h.scratch, "")
	if err != nil {
		return "", err
	}
	// The sandbox's root must be able to write here. The directories above keep
	// every other user of the host out.
	return Layer(dir), os.Chmod(dir, 0o777)
}

// Discard removes a layer.
func (h *Host) Discard(l Layer) error {
	return h.remove(string(l))
}

// layersDir is named for the ids, since a layer is of no use under other ones.
func (h *Host) layersDir() string {
	return filepath.Join(h.dir, fmt.Sprintf("layers-%d-%d", h.ids.UID, h.ids.GID))
}

// Cached returns the layer stored under key, with the note that was made with
// it. If there is none, fill makes both, while other callers wait.
func Cached[Note any](ctx context.Context, h *Host, key digest.Digest, fill func(Layer) (Note, error)) (Layer, Note, error) {
	var note Note
	path := filepath.Join(h.layersDir(), string(key))
	held, err := lock(ctx, path+lockSuffix, os.O_RDONLY|os.O_CREATE)
	if err != nil {
		return "", note, err
	}
	defer held.Close()

	if text, err := os.ReadFile(filepath.Join(path, layerNote)); err == nil {
		return Layer(path), note, errors.Join(json.Unmarshal(text, &note), markUsed(path))
	}
	fresh, err := h.NewLayer()
	if err != nil {
		return "", note, err
	}
	if note, err = fill(fresh); err == nil {
		err = publish(fresh, note, path, held)
	}
	if err != nil {
		return "", note, errors.Join(err, h.Discard(fresh), os.Remove(held.Name()))
	}
	return Layer(path), note, nil
}

// Peek returns a cached layer if there is one, and neither makes it nor waits for it.
func Peek[Note any](h *Host, key digest.Digest) (_ Layer, note Note, found bool) {
	path := filepath.Join(h.layersDir(), string(key))
	if markUsed(path) != nil {
		return "", note, false
	}
	text, err := os.ReadFile(filepath.Join(path, layerNote))
	found = err == nil && json.Unmarshal(text, &note) == nil
	return Layer(path), note, found
}

func markUsed(layer string) error {
	return os.Chtimes(filepath.Join(layer, layerNote), time.Time{}, time.Now())
}

// dropDisowned removes a cache that was copied without its files' owners, as a CI's own cache does.
func (h *Host) dropDisowned() error {
	entries, _ := os.ReadDir(h.layersDir()) // What cannot be read fails when it is used.
	for _, entry := range entries {
		var stat unix.Stat_t
		if unix.Lstat(filepath.Join(h.layersDir(), entry.Name(), layerFiles), &stat) != nil {
			continue
		} else if int(stat.Uid) != os.Geteuid() {
			return nil
		}
		return errors.Join(h.remove(h.layersDir()), os.MkdirAll(h.layersDir(), 0o700))
	}
	return nil
}

// publish moves a layer into the cache once all of it is on disk.
func publish(fresh Layer, note any, path string, sameFilesystem *os.File) error {
	text, err := json.Marshal(note)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(string(fresh), layerNote), text, 0o600); err != nil {
		return err
	}
	if err := unix.Syncfs(int(sameFilesystem.Fd())); err != nil {
		return err
	}
	failpoint.Pass("publish a layer")
	return os.Rename(string(fresh), path)
}
