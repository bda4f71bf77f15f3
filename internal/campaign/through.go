package campaign

import (
	"context"
	"fmt"
	"slices"

	"lilygate/internal/debian/source"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/diff"
)

// goThrough makes both sides the one package that uses the library, and each side's library one version.
func (c *campaign) goThrough(user job.Release) {
	whole := c.job
	whole.Recipe = &recipe.Recipe{} // What a recipe trims would not take the place of the real library.
	c.older, c.newer = newSide(&c.workshop, c.job, user), newSide(&c.workshop, c.job, user)
	c.older.library, c.newer.library = newSide(&c.workshop, whole, *c.job.Old), newSide(&c.workshop, whole, c.job.New)
	c.job.Sanitizers = false
	c.result.Report.Through = &report.User{Source: user.Package.Name, Version: user.Package.Version}
}

// buildThrough builds NEW's library in the shipped suite if it can, so that the sides
// differ in nothing else. Whatever they then do differently is this library's doing.
func (c *campaign) buildThrough(ctx context.Context) error {
	if err := c.older.buildGenuine(ctx); err != nil {
		c.result.Excused = isPackagesFault(err) && !isPastLimit(err)
		return err
	}
	library := c.newer.library
	incoming, shippedBase := *library, c.newer.builder.Base
	if !library.release.IsToolchain() {
		library.builder.Base, library.release.Suite = shippedBase, c.newer.release.Suite
	}
	err := c.newer.buildGenuine(ctx)
	if isPackagesFault(err) && incoming.builder.Base.Top() != shippedBase.Top() {
		c.noteFailure("", "Building the new library in the shipped suite", err)
		c.result.Report.Notes = append(c.result.Report.Notes, report.Note{
			Kind: report.Environment, Text: "The new side was built in the incoming suite, so other libraries may differ too.",
		})
		library.builder.Base, library.release, library.builder.Supply = incoming.builder.Base, incoming.release, build.Supply{}
		c.newer.builder.Base, c.newer.release.Suite = incoming.builder.Base, incoming.release.Suite
		err = c.newer.buildGenuine(ctx)
	}
	if err != nil {
		c.result.BreaksUser = isPackagesFault(err)
		return err
	}
	return c.traceLibrary(ctx)
}

func (s *side) buildWithLibrary(ctx context.Context) (err error) {
	s.builder.Supply = build.Supply{}
	if s.library.release.IsToolchain() {
		s.builder.Supply.Stored, err = s.library.archived(ctx)
	}
	if err == nil && s.builder.Supply.IsEmpty() {
		err = s.library.buildDebs(ctx)
		s.builder.Supply = s.library.builder.Supply.With(s.library.genuine)
	}
	if err != nil {
		return err
	}
	s.needers = []string{s.library.release.Package.Name}
	return s.buildAndInstall(ctx)
}

// archived returns the packages of a side's base system that the archive has built from its very source.
func (s *side) archived(ctx context.Context) ([]source.Dependency, error) {
	graph, err := s.builder.Workshop.Archive.Linkage(ctx, s.release.Suite)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", chroot.ErrSupply, err)
	}
	own := slices.DeleteFunc(slices.Clone(s.builder.Base.Packages), func(p source.Dependency) bool {
		name, version := graph.BuiltFrom(p.Name)
		return name != s.release.Package.Name || version != s.release.Package.Version || p.SHA256 == ""
	})
	return own, s.builder.Base.Fetch(ctx, own)
}

// narrowLibrary leaves to the library's recipe those of its packages that its user has.
func (s *side) narrowLibrary(ctx context.Context) error {
	manifest, err := s.library.ships(ctx)
	s.library.recipe = &recipe.Recipe{Packages: s.installed(manifest)}
	return err
}

// traceLibrary points the tracer at the files in which the library's lines are.
func (c *campaign) traceLibrary(ctx context.Context) (err error) {
	s, library := c.newer, c.newer.library
	if s.installation.Traced = nil; library.genuine.Layer == "" {
		return nil // The archive's binaries have no debug information.
	}
	if err := s.narrowLibrary(ctx); err != nil {
		return err
	} else if len(library.recipe.Packages) == 0 {
		return unsupportedError("it is not built or run with any package of " + library.release.Package.Name)
	}
	if s.installation.Traced, err = library.builder.Binaries(ctx, library.genuine, library.recipe.Packages); err != nil {
		return err
	}
	// The user may have the library's code linked in, but its own lines must not pass for the library's.
	own, err := diff.Compare(ctx, c.workshop.Sandbox, diff.Trees{Root: s.builder.Base.Layers, Older: s.tree, Newer: s.tree})
	ambiguous := slices.ContainsFunc(own.Tree, func(file string) bool {
		_, namesake := c.change.Resolve(file)
		return namesake && literal.IsSource(file)
	})
	if !ambiguous || len(s.installation.Traced) == 0 {
		s.installation.Traced = append(s.installation.Traced, s.installation.Binaries...)
	}
	return err
}

// instrumentLibrary lets the fuzzer see into a side's library. Without that it still sees the user.
func (c *campaign) instrumentLibrary(ctx context.Context, s *side) {
	library := s.library
	if library == nil || library.genuine.Layer == "" {
		return
	}
	err := s.narrowLibrary(ctx)
	if err == nil {
		err = library.buildInstrumented(ctx)
	}
	if err != nil {
		c.setAside("Instrumenting the library", err)
		return
	}
	s.instrumented = s.instrumented.Using(library.instrumented)
}
