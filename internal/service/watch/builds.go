package watch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
)

// build is a version of a source, as the indexes of binary packages name it.
type build struct {
	source, version string
}

func buildOf(pkg source.Package) build {
	return build{pkg.Name, pkg.Version}
}

// builds says what a route's two suites have built.
type builds struct {
	// shipped holds how many bases below the shipped suite each of its builds lies.
	shipped map[build]int
	// arriving holds the binary packages that only the incoming suite has.
	arriving map[build][]digest.Digest
	// shippable marks the builds of which one is for an architecture that the shipped suite has.
	shippable map[build]bool
	// udebs marks those that arrive for the installer.
	udebs map[digest.Digest]bool
}

// shortSum stands for a binary package. Debian ships most of a million, over all architectures.
type shortSum [16]byte

func shorten(b archive.Binary) shortSum {
	sum := sha256.Sum256([]byte(b.SHA256))
	return shortSum(sum[:])
}

func (s shortSum) compare(other shortSum) int {
	return bytes.Compare(s[:], other[:])
}

// builds reads the indexes of binary packages for some sources in the incoming suite, and for those that are wanted in the shipped one.
func (r *Round) builds(ctx context.Context, via Route, arriving, wanted archive.Choice) (builds, error) {
	found := builds{
		shipped: map[build]int{}, arriving: map[build][]digest.Digest{}, shippable: map[build]bool{},
		udebs: map[digest.Digest]bool{},
	}
	incoming, incomingErr := r.Snapshot(ctx, via.Incoming)
	shipped, shippedErr := r.Snapshot(ctx, via.Shipped)
	if err := errors.Join(incomingErr, shippedErr); err != nil {
		return found, err
	}
	each := func(snapshot *dists.Snapshot, of archive.Choice, visit func(string, archive.Binary)) error {
		return archive.BarInstaller(r.reader.Archive.EachBinary(ctx, snapshot, of, visit))
	}
	// An overlay often has none, and then the indexes below it need not be fetched.
	if shipped.Base != nil || incoming.Base != nil {
		hasAny := false
		if err := each(incoming, arriving, func(string, archive.Binary) { hasAny = true }); err != nil || !hasAny {
			return found, err
		}
	}

	var sums []shortSum
	architectures, isFlat := []string{"all"}, false
	for depth := 0; shipped != nil; shipped, depth = shipped.Base, depth+1 {
		listed, _, err := r.reader.Archive.Architectures(ctx, shipped)
		architectures, isFlat = append(architectures, listed...), isFlat || dists.IsFlat(shipped.Suite.Name)
		if err != nil {
			return found, fmt.Errorf("suite %s: %w", shipped.Suite, err)
		}
		err = each(shipped, wanted, func(from string, b archive.Binary) {
			sums = append(sums, shorten(b))
			if !found.isShipped(build{from, b.SourceVersion}) {
				found.shipped[build{from, strings.Clone(b.SourceVersion)}] = depth
			}
		})
		if err != nil {
			return found, err
		}
	}
	slices.SortFunc(sums, shortSum.compare)
	return found, each(incoming, arriving, func(from string, b archive.Binary) {
		if _, isShipped := slices.BinarySearchFunc(sums, shorten(b), shortSum.compare); isShipped && b.SHA256 != "" {
			return
		}
		of := build{from, strings.Clone(b.SourceVersion)}
		if at, there := slices.BinarySearch(found.arriving[of], b.SHA256); !there {
			found.arriving[of] = slices.Insert(found.arriving[of], at, digest.Digest(strings.Clone(string(b.SHA256))))
		}
		found.shippable[of] = found.shippable[of] || isFlat || slices.Contains(architectures, b.Architecture)
		if b.Udeb {
			found.udebs[b.SHA256] = true
		}
	})
}

func (b builds) isShipped(of build) bool {
	_, there := b.shipped[of]
	return there
}

// name returns a digest of what would arrive with a build, or "" if nothing would.
// An entry that does not parse has no version, and counts for each.
func (b builds) name(of build) digest.Digest {
	var parts []string
	for _, sum := range slices.Concat(b.arriving[of], b.arriving[build{source: of.source}]) {
		parts = append(parts, string(sum))
	}
	if parts == nil {
		return ""
	}
	return digest.Key(parts...)
}

// rebuilds returns, by source, the highest shipped version that has binary packages still to come.
func (b builds) rebuilds() map[string]build {
	highest := map[string]build{}
	for of, shippable := range b.shippable {
		other, known := highest[of.source]
		if shippable && of.version != "" && b.isShipped(of) && (!known || source.Compare(of.version, other.version) > 0) {
			highest[of.source] = of
		}
	}
	return highest
}

// rebuild names NEW by what arrives, so that a finding in it casts no doubt on the source that has shipped.
func (b builds) rebuild(of build) Upload {
	var debs []source.Dependency
	for _, sum := range b.arriving[of] {
		if sum != "" {
			debs = append(debs, source.Dependency{SHA256: sum})
		}
	}
	return Upload{Binaries: b.name(of), Rebuild: true, Pair: job.Pair{
		Old: &job.Release{Package: source.OfDebs(of.source, of.version, nil), Depth: b.shipped[of]},
		New: job.Release{Package: source.OfDebs(of.source, of.version, debs)},
	}}
}
