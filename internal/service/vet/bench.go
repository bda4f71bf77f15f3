// Package vet owns what surrounds a campaign: finding the releases, handing down
// corpora, and filing the result. The commands and the daemon both go through it.
package vet

import (
	"context"
	"reflect"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/run/chroot"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
)

// Reader is a state directory that can read archives.
type Reader struct {
	*statedir.State
	Archive *archive.Client
	// Suites are those that an operand finds before the host's.
	Suites map[string]config.Suite
}

// Connect readies the archive client.
func Connect(ctx context.Context, s *statedir.State) (*Reader, error) {
	client, err := archive.NewClient(ctx, s.Blobs)
	return &Reader{State: s, Archive: client}, err
}

// ReadSuite verifies a suite against its last good state, and makes that the new one.
func (r *Reader) ReadSuite(ctx context.Context, suite dists.Suite) (*dists.Snapshot, error) {
	last, err := r.Store.Snapshot(suite)
	if err != nil {
		return nil, err
	}
	snapshot, err := r.Archive.Read(ctx, suite, last)
	// One that lacks its sources is no state for a watch to start from.
	if err != nil || len(snapshot.Sources) == 0 || reflect.DeepEqual(snapshot, last) {
		return snapshot, err
	}
	return snapshot, r.Store.PutSnapshot(*snapshot)
}

// ReadTop is ReadSuite without the suite's bases, whose mirrors may be slow or down.
func (r *Reader) ReadTop(ctx context.Context, suite dists.Suite) (*dists.Snapshot, error) {
	last, err := r.Store.Snapshot(suite)
	if err != nil {
		return nil, err
	}
	alone := suite
	alone.Base = nil
	snapshot, err := r.Archive.Read(ctx, alone, last)
	if err != nil || last != nil && last.Release == snapshot.Release {
		return snapshot, err
	}
	snapshot.Suite = suite
	return snapshot, r.Store.PutSnapshot(*snapshot)
}

// Bench is a state directory that is ready to run a campaign. While it is open,
// garbage collection spares all that it has used.
type Bench struct {
	*Reader
	Workshop chroot.Workshop
}

// Equip readies a sandbox with the limits of one campaign. The caller must close the bench.
func (r *Reader) Equip(ctx context.Context, c *config.Config) (*Bench, error) {
	workshop, err := r.Workshop(ctx, r.Archive, c)
	if err != nil {
		return nil, err
	}
	return &Bench{Reader: r, Workshop: workshop}, nil
}

// Close removes what the sandboxes left.
func (b *Bench) Close() error {
	return b.Workshop.Sandbox.Close()
}
