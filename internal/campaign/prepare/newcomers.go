package prepare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
)

var digits = regexp.MustCompile(`[-.]?\d[\d.]*(t64)?`)

// NewRelations returns the packages that NEW needs, to run or to build, and OLD did not under any version.
// older and newer hold those that their binary packages need.
func (p *Pair) NewRelations(older, newer []string) []string {
	needs := func(s *check.Side, names []string) []string {
		if !p.Compared || s.Release.Package.Commit != nil {
			return names
		}
		fields, _ := s.Builder.Relations() // The build says so, if they cannot be read.
		for field := range strings.Lines(fields) {
			if name, value, _ := strings.Cut(field, ":"); strings.HasPrefix(name, "Build-Depends") {
				names = slices.Concat(names, libdeps.Names(value))
			}
		}
		return names
	}
	had := map[string]bool{}
	if p.Old != nil {
		for _, name := range needs(p.Old, older) {
			had[digits.ReplaceAllString(name, "")] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(needs(p.New, newer)), func(name string) bool { return had[digits.ReplaceAllString(name, "")] })
}

// Newcomers returns a release for each source that builds one of some packages in NEW's suite, and of which OLD's has nothing.
// Its Debs are set if the archive has built it. One that it has not is returned only if withUnbuilt is set.
func (p *Pair) Newcomers(ctx context.Context, binaries []string, withUnbuilt bool) (releases []job.Release, _ error) {
	client, incoming, own := p.Workshop.Archive, p.job.New, p.job.New.Package.Name
	if len(binaries) == 0 {
		return nil, nil
	}
	offered, err := client.Offer(ctx, incoming.Suite, func(binary, _ string) bool { return slices.Contains(binaries, binary) })
	if err != nil {
		return nil, asSupply(err)
	}
	sources, unbuilt := maps.Clone(offered.Sources), map[string]bool{}
	for _, binary := range binaries {
		if sources[binary] == "" && withUnbuilt {
			unbuilt[binary] = true
		}
	}
	if len(unbuilt) > 0 {
		top := *incoming.Suite
		top.Base = nil
		owners, err := client.Owners(ctx, &top, unbuilt)
		if err != nil {
			return nil, asSupply(err)
		}
		maps.Copy(sources, owners)
	}
	names := slices.Compact(slices.Sorted(maps.Values(sources)))
	known := map[string]bool{own: true}
	_, err = client.Offer(ctx, p.job.Old.Suite, func(binary, from string) bool {
		if _, needed := slices.BinarySearch(names, from); needed {
			known[from] = true
		}
		if taken := sources[binary]; taken != "" {
			known[taken] = true
		}
		return false
	})
	for _, name := range names {
		if !known[name] && err == nil {
			var release job.Release
			release, err = p.newcomer(ctx, name, offered)
			releases = append(releases, release)
		}
	}
	if err != nil {
		return nil, asSupply(err)
	}
	return releases, nil
}

func (p *Pair) newcomer(ctx context.Context, name string, offered archive.Offer) (job.Release, error) {
	client := p.Workshop.Archive
	release := job.Release{Suite: p.job.New.Suite, Tarball: p.job.New.Tarball}
	home, built := offered.Built(name)
	if home == nil {
		packages, err := client.Sources(ctx, release.Suite, func(other string) bool { return other == name })
		if len(packages) == 0 {
			return release, errors.Join(fmt.Errorf("suite %s lists no usable source %s", release.Suite.Suite, name), err)
		}
		release.Package = packages[len(packages)-1]
		return release, nil
	}
	version := slices.MaxFunc(built, func(a, b archive.Binary) int { return source.Compare(a.SourceVersion, b.SourceVersion) }).SourceVersion
	var err error
	release.Debs, err = client.FetchBinaries(ctx, home, built, version)
	release.Package = source.OfDebs(name, version, release.Debs)
	return release, err
}
