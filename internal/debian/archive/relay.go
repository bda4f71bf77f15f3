package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"lilygate/internal/blob"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// Errand is one thing that a campaign needs of the mirrors, asked of a machine that reaches them.
// With neither a File nor anything to Recover, it asks for OLD's .buildinfo.
type Errand struct {
	File    *Wanted             `json:"file,omitempty"`
	Recover []source.Dependency `json:"recover,omitempty"`
	Built   time.Time           `json:"built,omitzero"`
}

// Wanted is a file. One with no Path must be in the blob store already.
type Wanted struct {
	SHA256 digest.Digest `json:"sha256"`
	Size   int64         `json:"size,omitempty"`
	// Archive is the URI of a [Snapshot.Veiled], and Path starts from its root.
	Archive string `json:"archive,omitempty"`
	Path    string `json:"path,omitempty"`
}

// Answer is what came of an errand.
type Answer struct {
	Fault     string              `json:"fault,omitempty"`
	Missing   bool                `json:"missing,omitempty"`
	Buildinfo Buildinfo           `json:"buildinfo,omitzero"`
	Recovered []source.Dependency `json:"recovered,omitempty"`
	// cause does not travel, so a worker can tell a fault of its own from the daemon's.
	cause error
}

// Failed returns the answer that a fault makes.
func Failed(cause error) Answer {
	return Answer{Fault: cause.Error(), cause: cause}
}

// Err returns the answer's fault, if it has one.
func (a Answer) Err() error {
	if a.Fault == "" || a.cause != nil {
		return a.cause
	}
	return relayedError{text: a.Fault, missing: a.Missing}
}

type relayedError struct {
	text    string
	missing bool
}

func (e relayedError) Error() string {
	return e.text
}

// Relay has an errand run. Unless the answer has a fault, its File is then in the blob store.
type Relay func(context.Context, Errand) Answer

// NewRelayed returns a client that serves a campaign, and never uses the network itself.
func NewRelayed(blobs *blob.Store, relay Relay) *Client {
	return &Client{blobs: blobs, relay: relay}
}

// Scope is what one job's errands may reach.
type Scope struct {
	Suites []*dists.Snapshot
	// History, if set, is that of the package Old in the suite OldSuite.
	History  *dists.History
	Old      source.Package
	OldSuite *dists.Snapshot
}

// Run runs an errand that a worker sent, and so may be hostile.
func (c *Client) Run(ctx context.Context, scope Scope, e Errand) (a Answer) {
	var err error
	switch {
	case e.File != nil:
		err = c.supply(ctx, scope, *e.File)
	case scope.History == nil:
		err = errors.New("the job's suite has no buildinfo")
	case e.Recover != nil:
		a.Recovered, err = e.Recover, c.Recover(ctx, *scope.History, scope.OldSuite, e.Built, e.Recover)
	default:
		a.Buildinfo, err = c.ReadBuildinfo(ctx, *scope.History, scope.Old)
	}
	if err != nil {
		a.Fault, a.Missing = err.Error(), isMissing(err)
	}
	return a
}

// supply gives a file only to one who knows its sum.
func (c *Client) supply(ctx context.Context, scope Scope, file Wanted) error {
	if err := file.SHA256.Check(); err != nil {
		return err
	}
	if c.blobs.Has(file.SHA256) {
		return nil
	}
	if file.Path == "" {
		return fmt.Errorf("the file %s is no longer stored", file.SHA256.Short())
	}
	for _, top := range scope.Suites {
		for _, snap := range top.Chain() {
			if snap.Veil() == file.Archive && fs.ValidPath(file.Path) && file.Size <= maxDepotBytes {
				return c.retry(ctx, func() error { return c.download(ctx, snap.Suite, file.Path, file.SHA256, file.Size) })
			}
		}
	}
	return fmt.Errorf("%.300q is in none of the job's archives", file.Path)
}

// recoverRelayed is [Client.Recover] by errands.
func (c *Client) recoverRelayed(ctx context.Context, built time.Time, wanted []source.Dependency) error {
	answer := c.relay(ctx, Errand{Recover: wanted, Built: built})
	err := answer.Err()
	for _, deb := range wanted[:copy(wanted, answer.Recovered)] {
		if deb.SHA256 != "" && !c.blobs.Has(deb.SHA256) {
			err = errors.Join(err, c.relay(ctx, Errand{File: &Wanted{SHA256: deb.SHA256}}).Err())
		}
	}
	return err
}

// Keep fetches those .debs of a suite that are not stored, as far as it can.
func (c *Client) Keep(ctx context.Context, snap *dists.Snapshot, debs []source.Dependency) {
	var depot *Depot
	for _, deb := range debs {
		if deb.SHA256 == "" || c.blobs.Has(deb.SHA256) {
			continue
		}
		var err error
		if depot == nil {
			if depot, err = c.hostDepot(ctx, snap); err != nil {
				return
			}
		}
		if err = depot.Fetch(ctx, deb.SHA256); errors.Is(err, ErrUnavailable) && !isMissing(err) {
			return
		}
	}
}
