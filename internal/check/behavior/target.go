package behavior

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check"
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
	// samples holds OLD's files that look like its seeds. Unlike those, they set no standard.
	samples [][]byte
	// share is the time for which it is fuzzed.
	share time.Duration
	// until, if set, is when the remaining seeds are left untried.
	until time.Time
}

// apportion gives each target its share of the time, and puts first those that
// come near a dangerous call. The paper's modes share it evenly.
func (s *session) apportion(ctx context.Context, definitions []recipe.Target) (targets []*target) {
	k := s.task
	lines := make([]map[change.Line]bool, len(definitions))
	for i, definition := range definitions {
		if len(definitions) > 1 && k.Plan.Aims {
			if s.reach[definition.Name].lines == nil {
				s.reach[definition.Name], _ = reachOf(ctx, k, definition) // What fails here fails again, and is reported then.
			}
			lines[i] = s.reach[definition.Name].lines
		}
	}
	for i, share := range divide(k.Job.Duration, lines) {
		targets = append(targets, &target{Target: definitions[i], share: share, inherited: k.Job.Inherited[definitions[i].Name]})
	}
	slices.SortStableFunc(targets, func(a, b *target) int { return s.reach[b.Name].dangers - s.reach[a.Name].dangers })
	return targets
}

// needsOldFuzzed reports whether OLD lacks a corpus that this campaign can stand on.
func (k *Task) needsOldFuzzed(t *target) bool {
	return k.Old != nil && !t.inherited.Suffices(t.Digest(), t.share)
}

// prepare builds a target's programs, and sees that it has a corpus from OLD.
func (s *session) prepare(ctx context.Context, t *target, newer, older *fuzzable) (err error) {
	k := s.task
	if t.newer, err = k.New.Builder.Program(ctx, k.New.Installation, t.Target); err != nil {
		return err
	}
	if t.fuzzable, err = newer.target(ctx, t.Target); err != nil {
		return err
	}
	if k.Job.LibFuzzer && t.Harness != "" && !t.HasToolchain() {
		if t.fuzzable.LibFuzzer, err = newer.libFuzzerProgram(ctx, t.Target); err != nil {
			return err
		}
	}
	if k.Old == nil {
		return nil
	}
	if t.older, err = k.Old.Builder.Program(ctx, k.Old.Installation, t.Target); err != nil || !k.needsOldFuzzed(t) {
		return err
	}
	if t.inherited, err = k.grow(ctx, older, t); err != nil {
		return fmt.Errorf("%s: %w", k.Old.Release.Package, err)
	}
	s.Old[t.Name] = t.inherited
	return nil
}

// grow makes the corpus that a trusted release would have left, had it been vetted.
func (k *Task) grow(ctx context.Context, trusted *fuzzable, t *target) (corpus.Corpus, error) {
	fuzzable, err := trusted.target(ctx, t.Target)
	if err != nil {
		return corpus.Corpus{}, err
	}
	defer k.Watcher.Begin(check.Baselining, fmt.Sprintf("fuzzing %s (%s) for its corpus", trusted.side.Release.Package, t.Name))()
	inputs := t.seeds()
	_, err = fuzz.Run(ctx, k.Workshop.Sandbox, fuzzable, t.plan(nil, k.Job.Cores), func(update fuzz.Update) fuzz.Reply {
		inputs = append(inputs, update.Inputs...)
		k.Watcher.Progress(t.progress(update.Stats))
		return fuzz.Reply{}
	})
	if err != nil {
		return corpus.Corpus{}, err
	}
	made, err := k.distil(ctx, t, fuzzable, inputs)
	if t.inherited.Harness == made.Harness {
		made.Fuzzed += t.inherited.Fuzzed
	}
	return made, err
}

// plan adds tokens to the recipe's.
func (t *target) plan(tokens [][]byte, cores int) fuzz.Plan {
	return fuzz.Plan{Seeds: t.seeds(), Dictionary: recipe.FormatDictionary(slices.Concat(tokens, t.Dictionary)), Duration: t.share, Cores: cores}
}

func (t *target) progress(stats fuzz.Stats) check.Progress {
	return check.Progress{Elapsed: stats.Elapsed, Duration: t.share, Execs: stats.Execs, Edges: stats.Edges}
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
var errInert = &check.AdvisedError{
	Cause:  "every input takes the same path through the target, so fuzzing it tests nothing; check that it reads its input",
	Advice: "Mend the recipe so that the target reads its input, then retest. If the old version does read it, find the change that stops it.",
}

// distil turns all that a fuzzer had and kept into a corpus.
func (k *Task) distil(ctx context.Context, t *target, fuzzable fuzz.Target, inputs [][]byte) (corpus.Corpus, error) {
	kept, err := fuzz.Minimize(ctx, k.Workshop.Sandbox, fuzzable, inputs)
	if err != nil {
		return corpus.Corpus{}, err
	}
	if len(kept) == 1 && len(inputs) == len(t.seeds()) && !t.HasToolchain() { // A function may have no branch until NEW adds one.
		return corpus.Corpus{}, errInert
	}
	made := corpus.Corpus{Fuzzed: t.share, Harness: t.Digest()}
	for _, input := range kept {
		made.Entries = append(made.Entries, corpus.Entry{Input: input})
	}
	if k.isFound() {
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
