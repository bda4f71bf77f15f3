// Package vet owns what surrounds a campaign on one machine: the state
// directory, finding the releases, handing down corpora, and filing the result.
// The commands and the daemon both go through it.
package vet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"lilygate/internal/archive"
	"lilygate/internal/blob"
	"lilygate/internal/chroot"
	"lilygate/internal/sandbox"
	"lilygate/internal/source"
	"lilygate/internal/store"
)

// Entries of a state directory.
const (
	databaseName = "lilygate.db"
	blobsName    = "blobs"
	sandboxName  = "sandbox"
)

// State is an open state directory.
type State struct {
	Store *store.Store
	Blobs *blob.Store
	dir   string
}

// Open opens a state directory, which it creates if need be.
func Open(dir string) (*State, error) {
	// Findings are private, and a sandbox's files must be out of other users' reach.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the state directory: %w", err)
	}
	s := &State{dir: dir}
	var err error
	if s.Store, err = store.Open(filepath.Join(dir, databaseName)); err != nil {
		return nil, err
	}
	s.Blobs, err = blob.Open(filepath.Join(dir, blobsName))
	return s, err
}

// Exists reports whether anything was ever stored in a state directory.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseName))
	return !errors.Is(err, fs.ErrNotExist)
}

// Bench is a state directory that is ready to run campaigns.
type Bench struct {
	*State
	workshop chroot.Workshop
}

// Equip readies the sandbox and the archive client. The limits apply to each
// step of a build. The caller must close the bench.
func (s *State) Equip(ctx context.Context, limits sandbox.Limits) (*Bench, error) {
	client, err := archive.NewClient(ctx, s.Blobs)
	if err != nil {
		return nil, err
	}
	host, err := sandbox.Open(ctx, filepath.Join(s.dir, sandboxName))
	if err != nil {
		return nil, err
	}
	host.Ceiling = limits
	return &Bench{State: s, workshop: chroot.Workshop{Sandbox: host, Archive: client, Blobs: s.Blobs, Limits: limits}}, nil
}

// Close removes what the sandboxes left.
func (b *Bench) Close() error {
	return b.workshop.Sandbox.Close()
}

// ReadSuite verifies a suite against its last good state, and makes that the new one.
func (b *Bench) ReadSuite(ctx context.Context, suite archive.Suite) (*archive.Snapshot, error) {
	last, err := b.Store.Snapshot(suite)
	if err != nil {
		return nil, err
	}
	snapshot, err := b.workshop.Archive.Read(ctx, suite, last)
	if err != nil || reflect.DeepEqual(snapshot, last) {
		return snapshot, err
	}
	return snapshot, b.Store.PutSnapshot(snapshot)
}

// Sources lists the matching sources of one suite, as [archive.Client.Sources] does.
func (b *Bench) Sources(ctx context.Context, snapshot *archive.Snapshot, match func(string) bool) ([]source.Package, error) {
	return b.workshop.Archive.Sources(ctx, snapshot, match)
}
