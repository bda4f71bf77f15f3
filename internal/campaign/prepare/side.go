package prepare

import (
	"context"
	"fmt"

	"lilygate/internal/check"
	"lilygate/internal/check/scout"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// side is a version while it is being built.
type side struct {
	check.Side
	recipe *recipe.Recipe
	// library is set if it is the library that differs between the sides, and not this package.
	library *side
	// provenance is set for OLD.
	provenance *report.Provenance

	// needers names the sources that wait for this one to be built, the nearest last.
	needers []string
	// linkage is its suite's, once a dependency has been found missing.
	linkage *libdeps.Graph
	// builds holds the key of each layer that was made from the source.
	builds []string
}

func newSide(workshop *chroot.Workshop, job job.Job, release job.Release) *side {
	s := &side{recipe: job.Recipe}
	s.Release, s.Packages = release, job.Recipe.Packages
	s.Builder = build.Builder{Workshop: workshop, Package: release.Package, Jobs: job.Cores, Toolchains: scout.Toolchains()}
	s.Builder.Trim, s.Builder.KeepTree, s.Builder.Earlier = job.Recipe.Trim, job.Recipe.NeedsTree(), job.Earlier
	s.Builder.Made = func(layer sandbox.Layer) { s.builds = append(s.builds, layer.Key()) }
	return s
}

// fetch brings the source into the blob store.
func (s *side) fetch(ctx context.Context) error {
	if s.library != nil {
		if err := s.library.fetch(ctx); err != nil {
			return err
		}
	}
	return Fetch(ctx, s.Builder.Workshop.Archive, s.Release)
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
	return asSupply(client.Fetch(ctx, release.Home(), pkg))
}

func (s *side) makeChroot(ctx context.Context) (err error) {
	if s.Builder.Base.Layers == nil {
		s.Builder.Base, err = s.Builder.Workshop.Base(ctx, s.Release.Suite, s.Release.Tarball)
	}
	return err
}

func (s *side) unpack(ctx context.Context) (err error) {
	if err := s.makeChroot(ctx); err != nil {
		return err
	}
	if s.Tree, err = s.Builder.Tree(ctx); err != nil || s.library == nil {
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
		s.Genuine, err = s.Builder.Genuine(ctx, s.Env)
	}
	return err
}

func (s *side) buildAndInstall(ctx context.Context) (err error) {
	if err := s.buildDebs(ctx); err != nil {
		return err
	}
	s.Installation, err = s.Builder.Install(ctx, s.Env, s.Genuine, *s.recipe)
	return err
}

// environment is as much as is known of what the side was built and run with.
func (s *side) environment() []source.Dependency {
	if s.Installation.Packages != nil {
		return s.Installation.Packages
	}
	return s.Env.Packages
}

func (s *side) logs(name string) (logs []report.Log) {
	if s.Genuine.Log != "" {
		logs = append(logs, report.Log{Name: name + " build", SHA256: s.Genuine.Log})
	}
	if s.library != nil {
		logs = append(logs, s.library.logs(name+" library")...)
	}
	return logs
}
