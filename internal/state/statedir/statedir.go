// Package statedir owns a whole state directory, which is a cache and a database, and who may run its queue.
package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"lilygate/internal/blob"
	"lilygate/internal/state/cache"
	"lilygate/internal/state/store"
)

const daemonLock = "daemon.lock"

// State is an open state directory.
type State struct {
	cache.Cache
	Store *store.Store
}

// ErrNoState means that nothing was ever stored in a state directory.
var ErrNoState = errors.New("nothing is stored there yet")

// Open opens a state directory for its owner, and creates it if need be.
func Open(dir string) (*State, error) {
	if err := cache.Prepare(dir); err != nil {
		return nil, err
	}
	return open(dir)
}

// Read opens an existing state directory for anyone who can read it. The caller
// must add no file to it.
func Read(dir string) (*State, error) {
	if _, err := os.Stat(filepath.Join(dir, cache.DatabaseName)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoState)
	}
	return open(dir)
}

func open(dir string) (_ *State, err error) {
	s := &State{Cache: cache.Cache{Dir: dir}}
	if s.Store, err = store.Open(filepath.Join(dir, cache.DatabaseName)); err != nil {
		return nil, err
	}
	s.Blobs, err = blob.Open(filepath.Join(dir, cache.BlobsName))
	return s, err
}

// Claim takes the right to run a state directory's queue, until release is called.
func Claim(dir string) (release func() error, err error) {
	file, err := os.OpenFile(filepath.Join(dir, daemonLock), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("a daemon is running on %s (%w); stop it first", dir, err), file.Close())
	}
	return file.Close, nil
}
