package chroot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

// The ways to read "a | b" in a relation. relations.pl knows these names too.
const (
	firstAlternative = "first"
	anyAlternative   = "any"
)

// WithBuildDependencies adds what a build daemon would install for a source's
// Build-Depends and related fields. Sources with the same fields share the layer.
func (c Chroot) WithBuildDependencies(ctx context.Context, name, relations string) (with Chroot, err error) {
	// sbuild takes only the first of some alternatives. Where that fails, the package is for a builder that takes any.
	readings := []string{firstAlternative, anyAlternative}
	if c.customs.launchpad || !strings.Contains(relations, "|") {
		readings = []string{anyAlternative}
	}
	for _, reading := range readings {
		wanted := dependencies{of: name, relations: relations, reading: reading}
		with, err = c.install(ctx, wanted, nil)
		if isRefusal(err) && c.customs.notAutomatic {
			// apt says better than the solver which relation cannot be met.
			if solved, solvedErr := c.installWithOverlays(ctx, wanted); !isRefusal(solvedErr) {
				return solved, solvedErr
			}
		}
		if !isRefusal(err) {
			break
		}
	}
	return with, err
}

// isRefusal reports whether a step came to its own end, and failed, with all the files that it asked for.
func isRefusal(err error) bool {
	_, failed := errors.AsType[*StepError](err)
	_, stopped := errors.AsType[*sandbox.LimitError](err)
	return failed && !stopped && !errors.Is(err, ErrSupply)
}

// dependencies is what one source needs.
type dependencies struct {
	of, relations, reading string
}

func (d dependencies) step(name, script string, args ...string) Step {
	used := own.Only(script, "relations.pl", "stand-in.pl")
	return Step{
		Name:    name,
		Command: Script(script, append([]string{d.reading}, args...)...),
		Files:   used.With(map[string]sandbox.File{"relations.dsc": {Data: []byte("Source: subject\n" + d.relations)}}),
		Key:     []string{used.Digest, d.relations},
	}
}

// install takes the chosen versions first, and leaves the rest to apt.
func (c Chroot) install(ctx context.Context, wanted dependencies, chosen []string) (Chroot, error) {
	name := fmt.Sprintf("installing the build dependencies of %s in %s", wanted.of, c.suite)
	return c.Extend(ctx, wanted.step(name, "build-dep.sh", chosen...))
}

// installWithOverlays takes as few packages from NotAutomatic overlays as will do. apt's own solver cannot,
// so aspcud chooses them, as it does for experimental. It stays in a layer that no build sees.
func (c Chroot) installWithOverlays(ctx context.Context, wanted dependencies) (Chroot, error) {
	solver, err := c.Extend(ctx, ownStep("installing aspcud in "+c.suite, "solver.sh"))
	if err != nil {
		return Chroot{}, err
	}
	step := wanted.step(fmt.Sprintf("choosing the build dependencies of %s in %s", wanted.of, c.suite), "solve.sh")
	key := digest.Key(slices.Concat([]string{"solve", solver.Top().Key()}, step.Command.Args, step.Key)...)
	_, chosen, err := sandbox.Cached(ctx, c.workshop.Sandbox, key, func(sandbox.Layer) ([]string, error) {
		var listing strings.Builder
		spec := solver.Spec(step)
		spec.Stdout = &listing
		_, err := c.workshop.Run(ctx, step.Name, spec, step.Command)
		return strings.Fields(listing.String()), err
	})
	if err != nil {
		return Chroot{}, err
	}
	return c.install(ctx, wanted, chosen)
}
