package archive

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
)

// Depot is the verified binary packages of a suite and its bases, served over
// HTTP to an apt that has no network. It is safe for concurrent use.
type Depot struct {
	client  *Client
	arch    string
	shelves []shelf
	// indexes maps the request paths of Release and Packages files to their blobs.
	indexes map[string]digest.Digest

	catalogLock *semaphore.Weighted
	catalog     *catalog // nil until first needed

	downloads *semaphore.Weighted
	debLocks  sync.Map // from a .deb's digest to the *semaphore.Weighted for its download
	served    sync.Map // from a debName to its digest
	budget    atomic.Int64
	failure   atomic.Pointer[error]
}

// shelf is the part of a depot that comes from one suite.
type shelf struct {
	suite      dists.Suite
	root       string // the start of its request paths
	components []string
	packages   []dists.Index
}

// Depot returns the binary packages for arch of snap and its bases. It fetches
// the Packages indexes that are not stored yet, and parses none of them.
func (c *Client) Depot(ctx context.Context, snap *dists.Snapshot, arch string) (*Depot, error) {
	if err := dists.CheckWord("an architecture", arch); err != nil {
		return nil, err
	}
	d := &Depot{
		client: c, arch: arch, indexes: map[string]digest.Digest{},
		catalogLock: semaphore.NewWeighted(1), downloads: semaphore.NewWeighted(maxDepotDownloads),
	}
	d.budget.Store(maxDepotBytes)
	for _, layer := range snap.Chain() {
		if err := d.stock(ctx, layer); err != nil {
			return nil, fmt.Errorf("suite %s: %w", layer.Suite, err)
		}
	}
	if len(d.shelves) == 0 {
		return nil, fmt.Errorf("suite %s has no binary packages for %s to build with; set base to a suite that has", snap.Suite, arch)
	}
	return d, nil
}

// stock adds a shelf for snap, unless it has no binary packages.
func (d *Depot) stock(ctx context.Context, snap *dists.Snapshot) error {
	release, err := d.client.storedRelease(snap)
	if err != nil {
		return err
	}
	s := shelf{suite: snap.Suite, root: "/" + strconv.Itoa(len(d.shelves))}
	for _, component := range snap.Components {
		indexes, err := d.fetchPackages(ctx, snap.Suite, release, component)
		if err != nil {
			return err
		}
		if len(indexes) > 0 {
			s.components = append(s.components, component)
			s.packages = append(s.packages, indexes...)
		}
	}
	if len(s.packages) == 0 {
		return nil
	}
	d.shelves = append(d.shelves, s)
	folder := path.Join(s.root, s.suite.File(""))
	d.indexes[path.Join(folder, "Release")] = snap.Release
	for _, index := range s.packages {
		d.indexes[path.Join(folder, index.Path)] = index.SHA256
		for _, byHash := range release.files[index.Path].byHash {
			d.indexes[path.Join(folder, byHash)] = index.SHA256
		}
	}
	return nil
}

// fetchPackages returns the indexes that apt will ask for in one component, or
// none if they are all empty, as they often are in a source-only archive.
func (d *Depot) fetchPackages(ctx context.Context, suite dists.Suite, r *release, component string) ([]dists.Index, error) {
	architectures := []string{d.arch}
	// A flat repository has one index for all architectures.
	if r.separateAll && !dists.IsFlat(suite.Name) {
		architectures = append(architectures, "all")
	}
	var indexes []dists.Index
	empty := true
	for _, arch := range architectures {
		var index dists.Index
		var listed bool
		err := d.client.retry(ctx, func() (err error) {
			index, listed, err = d.client.fetchIndex(ctx, suite, r, suite.Index(component, "binary-"+arch, "Packages"))
			return err
		})
		if err != nil {
			return nil, err
		}
		if listed {
			indexes = append(indexes, index)
			empty = empty && d.client.isEmpty(ctx, index)
		}
	}
	if empty {
		return nil, nil
	}
	return indexes, nil
}

func (c *Client) isEmpty(ctx context.Context, index dists.Index) bool {
	// No compression makes an empty file larger than this.
	const maxEmptySize = 128
	if info, err := os.Stat(c.blobs.Path(index.SHA256)); err != nil || info.Size() > maxEmptySize {
		return false
	}
	stanzas := 0
	err := c.scanIndex(ctx, index, func(*deb822.Scanner) error {
		stanzas++
		return nil
	})
	return err == nil && stanzas == 0
}

// Digest names the content of the Packages indexes. It stays the same when a
// suite is only signed again, and when a source-only overlay is added.
func (d *Depot) Digest() digest.Digest {
	parts := []string{d.arch}
	for _, s := range d.shelves {
		parts = append(parts, dists.Contents(s.packages)...)
	}
	return digest.Key(parts...)
}

// Blobs lists the Release and Packages files that the depot needs in the blob store.
func (d *Depot) Blobs() []digest.Digest {
	return slices.Compact(slices.Sorted(maps.Values(d.indexes)))
}

// SourcesList returns the one-line apt entries for a depot that is served at
// baseURL, the base suite first.
func (d *Depot) SourcesList(baseURL string) []string {
	// Signatures and dates were checked when the suite was read. The other
	// options keep apt from failing on listed indexes that are not served.
	options := "trusted=yes check-valid-until=no check-date=no target=Packages pdiffs=no arch=" + d.arch
	entries := make([]string, len(d.shelves))
	for i, s := range d.shelves {
		entry := fmt.Sprintf("deb [%s] %s%s %s %s",
			options, strings.TrimSuffix(baseURL, "/"), s.root, s.suite.Name, strings.Join(s.components, " "))
		entries[i] = strings.TrimSpace(entry)
	}
	return entries
}

// Lookup returns the SHA-256 sum of a .deb. arch is the package's own, and so
// may be "all".
func (d *Depot) Lookup(ctx context.Context, name, version, arch string) (digest.Digest, bool, error) {
	catalog, err := d.loadCatalog(ctx)
	if err != nil {
		return "", false, err
	}
	sum, ok := catalog.byName[debName{name, version, arch}]
	return sum, ok, nil
}

// Err returns the first failure to get a listed .deb, which apt sees only as a status code.
func (d *Depot) Err() error {
	if err := d.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *Client) hostDepot(ctx context.Context, snap *dists.Snapshot) (*Depot, error) {
	arch, err := HostArchitecture(ctx)
	if err != nil {
		return nil, err
	}
	return c.Depot(ctx, snap, arch)
}

// Fetch puts a listed .deb in the blob store.
func (d *Depot) Fetch(ctx context.Context, sum digest.Digest) error {
	catalog, err := d.loadCatalog(ctx)
	if err != nil {
		return err
	}
	for _, listed := range catalog.byPath {
		if listed.sha256 == sum {
			return d.fetchDeb(ctx, listed)
		}
	}
	return fmt.Errorf("no index lists the .deb %s", sum.Short())
}
