package behavior

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/check/force"
	"lilygate/internal/check/scout"
	"lilygate/internal/digest"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/recipe"
)

// discovery is the search for the targets of a package that has no recipe.
type discovery struct {
	check.Evidence
	task           *Task
	offers, chosen []offer
	// spare holds the corpora of inherited targets that this release has no use for.
	spare corpus.Set
	// whyNone says why nothing was chosen.
	whyNone string
}

// discover looks in one way after another, until the change is covered.
func discover(ctx context.Context, k *Task) (*discovery, error) {
	d := &discovery{task: k, whyNone: whyUnfit(k.Trusted(), k.Change)}
	if d.whyNone != "" {
		return d, nil
	}
	inherited := slices.DeleteFunc(k.inheritedTargets(), scout.Candidate.HasToolchain)
	d.weigh(ctx, inherited)
	if !covers(d.offers) {
		if err := d.scout(ctx, k.Trusted()); err != nil {
			return d, err
		}
	}
	d.chosen = choose(d.offers)
	d.passOnSpare(inherited)
	if len(d.offers) == 0 && len(d.Notes) > 0 {
		return d, errors.New("no target that works on the old version works on the new one")
	}
	return d, nil
}

// whyUnfit is empty if a side may have something to fuzz. What its compiler was given counts, whatever the name.
func whyUnfit(s *check.Side, c change.Change) string {
	if len(s.Installation.Binaries) == 0 {
		return fmt.Sprintf("%s ships no machine code", s.Release.Package)
	}
	// C that a Go or Rust package only carries along does not count.
	record, err := s.Genuine.Record.Open()
	if err != nil || len(record.Compiled()) > 0 || slices.ContainsFunc(c.Tree, literal.IsSource) && !record.IsGoOrRust() {
		return ""
	}
	return "it is not written in C or C++"
}

func (d *discovery) scout(ctx context.Context, s *check.Side) error {
	tested, err := s.Builder.Tested(ctx, s.Installation)
	if err != nil {
		return err
	}
	focus := scout.Focus{Files: slices.Sorted(maps.Keys(d.task.Change.Ranges))}
	focus.Functions, err = force.ChangedFunctions(ctx, d.task.Builds)
	d.SetAside("The search for the changed functions", err)
	looker, err := scout.New(ctx, s.Builder, s.Installation, s.Tree, tested, focus)
	if err != nil {
		return fmt.Errorf("look for targets in %s: %w", s.Release.Package, err)
	}
	for _, way := range looker.Ways() {
		if covers(d.offers) {
			break
		}
		end := d.task.Watcher.Begin(check.Building, fmt.Sprintf("looking for targets in %s among %s", s.Release.Package, way.Among))
		candidates, err := way.Look(ctx)
		d.weigh(ctx, candidates)
		end()
		if err != nil {
			return fmt.Errorf("look for targets in %s: %w", s.Release.Package, err)
		}
	}
	d.whyNone = looker.WhyNone()
	return nil
}

// weigh adds to the offers the candidates that work on NEW, with the changed lines that they reach.
func (d *discovery) weigh(ctx context.Context, candidates []scout.Candidate) {
	for _, candidate := range candidates {
		if slices.ContainsFunc(d.offers, func(o offer) bool { return o.Name == candidate.Name }) {
			continue
		}
		reached, err := reachOf(ctx, d.task, candidate.Target, candidate.Reserve...)
		switch {
		case err != nil && candidate.Lines > 0:
			d.task.failOnNew(&d.Evidence, candidate.Target, err)
		case err != nil:
			d.task.fail(&d.Evidence, candidate.Name, err)
		default:
			candidate.Seeds, candidate.Reserve = corpus.Distinct(slices.Concat(reached.called, candidate.Seeds)), nil
			d.offers = append(d.offers, offer{Candidate: candidate, reach: reached})
		}
	}
}

func (d *discovery) passOnSpare(inherited []scout.Candidate) {
	d.spare = corpus.Set{}
	for _, candidate := range inherited {
		if len(d.spare) < maxSpare && !slices.ContainsFunc(d.chosen, func(o offer) bool { return o.Name == candidate.Name }) {
			d.spare[candidate.Name] = d.task.Job.Inherited[candidate.Name]
		}
	}
}

func (d *discovery) addTo(r recipe.Recipe) recipe.Recipe {
	r.Targets = slices.Clone(r.Targets)
	for _, o := range d.chosen {
		r.Targets = append(r.Targets, o.Target)
	}
	return r
}

// inheritedTargets returns those that were found for an earlier release.
func (k *Task) inheritedTargets() (candidates []scout.Candidate) {
	for _, name := range slices.Sorted(maps.Keys(k.Job.Inherited)) {
		var candidate scout.Candidate
		if inherited := k.Job.Inherited[name]; json.Unmarshal(inherited.Target, &candidate.Target) == nil && !k.isOutdated(candidate.Target) {
			candidate.Seeds = inherited.Inputs()[:min(len(inherited.Entries), maxProbes)]
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// isOutdated reports whether an inherited target is a harness that the base no longer has in that form.
func (k *Task) isOutdated(t recipe.Target) bool {
	base := k.Trusted().Release.Package.Commit
	return base != nil && t.Internal && !slices.Contains(slices.Collect(maps.Values(base.Checks)), digest.Of(t.Files[t.Harness]))
}

// describeTarget says what a found target runs, since no recipe does.
func (k *Task) describeTarget(t *target) string {
	switch {
	case !k.isFound() || t.Name == recipe.TestSuite:
		return ""
	case t.Internal:
		return "the package's own harness " + t.Harness
	case t.Harness != "":
		return "the generated harness " + t.Harness
	default:
		return strings.Join(t.Command, " ")
	}
}
