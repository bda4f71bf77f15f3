// Package statedir owns the state directory: what lies where in it, and who may write to it.
package statedir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"lilygate/internal/blob"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/store"
)

// Entries of a state directory.
const (
	DatabaseName = "lilygate.db"
	BlobsName    = "blobs"
	sandboxName  = "sandbox"
	daemonLock   = "daemon.lock"
)

// State is an open state directory.
type State struct {
	Cache
	Store *store.Store
}

// Cache is a state directory without its database, which is all that a worker has.
type Cache struct {
	Dir   string
	Blobs *blob.Store
}

// OpenCache opens a state directory's files for its owner, and creates it if need be.
func OpenCache(dir string) (_ *Cache, err error) {
	c := &Cache{Dir: dir}
	if err = Prepare(dir); err == nil {
		c.Blobs, err = blob.Open(filepath.Join(dir, BlobsName))
	}
	return c, err
}

// ErrNoState means that nothing was ever stored in a state directory.
var ErrNoState = errors.New("nothing is stored there yet")

// Open opens a state directory for its owner, and creates it if need be.
func Open(dir string) (*State, error) {
	if err := Prepare(dir); err != nil {
		return nil, err
	}
	return open(dir)
}

// Read opens an existing state directory for anyone who can read it. The caller
// must add no file to it.
func Read(dir string) (*State, error) {
	if _, err := os.Stat(filepath.Join(dir, DatabaseName)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoState)
	}
	return open(dir)
}

func open(dir string) (_ *State, err error) {
	s := &State{Cache: Cache{Dir: dir}}
	if s.Store, err = store.Open(filepath.Join(dir, DatabaseName)); err != nil {
		return nil, err
	}
	s.Blobs, err = blob.Open(filepath.Join(dir, BlobsName))
	return s, err
}

// Prepare sees that a state directory exists, and is the caller's to write to.
func Prepare(dir string) error {
	// Findings are private, and a sandbox's files must be out of other users' reach.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create the state directory: %w; make it for this user, or choose another", err)
	}
	// Files that root left in the service's directory would stop the service.
	info, err := os.Stat(filepath.Join(dir, DatabaseName))
	if err != nil {
		if info, err = os.Stat(dir); err != nil || info.Mode().Perm()&0o022 != 0 {
			return err
		}
	}
	uid := int(info.Sys().(*syscall.Stat_t).Uid)
	if uid == os.Geteuid() {
		return nil
	}
	owner := strconv.Itoa(uid)
	if account, err := user.LookupId(owner); err == nil {
		owner = account.Username
	}
	return fmt.Errorf("the state in %s belongs to %s; run this as that user, with runuser -u %[2]s", dir, owner)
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

// OpenSandbox opens the state directory's sandbox, which the caller must close.
func (c *Cache) OpenSandbox(ctx context.Context) (*sandbox.Host, error) {
	return sandbox.Open(ctx, filepath.Join(c.Dir, sandboxName))
}
