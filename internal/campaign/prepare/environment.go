package prepare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
)

// maxNeeders is how deep, and maxUnbuilt how many for one package, dependencies are built from source.
const maxNeeders, maxUnbuilt = 5, 8

// makeEnvironment installs the build dependencies. If apt cannot, it first builds those that exist only as source.
func (s *side) makeEnvironment(ctx context.Context) (err error) {
	if s.Env, err = s.Builder.Environment(ctx); !check.IsPackagesFault(err) {
		return err
	}
	unbuilt, findErr := s.unbuilt(ctx)
	if findErr != nil || len(unbuilt) == 0 {
		return errors.Join(err, findErr)
	}
	if len(s.needers) >= maxNeeders || len(unbuilt) > maxUnbuilt {
		return fmt.Errorf("%w; more than %d of its dependencies, or %d levels of them, exist only as source, so put their binaries in the archive", err, maxUnbuilt, maxNeeders)
	}
	for _, release := range unbuilt {
		needed := newSide(s.Builder.Workshop, job.Job{Recipe: &recipe.Recipe{}, Settings: job.Settings{Cores: s.Builder.Jobs}}, release)
		needed.Builder.Base, needed.Builder.Supply, needed.needers = s.Builder.Base, s.Builder.Supply, append(slices.Clone(s.needers), s.Release.Package.Name)
		needed.linkage = s.linkage
		if err := needed.fetch(ctx); err != nil {
			return err
		}
		if err := needed.buildDebs(ctx); err != nil {
			return err
		}
		s.Builder.Supply = needed.Builder.Supply.With(needed.Genuine)
	}
	s.Env, err = s.Builder.Environment(ctx)
	return err
}

// unbuilt returns the sources of the build dependencies that the suite has no binaries of.
func (s *side) unbuilt(ctx context.Context) (releases []job.Release, _ error) {
	client := s.Builder.Workshop.Archive
	relations, err := s.Builder.Relations()
	if err != nil {
		return nil, err
	}
	if s.linkage == nil {
		if s.linkage, err = client.Linkage(ctx, s.Release.Suite); err != nil {
			return nil, fmt.Errorf("%w: %w", chroot.ErrSupply, err)
		}
	}
	wanted := map[string]bool{}
	for field := range strings.Lines(relations) {
		name, value, _ := strings.Cut(field, ":")
		for _, binary := range libdeps.Names(value) {
			from, unbuilt := s.linkage.Unbuilt(binary)
			if unbuilt && strings.HasPrefix(name, "Build-Depends") && from != s.Release.Package.Name && !slices.Contains(s.needers, from) {
				wanted[from] = true
			}
		}
	}
	for snap, depth := s.Release.Suite, 0; snap != nil && len(wanted) > 0; snap, depth = snap.Base, depth+1 {
		packages, err := client.Sources(ctx, snap, func(name string) bool { return wanted[name] })
		if err != nil {
			return nil, err
		}
		for _, pkg := range slices.Backward(packages) {
			if wanted[pkg.Name] {
				releases = append(releases, job.Release{Package: pkg, Suite: s.Release.Suite, Depth: depth})
				delete(wanted, pkg.Name)
			}
		}
	}
	return releases, nil
}

// buildAsShipped builds OLD with the dependencies that it shipped with, or else with its suite's.
func (s *side) buildAsShipped(ctx context.Context) error {
	if s.Release.History == nil && s.Release.Kept == nil {
		return s.buildAndInstall(ctx)
	}
	presentErr := s.makeEnvironment(ctx)
	if presentErr != nil && !check.IsPackagesFault(presentErr) {
		return presentErr
	}
	present := s.Builder.Supply
	s.Builder.Supply.Stored = s.shippedWith(ctx)
	err := s.buildAndInstall(ctx)
	if check.IsPackagesFault(err) && len(s.Builder.Supply.Stored) > 0 {
		s.Builder.Supply, *s.provenance = present, report.Provenance{From: report.FromSuite, Why: "with its own, " + report.OneLine(err.Error())}
		return s.buildAndInstall(ctx)
	}
	return err
}

// shippedWith returns the .debs that OLD shipped with and that its suite has since replaced, and sets its provenance.
func (s *side) shippedWith(ctx context.Context) []source.Dependency {
	p, w := s.provenance, s.Builder.Workshop
	replaced := func(all []source.Dependency) []source.Dependency {
		return slices.DeleteFunc(slices.Clone(all), func(d source.Dependency) bool { return slices.ContainsFunc(s.Env.Packages, d.IsVersionOf) })
	}
	// Its own packages are among those that were kept, and have no sum.
	debs := slices.DeleteFunc(replaced(s.Release.Kept), func(d source.Dependency) bool { return d.SHA256 == "" })
	if s.Release.Kept != nil {
		p.From = report.FromAcceptance
	}
	if history := s.Release.History; history != nil {
		info, err := w.Archive.ReadBuildinfo(ctx, *history, s.Release.Package)
		if err != nil {
			p.Why = "its .buildinfo could not be read: " + report.OneLine(err.Error())
		} else if p.From, debs = report.FromBuildinfo, withSums(replaced(info.Installed), debs); len(debs) > 0 {
			if err := w.Archive.Recover(ctx, *history, s.Release.Suite, info.Date, debs); err != nil {
				p.Why = report.OneLine(err.Error())
			}
		}
	}
	return slices.DeleteFunc(debs, func(d source.Dependency) bool {
		lost := d.SHA256 == "" || !w.Blobs.Has(d.SHA256)
		if lost && slices.ContainsFunc(s.Env.Packages, func(now source.Dependency) bool { return now.Name == d.Name }) {
			p.Substituted = append(p.Substituted, d.Name)
		}
		return lost
	})
}

// withSums spares fetching what was kept.
func withSums(wanted, kept []source.Dependency) []source.Dependency {
	for i := range wanted {
		if k := slices.IndexFunc(kept, wanted[i].IsVersionOf); k >= 0 {
			wanted[i] = kept[k]
		}
	}
	return wanted
}

// withPresentDependencies returns a side on the dependencies that its suite has now. AFL++ is of that
// time too, and need not run on the libraries that OLD shipped with. It is built again only if it cannot be installed there.
func (s *side) withPresentDependencies(ctx context.Context) (_ *check.Side, err error) {
	if len(s.Builder.Supply.Stored) == 0 {
		return &s.Side, nil
	}
	present := *s
	present.Builder.Supply = build.Supply{Built: s.Builder.Supply.Built}
	if err := present.makeEnvironment(ctx); err != nil {
		return nil, err
	}
	present.Installation, err = present.Builder.Install(ctx, present.Env, s.Genuine, *s.recipe)
	if check.IsPackagesFault(err) {
		err = present.buildAndInstall(ctx)
	}
	return &present.Side, err
}
