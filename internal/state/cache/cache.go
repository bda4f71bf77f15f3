// Package cache owns a state directory without its database: the downloads, chroots and builds in it.
// That is all that a worker has.
package cache

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/config"
)

// Entries of a state directory.
const (
	DatabaseName = "lilygate.db"
	BlobsName    = "blobs"
	sandboxName  = "sandbox"
)

// Cache is the files of a state directory.
type Cache struct {
	Dir   string
	Blobs *blob.Store
}

// Open opens a state directory's files for its owner, and creates it if need be.
func Open(dir string) (*Cache, error) {
	if err := Prepare(dir); err != nil {
		return nil, err
	}
	blobs, err := blob.Open(filepath.Join(dir, BlobsName))
	return &Cache{Dir: dir, Blobs: blobs}, err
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

// OpenSandbox opens the state directory's sandbox, which the caller must close.
func (c *Cache) OpenSandbox(ctx context.Context) (*sandbox.Host, error) {
	return sandbox.Open(ctx, filepath.Join(c.Dir, sandboxName))
}

// Workshop readies a sandbox with the limits of one campaign. The caller must close the sandbox.
func (c *Cache) Workshop(ctx context.Context, client *archive.Client, limits *config.Config) (chroot.Workshop, error) {
	host, err := c.OpenSandbox(ctx)
	if err != nil {
		return chroot.Workshop{}, err
	}
	host.Ceiling = sandbox.Limits{Memory: limits.Campaign.Memory, Disk: limits.Campaign.Disk}
	return chroot.Workshop{
		Sandbox: host, Archive: client, Blobs: c.Blobs,
		Limits:    sandbox.Limits{Time: limits.Build.Timeout, Silence: limits.Build.SilenceTimeout},
		Allowance: limits.Build.ReleaseTimeout,
	}, nil
}
