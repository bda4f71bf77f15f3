package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/fuzz"
	"lilygate/internal/run/ptrace"
)

// target is one of the recipe's targets, built for both sides.
type target struct {
	recipe.Target
	// older is empty for a baseline.
	older, newer ptrace.Program
	fuzzable     fuzz.Target
	inherited    corpus.Corpus
	// share is the time for which it is fuzzed.
	share time.Duration
	// until, if set, is when the remaining seeds are left untried.
	until time.Time
}

// apportion gives each target its share of the time, and puts first those that
// come near a dangerous call. The paper's modes share it evenly.
func (c *campaign) apportion(ctx context.Context, definitions []recipe.Target) (targets []*target) {
	lines := make([]map[change.Line]bool, len(definitions))
	for i, definition := range definitions {
		if len(definitions) > 1 && c.aims() {
			if c.reach[definition.Name].lines == nil {
				c.reach[definition.Name], _ = c.probe(ctx, definition) // What fails here fails again, and is reported then.
			}
			lines[i] = c.reach[definition.Name].lines
		}
	}
	for i, share := range divide(c.job.Duration, lines) {
		targets = append(targets, &target{Target: definitions[i], share: share, inherited: c.job.Inherited[definitions[i].Name]})
	}
	slices.SortStableFunc(targets, func(a, b *target) int { return c.reach[b.Name].perils - c.reach[a.Name].perils })
	return targets
}

// needsOldFuzzed reports whether OLD lacks a corpus that this campaign can stand on.
func (c *campaign) needsOldFuzzed(t *target) bool {
	return c.older != nil && !t.inherited.Suffices(t.Digest(), t.share)
}

// prepare builds a target's programs, and sees that it has a corpus from OLD.
func (c *campaign) prepare(ctx context.Context, t *target) (err error) {
	if t.newer, err = c.newer.builder.Program(ctx, c.newer.installation, t.Target); err != nil {
		return err
	}
	if t.fuzzable, err = c.newer.fuzzTarget(ctx, t.Target); err != nil {
		return err
	}
	if c.job.LibFuzzer && t.Harness != "" {
		if t.fuzzable.LibFuzzer, err = c.newer.libFuzzerProgram(ctx, t.Target); err != nil {
			return err
		}
	}
	if c.older == nil {
		return nil
	}
	if t.older, err = c.older.builder.Program(ctx, c.older.installation, t.Target); err != nil || !c.needsOldFuzzed(t) {
		return err
	}
	if t.inherited, err = c.fuzzOld(ctx, t); err != nil {
		return fmt.Errorf("%s: %w", c.older.release.Package, err)
	}
	c.result.Old[t.Name] = t.inherited
	return nil
}

// fuzzOld makes the corpus that OLD would have left, had it been vetted.
func (c *campaign) fuzzOld(ctx context.Context, t *target) (corpus.Corpus, error) {
	fuzzable, err := c.trusted().fuzzTarget(ctx, t.Target)
	if err != nil {
		return corpus.Corpus{}, err
	}
	defer c.watcher.Begin(Baselining, fmt.Sprintf("fuzzing %s (%s) for its corpus", c.trusted().release.Package, t.Name))()
	inputs := t.seeds()
	_, err = fuzz.Run(ctx, c.workshop.Sandbox, fuzzable, c.plan(t, nil), func(update fuzz.Update) fuzz.Reply {
		inputs = append(inputs, update.Inputs...)
		c.watcher.Progress(t.progress(update.Stats))
		return fuzz.Reply{}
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

// plan adds tokens to the recipe's.
func (c *campaign) plan(t *target, tokens [][]byte) fuzz.Plan {
	return fuzz.Plan{Seeds: t.seeds(), Dictionary: recipe.FormatDictionary(slices.Concat(tokens, t.Dictionary)), Duration: t.share, Cores: c.job.Cores}
}

func (t *target) progress(stats fuzz.Stats) Progress {
	return Progress{Elapsed: stats.Elapsed, Duration: t.share, Execs: stats.Execs, Edges: stats.Edges}
}

// seeds returns the recipe's seeds and the inherited inputs, each once. A recipe
// with none gets one, since the first seed must be one that no package planted.
func (t *target) seeds() [][]byte {
	if len(t.Seeds) == 0 {
		return corpus.Distinct(append([][]byte{[]byte("seed\n")}, t.inherited.Inputs()...))
	}
	return corpus.Distinct(slices.Concat(t.Seeds, t.inherited.Inputs()))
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
	made := corpus.Corpus{Fuzzed: t.share, Harness: t.Digest()}
	for _, input := range kept {
		made.Entries = append(made.Entries, corpus.Entry{Input: input})
	}
	if c.isFound() {
		definition := t.Target
		definition.Seeds = nil
		made.Target, err = json.Marshal(definition)
	}
	return made, err
}

// buildOf names a program for the cache of profiles. Its top layer's key covers all below.
func buildOf(program ptrace.Program) digest.Digest {
	return digest.Key(append([]string{program.Root[len(program.Root)-1].Key()}, program.Command.Args...)...)
}
