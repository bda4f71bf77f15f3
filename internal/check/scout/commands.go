package scout

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"lilygate/internal/model/corpus"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/ptrace"
)

const (
	maxProgramsTried = 16
	// firstSamples is how many samples each form is tried with.
	firstSamples = 12
	// formsKept is how many of a program's forms become targets, and variants
	// how many more are made of the best by adding options.
	formsKept = 3
	variants  = 2
)

// invocation is a command line whose coverage depends on the input.
type invocation struct {
	args  []string
	seeds [][]byte
	lines int
}

func (s *Scout) commands(ctx context.Context, changed []string) (found []Candidate, err error) {
	// The only file that a server reads is its configuration, which no attacker writes.
	commands := slices.DeleteFunc(slices.Clone(s.survey.Commands), func(c command) bool { return c.IsServer })
	untouched := func(c command) int {
		return -min(0, slices.IndexFunc(changed, func(file string) bool { return strings.Contains(file, path.Base(c.Path)) }))
	}
	slices.SortStableFunc(commands, func(a, b command) int { return untouched(a) - untouched(b) })
	commands = commands[:min(len(commands), maxProgramsTried)]
	for _, c := range commands {
		err := s.try(ctx, recipe.Target{Command: []string{c.Path}}, lookTime/time.Duration(max(3, len(commands))), func(t *trial) {
			for _, i := range t.invocations(c, s.survey.Samples) {
				found = append(found, s.candidate(path.Base(c.Path), recipe.Target{Command: i.args}, i.seeds, i.lines))
			}
		})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(f Candidate) bool { return f.Command[0] == c.Path }) {
			if found, err = s.operands(ctx, c, found); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// operands adds to found a target for a program that reads no file, if its arguments matter.
func (s *Scout) operands(ctx context.Context, c command, found []Candidate) ([]Candidate, error) {
	target := recipe.Target{Command: []string{c.Path}, Feeding: recipe.Feeding{Input: recipe.Arguments}}
	var commandLines [][]byte
	for _, option := range c.Options {
		// Every chroot has this folder, with files and folders in it.
		commandLines = append(commandLines, []byte(strings.Join(option, " ")+" /usr/share/perl5/Debconf\n"))
		target.Dictionary = append(target.Dictionary, []byte(option[0]+" "))
	}
	err := s.try(ctx, target, lookTime/maxProgramsTried, func(t *trial) {
		t.add(nil)
		t.add([]byte("x"))
		if seeds, lines := t.sift(slices.Concat(commandLines, s.survey.Samples)); len(seeds) > 1 {
			found = append(found, s.candidate(path.Base(c.Path), target, seeds, lines))
		}
	})
	return found, err
}

func (t *trial) use(args []string) {
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], input, ptrace.InputPath)
	}
	t.Use(args)
}

func (t *trial) invocations(c command, samples [][]byte) (kept []invocation) {
	first := samples[:min(len(samples), firstSamples)]
	for _, form := range c.Forms {
		args := append([]string{c.Path}, form...)
		t.use(args)
		// What runs on an empty input owes nothing to the input.
		if t.over() || !t.add(nil).Ending.Finished() {
			continue
		}
		if seeds, lines := t.sift(first); lines > 0 {
			kept = append(kept, invocation{args: args, seeds: seeds, lines: lines})
		}
	}
	slices.SortStableFunc(kept, func(a, b invocation) int { return b.lines - a.lines })
	kept = kept[:min(len(kept), formsKept)]
	var understood [][]byte
	for i := range kept {
		t.use(kept[i].args)
		seeds, lines := t.sift(samples[len(first):])
		understood = corpus.Distinct(slices.Concat(kept[i].seeds, seeds, understood))
		kept[i].seeds, kept[i].lines = understood, kept[i].lines+lines
	}
	if len(kept) == 0 {
		return nil
	}
	return append(kept, t.withOptions(kept[0], c.Options)...)
}

// withOptions adds to an invocation each option that makes it run more. Those that
// are left over get their turn in the next variant.
func (t *trial) withOptions(base invocation, options [][]string) (made []invocation) {
	measure := func(args []string, input []byte) (path trace.Path) {
		if t.use(args); t.err == nil {
			path, t.err = t.Of(input, runTime)
		}
		return path
	}
	var best []byte
	var plain trace.Path
	for _, seed := range spread(base.seeds, firstSamples) {
		if path := measure(base.args, seed); len(path.Lines) > len(plain.Lines) {
			best, plain = seed, path
		}
	}
	// Options go after a subcommand, and before the operands.
	at := 1
	if len(base.args) > 1 && subcommand.MatchString(" "+base.args[1]+"  ") {
		at++
	}
	for range variants {
		args, lines := base.args, len(plain.Lines)
		options = slices.DeleteFunc(slices.Clone(options), func(option []string) bool {
			if t.over() {
				return false
			}
			longer := slices.Insert(slices.Clone(args), at, option...)
			path := measure(longer, best)
			// A few lines more are only the parsing of the option.
			const parsing = 4
			if path.Ending != plain.Ending || len(path.Lines) <= lines+parsing || len(measure(longer, nil).Lines) == len(path.Lines) {
				return false
			}
			args, lines = longer, len(path.Lines)
			return true
		})
		if len(args) == len(base.args) {
			break
		}
		made = append(made, invocation{args: args, seeds: base.seeds, lines: base.lines + lines - len(plain.Lines)})
	}
	return made
}
