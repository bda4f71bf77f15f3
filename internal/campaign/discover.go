package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lilygate/internal/check/scout"
	"lilygate/internal/debian/source"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/diff"
)

// unsupportedError says why a package has nothing that lilygate can run.
type unsupportedError string

func (e unsupportedError) Error() string {
	return string(e)
}

func withoutRecipe(why string) error {
	return unsupportedError("it has no recipe, and " + why)
}

// Discover returns the targets that a campaign would find in a job's NEW, were
// that the trusted version of a package with no recipe. Those that it inherits come first.
func Discover(ctx context.Context, workshop chroot.Workshop, job job.Job, watcher Watcher) (recipe.Recipe, error) {
	job.Old, job.Recipe = nil, nil
	c := newCampaign(workshop, job, watcher)
	if err := c.build(ctx); err != nil {
		return recipe.Recipe{}, err
	}
	err := c.discover(ctx)
	return *c.job.Recipe, err
}

func (c *campaign) isFound() bool {
	return c.job.Recipe.Origin == recipe.Found
}

// trusted is the side that targets are taken from.
func (c *campaign) trusted() *side {
	return c.sides()[len(c.sides())-1]
}

// mayHaveMachineCode spares the build of a package that has no recipe, and can have no target.
func (c *campaign) mayHaveMachineCode() error {
	for _, s := range c.sides() {
		if independent, err := source.IsIndependent(s.release.Package, c.workshop.Blobs); err != nil || !independent {
			return err
		}
	}
	return withoutRecipe("it builds nothing for a particular processor")
}

// mayHaveC looks at OLD too, so that renaming its files does not switch a package's vetting off.
func (c *campaign) mayHaveC(ctx context.Context) error {
	if slices.ContainsFunc(c.change.Tree, literal.IsSource) {
		return nil
	}
	whole, err := diff.Compare(ctx, c.workshop.Sandbox, diff.Trees{Root: c.trusted().builder.Base.Layers, Newer: c.trusted().tree})
	if err != nil || slices.ContainsFunc(whole.Tree, literal.IsSource) {
		return err
	}
	return withoutRecipe("it is not written in C or C++")
}

// discover gives a package with no recipe its targets. It looks in one way after
// another, until the change is covered.
func (c *campaign) discover(ctx context.Context) error {
	inherited := c.inheritedTargets()
	offers, barren := c.weigh(ctx, nil, inherited), ""
	if !covers(offers) {
		s := c.trusted()
		tested, err := s.builder.Tested(ctx, s.installation)
		if err != nil {
			return err
		}
		looker, err := scout.New(ctx, s.builder, s.installation, s.tree, tested)
		if err != nil {
			return fmt.Errorf("look for targets in %s: %w", s.release.Package, err)
		}
		for _, way := range looker.Ways(slices.Sorted(maps.Keys(c.change.Ranges))) {
			if covers(offers) {
				break
			}
			end := c.watcher.Begin(Building, fmt.Sprintf("looking for targets in %s among %s", s.release.Package, way.Among))
			candidates, err := way.Look(ctx)
			offers = c.weigh(ctx, offers, candidates)
			if end(); err != nil {
				return fmt.Errorf("look for targets in %s: %w", s.release.Package, err)
			}
		}
		barren = looker.Barren()
	}
	for _, o := range choose(offers) {
		c.job.Recipe.Targets, c.reach[o.Name] = append(c.job.Recipe.Targets, o.Target), o.reach
	}
	c.passOnSpare(inherited)
	switch {
	case len(offers) > 0:
		return nil
	case slices.ContainsFunc(c.result.Report.Notes, func(n report.Note) bool { return n.Kind == report.SetAside && n.Target != "" }):
		return errors.New("no target that works on the old version works on the new one")
	case len(c.trusted().installation.Binaries) == 0 && len(c.newer.installation.Binaries) > 0:
		return errors.New("it is the first to ship machine code, so the old version gives nothing to run it with")
	default:
		return withoutRecipe(barren)
	}
}

// inheritedTargets returns those that were found for an earlier release.
func (c *campaign) inheritedTargets() (candidates []scout.Candidate) {
	for _, name := range slices.Sorted(maps.Keys(c.job.Inherited)) {
		var candidate scout.Candidate
		if inherited := c.job.Inherited[name]; json.Unmarshal(inherited.Target, &candidate.Target) == nil && !c.isOutdated(candidate.Target) {
			candidate.Seeds = inherited.Inputs()[:min(len(inherited.Entries), maxProbes)]
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// passOnSpare leaves to the next release the inherited targets that this one has no use for.
func (c *campaign) passOnSpare(inherited []scout.Candidate) {
	for _, candidate := range inherited {
		if len(c.result.New) < maxSpare && c.reach[candidate.Name].lines == nil {
			c.result.New[candidate.Name] = c.job.Inherited[candidate.Name]
		}
	}
}

// weigh adds to offers the candidates that work on NEW, with the changed lines that they reach.
func (c *campaign) weigh(ctx context.Context, offers []offer, candidates []scout.Candidate) []offer {
	for _, candidate := range candidates {
		if slices.ContainsFunc(offers, func(o offer) bool { return o.Name == candidate.Name }) {
			continue
		}
		reached, err := c.probe(ctx, candidate.Target)
		switch {
		case err != nil && candidate.Lines > 0:
			c.failOnNew(candidate.Target, err)
		case err != nil:
			c.fail(candidate.Name, err)
		default:
			offers = append(offers, offer{Candidate: candidate, reach: reached})
		}
	}
	return offers
}

// describeTarget says what a found target runs, since no recipe does.
func (c *campaign) describeTarget(t *target) string {
	switch {
	case !c.isFound() || t.Name == recipe.TestSuite:
		return ""
	case t.Internal:
		return "the package's own harness " + t.Harness
	case t.Harness != "":
		return "the generated harness " + t.Harness
	default:
		return strings.Join(t.Command, " ")
	}
}
