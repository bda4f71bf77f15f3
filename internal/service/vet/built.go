package vet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
	"lilygate/internal/run/manifest"
)

// ResolveBuilt finds the binary packages of two releases, and their sources where those are to be had.
func (b *Bench) ResolveBuilt(ctx context.Context, older, newer Operand) (job.Pair, error) {
	operands := [2]Operand{older, newer}
	var releases [2]job.Release
	for i, operand := range operands {
		var err error
		if operand.Path != "" {
			releases[i], err = b.importBuilt(ctx, operand.Path, operands[1-i].Suite)
		} else {
			releases[i], err = b.findBuilt(ctx, operand, operands[1-i].Suite)
		}
		if err != nil {
			return job.Pair{}, err
		}
	}
	return job.Pair{Old: &releases[0], New: releases[1]}, nil
}

func (b *Bench) findBuilt(ctx context.Context, operand Operand, likelySuite string) (job.Release, error) {
	if operand.Suite != "" {
		release, seen, err := b.builtIn(ctx, operand, operand.Suite)
		if err == nil && seen == nil {
			err = noSuchSource(operand)
		}
		return release, err
	}
	var all []string
	for _, suite := range suitesToSearch(likelySuite) {
		release, seen, err := b.builtIn(ctx, operand, suite)
		if release.Suite != nil || err != nil && (suite == likelySuite || ctx.Err() != nil) {
			return release, err
		}
		for _, version := range seen {
			all = append(all, version+" in "+suite)
		}
	}
	return job.Release{}, operandErrorf("no suite on the mirror has %.100q in version %.100q (found: %s); give its .deb or .changes file",
		operand.Source, operand.Version, cmp.Or(strings.Join(all, ", "), "no version"))
}

// builtIn returns the versions that a suite has of a source, and the release that is meant if it is among them.
func (b *Bench) builtIn(ctx context.Context, operand Operand, suite string) (release job.Release, versions []string, _ error) {
	snapshot, err := b.readHostSuite(ctx, suite, true)
	if err != nil {
		return release, nil, err
	}
	sources, sourcesErr := b.Archive.Sources(ctx, snapshot, func(name string) bool { return name == operand.Source })
	binaries, binariesErr := b.Archive.Binaries(ctx, snapshot, operand.Source)
	if len(binaries) > 0 {
		binariesErr = nil // A mirror need not deliver every architecture.
	}
	if err := errors.Join(sourcesErr, binariesErr); err != nil {
		return release, nil, err
	}
	for _, pkg := range sources {
		versions = append(versions, pkg.Version)
	}
	for _, binary := range binaries {
		versions = append(versions, binary.SourceVersion)
	}
	slices.SortFunc(versions, source.Compare)
	versions = slices.Compact(versions)
	for _, version := range slices.Backward(versions) {
		if operand.Version != "" && source.Compare(version, operand.Version) != 0 {
			continue
		}
		release.Suite = snapshot
		if release.Debs, err = b.Archive.FetchBinaries(ctx, snapshot, binaries, version); len(release.Debs) > 0 {
			err = nil
		}
		if i := slices.IndexFunc(sources, func(pkg source.Package) bool { return pkg.Version == version }); i >= 0 {
			release.Package = sources[i]
			return release, versions, nil // What failed fails again, and is in the report.
		}
		release.Package = source.OfDebs(operand.Source, version, release.Debs)
		return release, versions, err
	}
	return release, versions, nil
}

// importBuilt reads local packages in a chroot of the suite, which is by default the host's.
func (b *Bench) importBuilt(ctx context.Context, path, suite string) (release job.Release, _ error) {
	debs, pkg, err := b.importFiles(path)
	if err != nil {
		return release, &OperandError{Err: err}
	}
	if release.Suite, err = b.readHostSuite(ctx, suite, true); err != nil {
		return release, err
	}
	base, err := b.Workshop.Base(ctx, release.Suite, "")
	if err != nil {
		return release, err
	}
	for _, deb := range debs {
		control, err := manifest.Describe(ctx, &b.Workshop, base, deb.SHA256)
		if err != nil {
			return release, operandErrorf("%s: %w; give a binary package as dpkg-deb builds it", path, err)
		}
		release.Debs = append(release.Debs, control.Dependency)
		pkg.Name, pkg.Version = cmp.Or(pkg.Name, control.Source), cmp.Or(pkg.Version, control.SourceVersion)
	}
	release.Package = pkg
	if !pkg.HasSource() {
		release.Package = source.OfDebs(pkg.Name, pkg.Version, release.Debs)
	}
	return release, nil
}

// importFiles returns as much of the source package as comes with the binary ones.
func (b *Bench) importFiles(path string) (debs []source.File, pkg source.Package, _ error) {
	if source.IsDeb(path) {
		deb, err := source.ImportDeb(path, b.Blobs)
		return []source.File{deb}, pkg, err
	}
	changes, err := source.ReadChanges(path)
	if err != nil {
		return nil, pkg, err
	}
	if changes.Debs == nil {
		return nil, pkg, fmt.Errorf("%s uploads no binary package; give its .dsc to lilygate vet, which builds it", path)
	}
	if err := changes.ImportDebs(filepath.Dir(path), b.Blobs); err != nil {
		return nil, pkg, fmt.Errorf("upload %s: %w", path, err)
	}
	if changes.DSC != "" {
		// An upload leaves out a tarball that the archive already has.
		if pkg, err = source.Import(changes.DSC, b.Blobs); !errors.Is(err, source.ErrMissing) {
			return changes.Debs, pkg, err
		}
	}
	return changes.Debs, source.Package{Name: changes.Source, Version: changes.Version}, nil
}
