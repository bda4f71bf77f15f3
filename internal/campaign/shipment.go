package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lilygate/internal/check/debdiff"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/build"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
)

// maxUnrun is how many of the files that changed and were not run a report names.
const maxUnrun = 200

// shipment is how what NEW ships differs from what OLD does, and what of it ran.
type shipment struct {
	differences []debdiff.Difference
	// footprints is nil until the builds have been compared.
	footprints map[string]*footprint
}

// footprint is what one target's traces on NEW name.
type footprint struct {
	debdiff.Footprint
	program *ptrace.Program
}

func (c *campaign) compareShipped(ctx context.Context) error {
	if c.older == nil || c.job.Through != nil {
		return nil
	}
	older, oldErr := c.older.ships(ctx)
	newer, newErr := c.newer.ships(ctx)
	if err := errors.Join(oldErr, newErr); err != nil {
		return err
	}
	for name := range newer.Packages() {
		// A new package that conflicts with an old one could stand in for it as a decoy.
		if len(c.job.Recipe.Packages) == 0 && c.older.installs(name) && older.Packages()[name] && !c.newer.installs(name) {
			return fmt.Errorf("the new version's package %.80q was not installed, as the old one's was; name the packages in a recipe", name)
		}
	}
	summary := &report.Shipped{SameEnvironment: c.older.surroundings(older) == c.newer.surroundings(newer)}
	differences := debdiff.Compare(older, newer)
	if len(differences) > 0 && summary.SameEnvironment && !c.comparesCommits() {
		// Without that build the release is simply not unchanged.
		if restamped, err := c.restampOld(ctx, older); err != nil {
			summary.Stamps = "Version stamps count as changes: " + report.OneLine(err.Error()) + "."
		} else if restamped != nil {
			differences = debdiff.Compare(restamped, newer)
			summary.Stamps = "The old version was built again with the new version's stamps, for comparison."
		}
	}
	summary.Changed = len(differences)
	c.result.Report.Shipped = summary
	c.shipment = shipment{differences: differences, footprints: map[string]*footprint{}}
	return nil
}

func (s *side) installs(name string) bool {
	return slices.ContainsFunc(s.installation.Packages, func(p source.Dependency) bool { return p.Name == name })
}

// changesUninstalledCode reports whether machine code differs in a package that NEW's side lacks, where no changed line was looked for.
func (c *campaign) changesUninstalledCode() bool {
	return slices.ContainsFunc(c.shipment.differences, func(d debdiff.Difference) bool { return d.ELF && !c.newer.installs(d.Package) })
}

// installed names those of a build's packages that the side has.
func (s *side) installed(manifest debdiff.Manifest) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(manifest.Packages())), func(name string) bool { return !s.installs(name) })
}

// surroundings names what a side was built and installed with, less its own packages.
func (s *side) surroundings(manifest debdiff.Manifest) string {
	own, system := manifest.Packages(), s.installation.Chroot
	system.Packages = slices.DeleteFunc(slices.Clone(system.Packages), func(p source.Dependency) bool { return own[p.Name] })
	return system.Digest()
}

// restampOld returns the manifest of OLD built as if it were NEW, or nil where
// that build could not explain the difference.
func (c *campaign) restampOld(ctx context.Context, genuine debdiff.Manifest) (debdiff.Manifest, error) {
	stamps, err := debdiff.FindStamps(ctx, c.workshop.Sandbox, c.older.tree, c.newer.tree, c.change)
	if err != nil || len(stamps.Files) == 0 {
		return nil, err
	}
	installed := ptrace.Program{Root: c.newer.installation.Layers, Binaries: c.newer.installation.Binaries, SourceDir: build.SourceDir}
	coverage, err := probe.NewCoverage(ctx, c.workshop.Sandbox, installed, c.change, false)
	if err != nil {
		return nil, fmt.Errorf("find the changed lines in the build: %w", err)
	}
	if err := coverage.Close(); err != nil || slices.ContainsFunc(coverage.Code, func(line change.Line) bool { return !stamps.Lines[line] }) {
		return nil, err
	}
	return debdiff.Restamped(ctx, c.older.builder, c.older.env, genuine, stamps)
}

// observe takes in a trace of a target on NEW.
func (s shipment) observe(t *target, run trace.Trace) {
	if s.footprints == nil {
		return
	}
	if s.footprints[t.Name] == nil {
		s.footprints[t.Name] = &footprint{program: &t.newer}
	}
	s.footprints[t.Name].Add(run)
}

// listUnrun puts in the report the changed files that no target used.
func (c *campaign) listUnrun(ctx context.Context) {
	differences := c.shipment.differences
	if len(differences) == 0 {
		return
	}
	ran := make([]bool, len(differences))
	for _, name := range slices.Sorted(maps.Keys(c.shipment.footprints)) {
		f := c.shipment.footprints[name]
		uses, err := f.Uses(ctx, c.workshop.Sandbox, *f.program, differences)
		c.fail(name, err)
		for i, use := range uses {
			ran[i] = ran[i] || use == debdiff.Used
		}
	}
	var unrun []report.ShippedFile
	for i, d := range differences {
		if !ran[i] {
			unrun = append(unrun, report.ShippedFile{Package: d.Package, Path: d.Path, Change: string(d.How), ELF: d.ELF, Control: d.IsControl()})
		}
	}
	// What can run comes first, so that a flood of other files cannot push it off the list.
	slices.SortStableFunc(unrun, func(a, b report.ShippedFile) int { return cmp.Compare(rank(a), rank(b)) })
	summary := c.result.Report.Shipped
	summary.Unrun, summary.UnrunCount = unrun[:min(len(unrun), maxUnrun)], len(unrun)
}

func rank(f report.ShippedFile) int {
	return slices.Index([]bool{f.ELF, f.Control, true}, true)
}
