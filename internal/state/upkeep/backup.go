package upkeep

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"lilygate/internal/state/cache"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// Backup writes a tar file of the database and the files that it names. The
// daemon may run meanwhile. Caches are left out.
func Backup(ctx context.Context, state *statedir.State, w io.Writer) error {
	// A copy on the same disk is quick, so a slow w holds up nobody's transaction.
	copied, err := os.CreateTemp(state.Dir, copyPattern)
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	if err := errors.Join(state.Store.Backup(copied), copied.Close()); err != nil {
		return fmt.Errorf("copy the database: %w", err)
	}
	frozen, err := store.Open(copied.Name())
	if err != nil {
		return err
	}
	held, err := frozen.Held()
	if err != nil {
		return err
	}
	for name := range held.Wanted {
		held.Needed[name] += ""
	}

	archive := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(held.Needed)) {
		err := add(archive, path.Join(cache.BlobsName, string(name)), state.Blobs.Path(name))
		if errors.Is(err, fs.ErrNotExist) && held.Needed[name] == "" {
			continue
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return fmt.Errorf("back up a file of %s: %w", held.Needed[name], err)
		}
	}
	// The database is last, so that a backup that was cut short has none.
	if err := add(archive, cache.DatabaseName, copied.Name()); err != nil {
		return err
	}
	return archive.Close()
}

func add(archive *tar.Writer, name, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}
