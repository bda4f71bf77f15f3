package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// Binary is a binary package that a suite lists.
type Binary struct {
	source.Dependency
	// SourceVersion is that of the source which it was built from.
	SourceVersion string
	Size          int64
	file          string
}

// Binaries lists what one suite, without its bases, has built from any version of a source, on every architecture
// that the mirror carries. If it fails to deliver some index, what the others list comes with the error.
func (c *Client) Binaries(ctx context.Context, snap *dists.Snapshot, from string) (binaries []Binary, _ error) {
	failure := c.EachBinary(ctx, snap, func(name string) bool { return name == from }, func(_ string, b Binary) {
		binaries = append(binaries, b)
	})
	// Each architecture's index lists the packages of the architecture all.
	slices.SortFunc(binaries, func(a, b Binary) int {
		return cmp.Or(cmp.Compare(a.Architecture, b.Architecture), cmp.Compare(a.Name, b.Name), cmp.Compare(a.SHA256, b.SHA256))
	})
	return slices.Compact(binaries), failure
}

// EachBinary is [Client.Binaries] for many sources. It visits a package of the architecture all once for each index.
func (c *Client) EachBinary(ctx context.Context, snap *dists.Snapshot, wanted func(source string) bool, visit func(string, Binary)) error {
	indexes, failure := c.allPackages(ctx, snap)
	if err := cmp.Or(c.eachListed(ctx, indexes, wanted, visit), failure); err != nil {
		return fmt.Errorf("suite %s: %w", snap.Suite, err)
	}
	return nil
}

func (c *Client) eachListed(ctx context.Context, indexes []dists.Index, wanted func(string) bool, visit func(string, Binary)) error {
	tables := make([][]byte, len(indexes))
	var unpacking errgroup.Group
	unpacking.SetLimit(runtime.GOMAXPROCS(0))
	for i, index := range indexes {
		unpacking.Go(func() (err error) {
			tables[i], err = c.binaryTable(ctx, index)
			return err
		})
	}
	err := unpacking.Wait()
	var table []byte
	for i := 0; i < len(tables) && err == nil; i++ {
		table, err = zstd.DecodeTo(table[:0], tables[i])
		for line := range bytes.Lines(table) {
			if from, rest, _ := bytes.Cut(line, []byte("\t")); wanted(string(from)) {
				visit(string(from), parseBinary(string(rest)))
			}
		}
	}
	return err
}

// binaryTable returns a line for each entry of a Packages index, compressed. It is kept, since unpacking Debian's takes a second each.
func (c *Client) binaryTable(ctx context.Context, index dists.Index) ([]byte, error) {
	return c.blobs.Derived(digest.Key("binaries", string(index.SHA256)), func() ([]byte, error) {
		var table []byte
		err := c.scanIndex(ctx, index, func(scanner *deb822.Scanner) error {
			table = append(table, binaryLine(scanner)...)
			return nil
		})
		return zstd.EncodeTo(nil, table), err
	})
}

// binaryLine gives an entry that does not parse a line too, with no sum, so that it is not passed over.
func binaryLine(scanner *deb822.Scanner) string {
	var fields []string
	if stanza, err := scanner.Stanza(); err == nil {
		name, version := libdeps.BuiltFrom(stanza)
		sum, _ := debSum(stanza)
		fields = []string{name, version, string(sum)}
		for _, field := range []string{"Package", "Version", "Architecture", "Size", "Filename"} {
			fields = append(fields, stanza.Get(field))
		}
	} else if from := append(scanner.Peek("Source"), scanner.Keys()...); len(from) > 0 {
		name, _, _ := strings.Cut(from[0], " ")
		fields = []string{name, ""}
	}
	for i := range fields {
		fields[i] = strings.Join(strings.Fields(fields[i]), " ")
	}
	return strings.Join(fields, "\t") + "\n"
}

func parseBinary(line string) (b Binary) {
	fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
	if len(fields) != 7 {
		return b
	}
	b.SourceVersion, b.Name, b.Version, b.Architecture = fields[0], fields[2], fields[3], fields[4]
	size, sizeErr := strconv.ParseUint(fields[5], 10, 62)
	file, fileErr := source.CleanPath(fields[6])
	if errors.Join(sizeErr, fileErr, dists.CheckWord("an architecture", b.Architecture)) == nil {
		b.SHA256, b.Size, b.file = digest.Digest(fields[1]), int64(size), file
		b.Udeb = path.Ext(file) == ".udeb"
	}
	return b
}

// FetchBinaries puts in the blob store those of a suite's binaries that were built from one version of their source.
// If the mirror fails to deliver some, the architectures that it has whole come with the error. Many mirrors
// leave out the installer's packages, so an architecture is whole without those.
func (c *Client) FetchBinaries(ctx context.Context, snap *dists.Snapshot, listed []Binary, version string) ([]source.Dependency, error) {
	// The version of an entry that does not parse is unknown.
	listed = slices.DeleteFunc(slices.Clone(listed), func(b Binary) bool { return b.SourceVersion != version && b.SourceVersion != "" })
	var total int64
	for _, b := range listed {
		if b.SHA256 == "" {
			return nil, fmt.Errorf("%w: suite %s has a malformed entry for one of its binary packages", ErrBadUpload, snap.Suite)
		}
		total += b.Size
		if total > maxDepotBytes {
			return nil, fmt.Errorf("%w: its binary packages take more than the limit of %d GiB", ErrBadUpload, maxDepotBytes>>30)
		}
	}
	var group errgroup.Group
	group.SetLimit(maxDepotDownloads)
	failures := make([]error, len(listed))
	for i, b := range listed {
		if !c.blobs.Has(b.SHA256) {
			group.Go(func() error {
				failures[i] = c.retry(ctx, func() error { return c.download(ctx, snap.Suite, b.file, b.SHA256, b.Size) })
				return failures[i]
			})
		}
	}
	err, incomplete := group.Wait(), map[string]bool{}
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrInstaller, err)
	}
	for i, b := range listed {
		if failures[i] != nil && !b.Udeb {
			err, incomplete[b.Architecture] = failures[i], true
		}
	}
	var debs []source.Dependency
	for i, b := range listed {
		if failures[i] == nil && !incomplete[b.Architecture] && !incomplete["all"] {
			debs = append(debs, b.Dependency)
		}
	}
	return debs, err
}
