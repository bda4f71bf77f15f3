// Package debdiff owns the comparison of what two builds ship: which files differ, and what they newly
// ask of the loader.
package debdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/check/stamp"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/manifest"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// maxGains is how many files a report's notes name.
const maxGains = 12

// Shipment is how what NEW ships differs from what OLD does.
type Shipment struct {
	check.Evidence
	// Summary is nil if the builds could not be compared.
	Summary     *report.Shipped
	Differences []manifest.Difference
	// Steady says that the versions differ in nothing but the files that they ship.
	Steady bool
	// Archived, if set, puts the archive's own binaries in the place of NEW's.
	Archived sandbox.Layer
}

// Compare compares two builds of a package, and NEW's with the archive's if that is asked for.
func Compare(ctx context.Context, b check.Builds, r *recipe.Recipe, withArchive bool) (s Shipment) {
	defer b.Watcher.Begin(check.Building, "comparing what both versions ship")()
	older, oldErr := b.Old.Ships(ctx)
	newer, newErr := b.New.Ships(ctx)
	if err := cmp.Or(oldErr, newErr, checkInstalled(b, r, older, newer)); err != nil {
		s.Fail("", err)
		return s
	}
	s.Summary = &report.Shipped{SameEnvironment: surroundings(b.Old, older) == surroundings(b.New, newer)}
	s.Differences = manifest.Compare(older, newer)
	if len(s.Differences) > 0 && s.Summary.SameEnvironment && !b.AreCommits() {
		// Without that build the release is simply not unchanged.
		if restamped, err := restampOld(ctx, b, older); err != nil {
			s.Summary.Stamps = "Version stamps count as changes: " + report.OneLine(err.Error()) + "."
		} else if restamped != nil {
			s.Differences = manifest.Compare(restamped, newer)
			s.Summary.Stamps = "The old version was built again with the new version's stamps, for comparison."
		}
	}
	s.Summary.Changed = len(s.Differences)
	s.Steady = s.Summary.SameEnvironment && !slices.ContainsFunc(s.Differences, manifest.Difference.IsControl)
	if withArchive && r.Script == nil {
		s.SetAside("The archive's own build", s.compareArchived(ctx, b.New, older, newer))
	}
	return s
}

// checkInstalled refuses a new package that conflicts with an old one, since it could stand in for it as a decoy.
func checkInstalled(b check.Builds, r *recipe.Recipe, older, newer manifest.Manifest) error {
	had := older.Packages()
	for name := range newer.Packages() {
		if len(r.Packages) == 0 && b.Old.Installs(name) && had[name] && !b.New.Installs(name) {
			return fmt.Errorf("the new version's package %.80q was not installed, as the old one's was; name the packages in a recipe", name)
		}
	}
	return nil
}

// surroundings names what a side was built and installed with, less its own packages.
func surroundings(s *check.Side, shipped manifest.Manifest) string {
	own, system := shipped.Packages(), s.Installation.Chroot
	system.Packages = slices.DeleteFunc(slices.Clone(system.Packages), func(p source.Dependency) bool { return own[p.Name] })
	return system.Digest()
}

// restampOld returns the manifest of OLD built as if it were NEW, or nil where that build could not explain the difference.
func restampOld(ctx context.Context, b check.Builds, genuine manifest.Manifest) (manifest.Manifest, error) {
	stamps, err := stamp.Find(ctx, b.Workshop.Sandbox, b.Old.Tree, b.New.Tree, b.Change)
	if err != nil || len(stamps.Files) == 0 {
		return nil, err
	}
	installed := ptrace.Program{Root: b.New.Installation.Layers, Binaries: b.New.Installation.Binaries, SourceDir: build.SourceDir}
	coverage, err := probe.NewCoverage(ctx, b.Workshop.Sandbox, installed, b.Change, false)
	if err != nil {
		return nil, fmt.Errorf("find the changed lines in the build: %w", err)
	}
	if err := coverage.Close(); err != nil || slices.ContainsFunc(coverage.Code, func(line change.Line) bool { return !stamps.Lines[line] }) {
		return nil, err
	}
	return stamp.Restamped(ctx, b.Old.Builder, b.Old.Env, genuine, stamps)
}

func (s *Shipment) compareArchived(ctx context.Context, side *check.Side, older, newer manifest.Manifest) error {
	archived, err := Unpack(ctx, side)
	if err != nil || archived.Overlay == "" {
		return err
	}
	s.Archived = archived.Overlay
	shipped, err := manifest.Read(ctx, side.Builder, archived.Debs)
	gains := Gains(shipped, newer, older)
	s.Steady = s.Steady && gains == nil
	s.Notes = append(s.Notes, Notes("In the archive's build, and not in a rebuild, ", gains)...)
	return err
}

// Unpack returns the archive's own build of the packages that a side has installed. It is zero if there is none.
func Unpack(ctx context.Context, s *check.Side) (build.Archived, error) {
	here, err := archive.HostArchitecture(ctx)
	debs := slices.DeleteFunc(slices.Clone(s.Archived), func(d source.Dependency) bool {
		return d.Architecture != here && d.Architecture != "all" || !s.Installs(d.Name)
	})
	if err != nil || len(debs) == 0 {
		return build.Archived{}, err
	}
	return s.Builder.Archived(ctx, debs)
}

// Notes tells of the first of some gains.
func Notes(opening string, gains []Gain) []report.Note {
	var e check.Evidence
	for _, gain := range gains[:min(len(gains), maxGains)] {
		e.Note(report.Ships, "%s%s.", opening, gain)
	}
	if more := len(gains) - maxGains; more > 0 {
		e.Note(report.Ships, "%sthere are such gains in %s.", opening, report.Counted(more, "more file"))
	}
	return e.Notes
}

// Gained returns what the files of NEW's build gain over OLD's.
func Gained(ctx context.Context, b check.Builds) ([]Gain, error) {
	older, oldErr := b.Old.Subject().Ships(ctx)
	newer, newErr := b.New.Subject().Ships(ctx)
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, err
	}
	return Gains(newer, older), nil
}
