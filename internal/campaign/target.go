package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lilygate/internal/corpus"
	"lilygate/internal/digest"
	"lilygate/internal/fuzz"
	"lilygate/internal/recipe"
	"lilygate/internal/trace"
)

// target is one of the recipe's targets, built for both sides.
type target struct {
	recipe.Target
	// older is empty for a baseline.
	older, newer trace.Program
	fuzzable     fuzz.Target
	inherited    corpus.Corpus
}

// prepare builds a target's programs, and sees that it has a corpus from OLD.
func (c *campaign) prepare(ctx context.Context, definition recipe.Target) (t *target, err error) {
	t = &target{Target: definition, inherited: c.job.Inherited[definition.Name]}
	if t.newer, err = c.newer.builder.Program(ctx, c.newer.installation, definition); err != nil {
		return nil, err
	}
	if t.fuzzable, err = c.newer.fuzzTarget(ctx, definition); err != nil {
		return nil, err
	}
	if c.older == nil {
		return t, nil
	}
	if t.older, err = c.older.builder.Program(ctx, c.older.installation, definition); err != nil {
		return nil, err
	}
	if c.needsOldFuzzed(definition) {
		if t.inherited, err = c.fuzzOld(ctx, t); err != nil {
			return nil, fmt.Errorf("%s: %w", c.older.release.Package, err)
		}
		c.result.Old[t.Name] = t.inherited
	}
	return t, nil
}

// fuzzOld makes the corpus that OLD would have left, had it been vetted.
func (c *campaign) fuzzOld(ctx context.Context, t *target) (corpus.Corpus, error) {
	fuzzable, err := c.older.fuzzTarget(ctx, t.Target)
	if err != nil {
		return corpus.Corpus{}, err
	}
	defer c.watcher.Begin(Baselining, fmt.Sprintf("fuzzing %s (%s) for its corpus", c.older.release.Package, t.Name))()
	inputs := t.seeds()
	_, err = fuzz.Run(ctx, c.workshop.Sandbox, fuzzable, c.plan(t), nil, func(update fuzz.Update) {
		inputs = append(inputs, update.Inputs...)
		c.watcher.Progress(c.progress(update.Stats))
	})
	if err != nil {
		return corpus.Corpus{}, err
	}
	made, err := c.distil(ctx, t, fuzzable, inputs)
	if t.inherited.Harness == made.Harness {
		made.Fuzzed += t.inherited.Fuzzed
	}
	return made, err
}

func (c *campaign) plan(t *target) fuzz.Plan {
	return fuzz.Plan{Seeds: t.seeds(), Dictionary: recipe.FormatDictionary(t.Dictionary), Duration: c.share(), Cores: c.job.Cores}
}

func (c *campaign) progress(stats fuzz.Stats) Progress {
	return Progress{Elapsed: stats.Elapsed, Duration: c.share(), Execs: stats.Execs, Edges: stats.Edges}
}

// seeds returns the recipe's seeds and the inherited inputs, each once. With
// neither, it returns one input for the fuzzer to start from.
func (t *target) seeds() [][]byte {
	seeds := corpus.Distinct(slices.Concat(t.Seeds, t.inherited.Inputs()))
	if len(seeds) == 0 {
		return [][]byte{[]byte("seed\n")}
	}
	return seeds
}

// errInert is the failure of a target that the fuzzer could run, but to no purpose.
var errInert = errors.New("every input takes the same path through the target, so fuzzing it tests nothing; check that it reads its input")

// distil turns all that a fuzzer had and kept into a corpus.
func (c *campaign) distil(ctx context.Context, t *target, fuzzable fuzz.Target, inputs [][]byte) (corpus.Corpus, error) {
	kept, err := fuzz.Minimize(ctx, c.workshop.Sandbox, fuzzable, inputs)
	if err != nil {
		return corpus.Corpus{}, err
	}
	if len(kept) == 1 && len(inputs) == len(t.seeds()) {
		return corpus.Corpus{}, errInert
	}
	made := corpus.Corpus{Fuzzed: c.share(), Harness: t.Digest()}
	for _, input := range kept {
		made.Entries = append(made.Entries, corpus.Entry{Input: input})
	}
	return made, nil
}

// buildOf names a program for the cache of profiles. Its top layer's key covers all below.
func buildOf(program trace.Program) digest.Digest {
	return digest.Key(append([]string{program.Root[len(program.Root)-1].Key()}, program.Command.Args...)...)
}
