// Package pair owns the choice of what an upload is compared with. It is pure.
package pair

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
)

// Distrusted maps each suspicious or rejected source, by digest, to the release
// that it was compared with: nil if there was none.
type Distrusted map[digest.Digest]*job.Release

// Latest returns the release of each source that a suite stands for. Of equal ones the last
// wins, so list an overlay after its base.
func Latest(releases []job.Release) map[string]job.Release {
	latest := make(map[string]job.Release, len(releases))
	for _, release := range releases {
		best, known := latest[release.Package.Name]
		if !known || !outranks(best.Package, release.Package) {
			latest[release.Package.Name] = release
		}
	}
	return latest
}

// outranks puts an entry of unknown version before all, and one that is Extra-Source-Only after all.
func outranks(a, b source.Package) bool {
	switch {
	case a.HasVersion() != b.HasVersion():
		return b.HasVersion()
	case a.Extra != b.Extra:
		return b.Extra
	default:
		return b.Precedes(a)
	}
}

var errAmbiguous = errors.New("it is marked Extra-Source-Only, though the suite has no higher version")

// Incoming is [Latest] for the suite in which uploads arrive. If a higher version is Extra-Source-Only,
// britney takes one and reprepro the other, so vetting either would let the other through.
func Incoming(releases []job.Release) map[string]job.Release {
	latest := Latest(releases)
	for _, release := range releases {
		if name := release.Package.Name; latest[name].Package.Precedes(release.Package) {
			pkg := release.Package
			release.Package, _ = source.Unreadable(name, []string{pkg.Version}, pkg.Digest(), errAmbiguous)
			latest[name] = release
		}
	}
	return latest
}

// Choose pairs an incoming release with the shipped one, which is nil if none
// is. It reports false if the release brings nothing to vet.
func Choose(shipped *job.Release, incoming job.Release, distrusted Distrusted) (job.Pair, bool) {
	newer := incoming.Package
	switch {
	case shipped == nil:
	case shipped.Package.Name != newer.Name: // Its version says nothing of a successor's.
	case shipped.Package.Extra && !newer.Extra && !shipped.Package.Precedes(newer):
		shipped = nil // Only its source is there, since another package was built using it.
	case newer.Precedes(shipped.Package):
		return job.Pair{}, false // An overlay can hold an older version than its base.
	case shipped.Package.Unreadable != "" && newer.HasVersion() && newer.Version == shipped.Package.Version:
		return job.Pair{}, false // The text of an entry differs between suites.
	}
	pair := job.Pair{Old: distrusted.LastTrusted(shipped), New: incoming}
	return pair, pair.Old == nil || pair.Old.Package.Digest() != newer.Digest()
}

// LastTrusted returns release or, if that is distrusted, the nearest one before it
// that is not. It is nil if there is none.
func (d Distrusted) LastTrusted(release *job.Release) *job.Release {
	// Bounded, because a version that is uploaded again can close a circle.
	for range len(d) + 1 {
		if release == nil {
			break
		}
		before, distrusted := d[release.Package.Digest()]
		if !distrusted {
			return release
		}
		release = before
	}
	return nil
}

// standIns returns the last trusted release of each source that has a distrusted
// one. Being removed from the shipped suite does not make such a source a new one.
func (d Distrusted) standIns() map[string]job.Release {
	var trusted []job.Release
	for _, id := range slices.Sorted(maps.Keys(d)) {
		if release := d.LastTrusted(d[id]); release != nil && release.Package.Commit == nil {
			trusted = append(trusted, *release)
		}
	}
	return Latest(trusted)
}

// OnlyRevises reports whether NEW is a new Debian revision of OLD's upstream
// tarballs. It goes by their content too, so that keeping the upstream version
// number is no way round vetting.
func OnlyRevises(p job.Pair) bool {
	if p.Old == nil || p.New.Package.Unreadable != "" {
		return false
	}
	older, newer := p.Old.Package, p.New.Package
	return older.Name == newer.Name && source.Compare(older.Version, newer.Version) != 0 &&
		source.Upstream(older.Version) == source.Upstream(newer.Version) &&
		len(upstreamFiles(older)) > 0 && slices.Equal(upstreamFiles(older), upstreamFiles(newer))
}

func upstreamFiles(pkg source.Package) []digest.Digest {
	var sums []digest.Digest
	for _, file := range pkg.Files {
		if strings.Contains(file.Name, ".orig.tar.") || strings.Contains(file.Name, ".orig-") {
			sums = append(sums, file.SHA256)
		}
	}
	slices.Sort(sums)
	return sums
}

// Renamed returns shipped, with a predecessor under the name of each incoming
// source that is not shipped: the latest earlier release of its family, if it has one.
func Renamed(shipped, incoming map[string]job.Release, family func(name string) string) map[string]job.Release {
	members := map[string][]job.Release{}
	for _, name := range slices.Sorted(maps.Keys(shipped)) {
		if f := family(name); f != "" {
			members[f] = append(members[f], shipped[name])
		}
	}
	shipped = maps.Clone(shipped)
	for name, release := range incoming {
		if _, known := shipped[name]; known {
			continue
		}
		earlier := slices.DeleteFunc(slices.Clone(members[family(name)]), func(r job.Release) bool {
			return source.Compare(r.Package.Version, release.Package.Version) > 0
		})
		if len(earlier) > 0 {
			shipped[name] = slices.MaxFunc(earlier, func(a, b job.Release) int { return source.Compare(a.Package.Version, b.Package.Version) })
		}
	}
	return shipped
}

// All pairs each incoming release that brings something to vet, in order of name.
func All(shipped, incoming map[string]job.Release, distrusted Distrusted) []job.Pair {
	var pairs []job.Pair
	standIns := distrusted.standIns()
	for _, name := range slices.Sorted(maps.Keys(incoming)) {
		var older *job.Release
		if release, found := shipped[name]; found {
			older = &release
		} else if release, found := standIns[name]; found && release.Package.Precedes(incoming[name].Package) {
			older = &release
		}
		if p, due := Choose(older, incoming[name], distrusted); due {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// Through returns a pair for each library and each of its users that has a trusted release.
// A user that is among own is vetted with the incoming toolchain already, and so is left out for that.
func Through(libraries []job.Pair, users map[string][]string, trusted map[string]job.Release, own []job.Pair) (pairs []job.Pair) {
	changing := map[string]bool{}
	for _, p := range own {
		changing[p.New.Package.Name] = true
	}
	for _, p := range libraries {
		for _, name := range users[p.Old.Package.Name] {
			if user, known := trusted[name]; known && (!p.New.IsToolchain() || !changing[name]) {
				p.Through = &user
				pairs = append(pairs, p)
			}
		}
	}
	return pairs
}
