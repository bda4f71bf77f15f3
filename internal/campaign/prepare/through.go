package prepare

import (
	"context"
	"fmt"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/diff"
)

// userOf returns a side that is the package which uses a library, with one version of that.
func userOf(workshop *chroot.Workshop, j job.Job, library job.Release) *side {
	s := newSide(workshop, j, *j.Through)
	j.Recipe = &recipe.Recipe{} // What a recipe trims would not take the place of the real library.
	s.library = newSide(workshop, j, library)
	s.Library = &s.library.Side
	return s
}

// buildThrough builds NEW's library in the shipped suite if it can, so that the sides
// differ in nothing else. Whatever they then do differently is this library's doing.
func (p *Pair) buildThrough(ctx context.Context) error {
	if err := p.older.buildGenuine(ctx); err != nil {
		p.Excused = check.IsPackagesFault(err) && !check.IsPastLimit(err)
		return err
	}
	library := p.newer.library
	incoming, shippedBase := *library, p.newer.Builder.Base
	if !library.Release.IsToolchain() {
		library.Builder.Base, library.Release.Suite = shippedBase, p.newer.Release.Suite
	}
	err := p.newer.buildGenuine(ctx)
	if check.IsPackagesFault(err) && incoming.Builder.Base.Top() != shippedBase.Top() {
		p.NoteFailure("", "Building the new library in the shipped suite", err)
		p.Note(report.Environment, "The new side was built in the incoming suite, so other libraries may differ too.")
		library.Builder.Base, library.Release, library.Builder.Supply = incoming.Builder.Base, incoming.Release, build.Supply{}
		p.newer.Builder.Base, p.newer.Release.Suite = incoming.Builder.Base, incoming.Release.Suite
		err = p.newer.buildGenuine(ctx)
	}
	if err != nil {
		p.BreaksUser = check.IsPackagesFault(err)
		return err
	}
	if err := check.OnEach(ctx, p.sides(), (*side).narrowLibrary); err != nil {
		return err
	}
	return p.traceLibrary(ctx)
}

func (s *side) buildWithLibrary(ctx context.Context) (err error) {
	s.Builder.Supply = build.Supply{}
	if s.library.Release.IsToolchain() {
		s.Builder.Supply.Stored, err = s.library.archived(ctx)
	}
	if err == nil && s.Builder.Supply.IsEmpty() {
		err = s.library.buildDebs(ctx)
		s.Builder.Supply = s.library.Builder.Supply.With(s.library.Genuine)
	}
	if err != nil {
		return err
	}
	s.needers = []string{s.library.Release.Package.Name}
	return s.buildAndInstall(ctx)
}

// archived returns the packages of a side's base system that the archive has built from its very source.
func (s *side) archived(ctx context.Context) ([]source.Dependency, error) {
	graph, err := s.Builder.Workshop.Archive.Linkage(ctx, s.Release.Suite)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", chroot.ErrSupply, err)
	}
	own := slices.DeleteFunc(slices.Clone(s.Builder.Base.Packages), func(p source.Dependency) bool {
		name, version := graph.BuiltFrom(p.Name)
		return name != s.Release.Package.Name || version != s.Release.Package.Version || p.SHA256 == ""
	})
	return own, s.Builder.Base.Fetch(ctx, own)
}

// narrowLibrary leaves of the library's packages those that its user has.
func (s *side) narrowLibrary(ctx context.Context) error {
	if s.library.Genuine.Layer == "" {
		return nil
	}
	shipped, err := s.library.Ships(ctx)
	s.library.Packages = s.Installed(shipped)
	return err
}

// traceLibrary points the tracer at the files in which the library's lines are.
func (p *Pair) traceLibrary(ctx context.Context) (err error) {
	s, library := p.newer, p.newer.library
	s.Installation.Traced = nil
	if len(library.Packages) == 0 {
		return nil // The archive's binaries have no debug information, and what is not installed does not run.
	}
	if s.Installation.Traced, err = library.Builder.Binaries(ctx, library.Genuine, library.Packages); err != nil {
		return err
	}
	// The user may have the library's code linked in, but its own lines must not pass for the library's.
	own, err := diff.Compare(ctx, p.Workshop.Sandbox, diff.Trees{Root: s.Builder.Base.Layers, Older: s.Tree, Newer: s.Tree})
	ambiguous := slices.ContainsFunc(own.Tree, func(file string) bool {
		_, namesake := p.Change.Resolve(file)
		return namesake && literal.IsSource(file)
	})
	if !ambiguous || len(s.Installation.Traced) == 0 {
		s.Installation.Traced = append(s.Installation.Traced, s.Installation.Binaries...)
	}
	return err
}
