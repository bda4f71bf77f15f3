// Package check owns what every check is given, and what it returns. Each package below it is one
// source of evidence: a function from builds, which it only reads, to findings, notes and rows of the ledger.
package check

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/change"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/manifest"
	"lilygate/internal/run/sandbox"
)

// Side is one version with its builds, as far as they were made. Nothing passes from one side to the other.
type Side struct {
	Release job.Release
	Builder build.Builder

	Tree         sandbox.Layer
	Env          chroot.Chroot
	Genuine      build.Debs
	Installation build.Installation
	// Packages names those that are installed, if not all are.
	Packages []string

	// Archived holds the archive's own binaries, of every architecture. They are in the blob store.
	Archived []source.Dependency

	// Packaged is what users of this machine's architecture get: the archive's .debs if it has those of
	// both versions, and otherwise Genuine.
	Packaged build.Debs

	// Library is set if it is the library that differs between the sides, and not this package.
	Library *Side
	// Present, if set, returns the side as its suite would build it now, and not with the dependencies that it shipped with.
	Present func(context.Context) (*Side, error)

	manifest   manifest.Manifest
	manifestOf sandbox.Layer
}

// Subject returns the package that is being vetted.
func (s *Side) Subject() *Side {
	return cmp.Or(s.Library, s)
}

// Ships returns the manifest of the genuine build.
func (s *Side) Ships(ctx context.Context) (manifest.Manifest, error) {
	if s.manifestOf != s.Genuine.Layer {
		read, err := manifest.Read(ctx, s.Builder, s.Genuine)
		if err != nil {
			return nil, err
		}
		s.manifest, s.manifestOf = read, s.Genuine.Layer
	}
	return s.manifest, nil
}

// Installs reports whether the side's system has a binary package.
func (s *Side) Installs(name string) bool {
	return slices.ContainsFunc(s.Installation.Packages, func(p source.Dependency) bool { return p.Name == name })
}

// Installed names those of a build's packages that the side's system has.
func (s *Side) Installed(shipped manifest.Manifest) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(shipped.Packages())), func(name string) bool { return !s.Installs(name) })
}

// Builds is both versions, and how their sources differ.
type Builds struct {
	Workshop *chroot.Workshop
	Watcher  Watcher
	// Old is nil if there is nothing to compare with.
	Old, New *Side
	// Change is zero unless the sources were Compared.
	Change   change.Change
	Compared bool
}

// Sides returns NEW, and OLD if there is one.
func (b Builds) Sides() []*Side {
	if b.Old == nil {
		return []*Side{b.New}
	}
	return []*Side{b.New, b.Old}
}

// Trusted is the side that targets and tests are taken from.
func (b Builds) Trusted() *Side {
	return cmp.Or(b.Old, b.New)
}

// AreCommits reports whether both sides come from a git repository.
func (b Builds) AreCommits() bool {
	return b.Old != nil && b.Old.Release.Package.Commit != nil && b.New.Release.Package.Commit != nil
}

// Trees returns the sources that are compared.
func (b Builds) Trees() diff.Trees {
	trees := diff.Trees{Root: b.New.Builder.Base.Layers, Newer: b.New.Subject().Tree}
	if b.Old != nil {
		trees.Older = b.Old.Subject().Tree
	}
	return trees
}

// Excerpt returns the text of some of NEW's lines.
func (b Builds) Excerpt(ctx context.Context, lines []change.Line) (map[change.Line]string, error) {
	return diff.Excerpt(ctx, b.Workshop.Sandbox, b.New.Subject().Tree, lines)
}

// findingContext is how many rows of the difference are shown on each side of a location.
const findingContext = 4

// Quote gives a finding the text of its lines, and the difference around them.
func (b Builds) Quote(ctx context.Context, f *report.Finding) (err error) {
	lines := make([]change.Line, len(f.Locations))
	for i, location := range f.Locations {
		lines[i] = change.Line{File: location.File, Number: location.Line}
	}
	f.Diff, err = diff.Hunks(ctx, b.Workshop.Sandbox, b.Trees(), lines, findingContext)
	for _, hunk := range f.Diff {
		for _, row := range hunk.Rows {
			if i := slices.Index(lines, change.Line{File: hunk.File, Number: row.New}); i >= 0 {
				f.Locations[i].Text = row.Text
			}
		}
	}
	return err
}

// OnEach does a step on several sides at once, since much of a build uses one core.
func OnEach[S any](ctx context.Context, sides []S, step func(S, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range sides {
		group.Go(func() error { return step(s, ctx) })
	}
	return group.Wait()
}
