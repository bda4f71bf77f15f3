package vet

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
)

// Resolve finds two releases through the host's apt mirror. A .dsc is built in
// suite; if that is empty, in the other operand's suite, or else the host's.
func (r *Reader) Resolve(ctx context.Context, older, newer Operand, suite string) (job.Pair, error) {
	operands := [2]Operand{older, newer}
	var releases [2]job.Release
	group, groupCtx := errgroup.WithContext(ctx)
	for i, operand := range operands {
		group.Go(func() (err error) {
			releases[i], err = r.find(groupCtx, operand, cmp.Or(suite, operands[1-i].Suite))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return job.Pair{}, err
	}
	for i := range releases {
		if releases[i].Suite != nil {
			continue
		}
		if other := releases[1-i].Suite; other != nil && (suite == "" || suite == other.Suite.Name) {
			releases[i].Suite = other
			continue
		}
		var err error
		if releases[i].Suite, err = r.readHostSuite(ctx, suite, false); err != nil {
			return job.Pair{}, err
		}
	}
	return job.Pair{Old: &releases[0], New: releases[1]}, nil
}

// Find finds one release through the host's apt mirror, and fetches nothing.
func (r *Reader) Find(ctx context.Context, operand Operand) (source.Package, error) {
	release, err := r.find(ctx, operand, "")
	return release.Package, err
}

// find leaves the suite of a .dsc unset.
func (r *Reader) find(ctx context.Context, operand Operand, likelySuite string) (job.Release, error) {
	switch {
	case operand.Path != "":
		pkg, err := source.Import(operand.Path, r.Blobs)
		if err != nil {
			return job.Release{}, &OperandError{Err: err}
		}
		return job.Release{Package: pkg}, nil
	case operand.Version != "":
		return r.findVersion(ctx, operand, likelySuite)
	}
	snapshot, versions, err := r.versions(ctx, operand.Source, operand.Suite)
	if err != nil {
		return job.Release{}, err
	}
	if len(versions) == 0 {
		return job.Release{}, noSuchSource(operand)
	}
	return job.Release{Package: versions[len(versions)-1], Suite: snapshot}, nil
}

func noSuchSource(operand Operand) error {
	return operandErrorf("suite %s has no source package %.100q; check the spelling, and name the source, as apt-cache showsrc prints it, not a binary package",
		operand.Suite, operand.Source)
}

func (r *Reader) findVersion(ctx context.Context, operand Operand, likelySuite string) (job.Release, error) {
	var seen []string
	for _, suite := range suitesToSearch(likelySuite) {
		snapshot, versions, err := r.versions(ctx, operand.Source, suite)
		if err != nil && (suite == likelySuite || ctx.Err() != nil) {
			return job.Release{}, err
		}
		for _, pkg := range versions {
			if source.Compare(pkg.Version, operand.Version) == 0 {
				return job.Release{Package: pkg, Suite: snapshot}, nil
			}
			seen = append(seen, pkg.Version+" in "+suite)
		}
	}
	return job.Release{}, operandErrorf("no suite on the mirror has %.100q in version %.100q (found: %s); name its suite with --suite, or give its .dsc",
		operand.Source, operand.Version, cmp.Or(strings.Join(seen, ", "), "no version"))
}

// suitesToSearch lists where a version may be, likeliest first: in the host's
// release, or in another whose keys the host has.
func suitesToSearch(likely string) []string {
	host, _ := archive.HostSuiteName()
	releases := []string{likely, host}
	keyrings, _ := filepath.Glob("/usr/share/keyrings/debian-archive-*-stable.*")
	for _, keyring := range slices.Backward(keyrings) {
		releases = append(releases, strings.Split(filepath.Base(keyring), "-")[2])
	}
	var suites []string
	for _, pocket := range []string{"", "-security", "-updates", "-backports"} {
		for _, release := range append(releases, "testing", "unstable") {
			if release != "" && !slices.Contains(suites, release+pocket) {
				suites = append(suites, release+pocket)
			}
		}
	}
	return suites
}

func (r *Reader) versions(ctx context.Context, name, suite string) (*dists.Snapshot, []source.Package, error) {
	snapshot, err := r.readHostSuite(ctx, suite, false)
	if err != nil {
		return nil, nil, err
	}
	versions, err := r.Archive.Sources(ctx, snapshot, func(candidate string) bool { return candidate == name })
	return snapshot, versions, err
}

// readHostSuite reads a suite that an operand names: by default, the host's own.
func (r *Reader) readHostSuite(ctx context.Context, name string, binariesSuffice bool) (_ *dists.Snapshot, err error) {
	if name == "" {
		if name, err = archive.HostSuiteName(); err != nil {
			return nil, &OperandError{Err: err}
		}
	}
	suite, err := r.suiteNamed(ctx, name)
	if err != nil {
		return nil, &OperandError{Err: err}
	}
	suite.BinariesSuffice = binariesSuffice
	snapshot, err := r.ReadSuite(ctx, suite)
	if errors.Is(err, archive.ErrNoSuite) {
		return nil, &OperandError{Err: err}
	}
	return snapshot, err
}
