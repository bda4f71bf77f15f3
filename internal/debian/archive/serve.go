package archive

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"lilygate/internal/digest"
)

// ErrOverBudget marks a package that asks a depot for too much, which is no fault of the mirror's.
var ErrOverBudget = errors.New("would take this build's downloads past the limit")

// ServeHTTP serves the verified Release and Packages files, and the .debs that
// they list. The peer may be hostile: its path is only ever a key into tables
// made from verified indexes, and it is never told why a download failed.
func (d *Depot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.NotFound(w, r)
		return
	}
	sum, found, err := d.resolve(r.Context(), path.Clean(r.URL.Path))
	if err == nil && found {
		err = d.send(w, r, sum)
	}
	if err != nil && r.Context().Err() == nil {
		d.failure.CompareAndSwap(nil, &err)
	}
	switch {
	case err != nil && !isMissing(err):
		http.Error(w, http.StatusText(http.StatusBadGateway), http.StatusBadGateway)
	case err != nil || !found:
		http.NotFound(w, r)
	}
}

// resolve returns the stored file that a request path stands for.
func (d *Depot) resolve(ctx context.Context, requested string) (digest.Digest, bool, error) {
	if sum, ok := d.indexes[requested]; ok {
		return sum, true, nil
	}
	// apt asks for InRelease and the like first, which is no reason to parse an index.
	if !strings.HasSuffix(requested, "deb") {
		return "", false, nil
	}
	catalog, err := d.loadCatalog(ctx)
	if err != nil {
		return "", false, err
	}
	wanted, ok := catalog.byPath[requested]
	if !ok {
		return "", false, nil
	}
	if err := d.fetchDeb(ctx, wanted); err != nil {
		return "", false, fmt.Errorf("suite %s: %w", wanted.shelf.suite, err)
	}
	d.served.Store(wanted.name, wanted.sha256)
	return wanted.sha256, true, nil
}

// Served returns the SHA-256 sum of a .deb that apt has taken, or nothing. Unlike [Depot.Lookup], it never reads an index.
func (d *Depot) Served(name, version, arch string) digest.Digest {
	if sum, served := d.served.Load(debName{name, version, arch}); served {
		return sum.(digest.Digest)
	}
	return ""
}

func (d *Depot) fetchDeb(ctx context.Context, wanted deb) error {
	// Not singleflight, where the first peer to hang up would fail all who wait.
	entry, _ := d.debLocks.LoadOrStore(wanted.sha256, semaphore.NewWeighted(1))
	lock := entry.(*semaphore.Weighted)
	if err := lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer lock.Release(1)
	if d.client.blobs.Has(wanted.sha256) {
		return nil
	}
	if err := d.downloads.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.downloads.Release(1)
	return d.client.retry(ctx, func() error {
		if !d.spend(wanted.size) {
			return fmt.Errorf("%.300q %w of %d GiB; check its build dependencies", wanted.file, ErrOverBudget, maxDepotBytes>>30)
		}
		return d.client.download(ctx, wanted.shelf.suite, wanted.file, wanted.sha256, wanted.size)
	})
}

// spend takes size bytes from the budget, if it has that many.
func (d *Depot) spend(size int64) bool {
	for {
		left := d.budget.Load()
		if size > left {
			return false
		}
		if d.budget.CompareAndSwap(left, left-size) {
			return true
		}
	}
}

func (d *Depot) send(w http.ResponseWriter, r *http.Request, sum digest.Digest) error {
	file, err := d.client.blobs.Open(sum)
	if err != nil {
		return fmt.Errorf("a file has gone from the file store; read the suite again: %w", err)
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	// No date, so that apt never keeps a list from another snapshot as "not modified".
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}
