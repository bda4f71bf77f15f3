package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/check/debdiff"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/fuzz"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// side is one version with its builds. Nothing passes from one side to the other.
type side struct {
	release job.Release
	recipe  *recipe.Recipe
	builder build.Builder

	tree         sandbox.Layer
	env          chroot.Chroot
	genuine      build.Debs
	installation build.Installation
	// manifest is of the genuine build, once it has been read.
	manifest debdiff.Manifest

	// library is set if it is the library that differs between the sides, and not this package.
	library *side
	// provenance is set for OLD.
	provenance *report.Provenance

	// These are set only if the side is to be fuzzed.
	instrumented build.Variant
	fuzzedOn     build.Installation

	// needers names the sources that wait for this one to be built, the nearest last.
	needers []string
	// builds holds the key of each layer that was made from the source.
	builds []string
}

func newSide(workshop *chroot.Workshop, job job.Job, release job.Release) *side {
	s := &side{release: release, recipe: job.Recipe, builder: build.Builder{Workshop: workshop, Package: release.Package, Jobs: job.Cores}}
	s.builder.Trim, s.builder.KeepTree, s.builder.Earlier = job.Recipe.Trim, job.Recipe.NeedsTree(), job.Earlier
	s.builder.Made = func(layer sandbox.Layer) { s.builds = append(s.builds, layer.Key()) }
	return s
}

// subject returns the package that is being vetted.
func (s *side) subject() *side {
	return cmp.Or(s.library, s)
}

// sides returns NEW, and OLD if there is one.
func (c *campaign) sides() []*side {
	if c.older == nil {
		return []*side{c.newer}
	}
	return []*side{c.newer, c.older}
}

// onEach does a step on several sides at once, since much of a build uses one core.
func onEach(ctx context.Context, sides []*side, step func(*side, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range sides {
		group.Go(func() error { return step(s, ctx) })
	}
	return group.Wait()
}

// fetch brings the source into the blob store.
func (s *side) fetch(ctx context.Context) error {
	if s.library != nil {
		if err := s.library.fetch(ctx); err != nil {
			return err
		}
	}
	return Fetch(ctx, s.builder.Workshop.Archive, s.release)
}

// Fetch brings a release into the blob store, unless it came from no archive.
func Fetch(ctx context.Context, client *archive.Client, release job.Release) error {
	pkg := release.Package
	if pkg.Unreadable != "" {
		return fmt.Errorf("%w: %s", archive.ErrBadUpload, pkg.Unreadable)
	}
	if pkg.Directory == "" {
		return nil
	}
	err := client.Fetch(ctx, release.Home(), pkg)
	if err != nil && !errors.Is(err, archive.ErrBadUpload) {
		return fmt.Errorf("%w: %w", chroot.ErrSupply, err)
	}
	return err
}

func (s *side) unpack(ctx context.Context) (err error) {
	if s.builder.Base, err = s.builder.Workshop.Base(ctx, s.release.Suite, s.release.Tarball); err != nil {
		return err
	}
	if s.tree, err = s.builder.Tree(ctx); err != nil || s.library == nil {
		return err
	}
	return s.library.unpack(ctx)
}

func (s *side) buildGenuine(ctx context.Context) error {
	switch {
	case s.library != nil:
		return s.buildWithLibrary(ctx)
	case s.provenance != nil:
		return s.buildAsShipped(ctx)
	default:
		return s.buildAndInstall(ctx)
	}
}

func (s *side) buildDebs(ctx context.Context) (err error) {
	if err = s.makeEnvironment(ctx); err == nil {
		s.manifest = nil
		s.genuine, err = s.builder.Genuine(ctx, s.env)
	}
	return err
}

func (s *side) buildAndInstall(ctx context.Context) (err error) {
	if err := s.buildDebs(ctx); err != nil {
		return err
	}
	s.installation, err = s.builder.Install(ctx, s.env, s.genuine, *s.recipe)
	return err
}

func (s *side) buildInstrumented(ctx context.Context) error {
	on, err := s.withPresentDependencies(ctx)
	if err != nil {
		return err
	}
	s.fuzzedOn = on.installation
	s.instrumented, err = on.builder.Instrumented(ctx, on.env, s.recipe.Packages)
	return err
}

func (s *side) fuzzTarget(ctx context.Context, target recipe.Target) (fuzz.Target, error) {
	program, err := s.builder.VariantProgram(ctx, s.fuzzedOn, s.instrumented, target)
	return fuzz.Target{Program: program, Tools: s.instrumented.Tools()}, err
}

func (s *side) libFuzzerProgram(ctx context.Context, target recipe.Target) (*ptrace.Program, error) {
	bridged, err := s.instrumented.ForLibFuzzer(ctx)
	if err != nil {
		return nil, err
	}
	program, err := s.builder.VariantProgram(ctx, s.fuzzedOn, bridged, target)
	return &program, err
}

// environment is as much as is known of what the side was built and run with.
func (s *side) environment() []source.Dependency {
	if s.installation.Packages != nil {
		return s.installation.Packages
	}
	return s.env.Packages
}

func (s *side) logs(name string) []report.Log {
	logs := []report.Log{
		{Name: name + " build", SHA256: s.genuine.Log},
		{Name: name + " instrumented build", SHA256: s.instrumented.Log},
	}
	if s.library != nil {
		logs = append(logs, s.library.logs(name+" library")...)
	}
	return slices.DeleteFunc(logs, func(log report.Log) bool { return log.SHA256 == "" })
}
