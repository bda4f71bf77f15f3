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
	// maxChosenSize is how many bytes the inputs may take that try the values of a program's options.
	maxChosenSize = 8 << 20
	// folder is one that every chroot has, with files and folders in it.
	folder = "/usr/share/perl5/Debconf"
)

// invocation is a command line whose coverage depends on the input.
type invocation struct {
	args  []string
	seeds [][]byte
	lines int
}

func (s *Scout) commands(ctx context.Context) (found []Candidate, err error) {
	// The only file that a server reads is its configuration, which no attacker writes.
	commands := slices.DeleteFunc(slices.Clone(s.survey.Commands), func(c command) bool { return c.IsServer })
	untouched := func(c command) int {
		return -min(0, slices.IndexFunc(s.focus.Files, func(file string) bool { return strings.Contains(file, path.Base(c.Path)) }))
	}
	slices.SortStableFunc(commands, func(a, b command) int { return untouched(a) - untouched(b) })
	commands = commands[:min(len(commands), maxProgramsTried)]
	for _, c := range commands {
		var reading []invocation
		err := s.try(ctx, recipe.Target{Command: []string{c.Path}}, lookTime/time.Duration(max(3, len(commands))), func(t *trial) {
			reading = t.invocations(c, s.survey.Samples)
		})
		if err != nil {
			return nil, err
		}
		for _, i := range reading {
			found = append(found, s.candidate(path.Base(c.Path), recipe.Target{Command: i.args}, i.seeds, i.lines))
		}
		if found, err = s.options(ctx, c, reading, found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// options adds to found a target whose input is a command line, if that matters to the program.
func (s *Scout) options(ctx context.Context, c command, reading []invocation, found []Candidate) ([]Candidate, error) {
	target := recipe.Target{Command: []string{c.Path}, Feeding: recipe.Feeding{Input: recipe.Arguments}}
	for _, option := range c.Options {
		target.Dictionary = append(target.Dictionary, []byte(option[0]+" "))
	}
	tried := commandLines(c, reading)
	if len(reading) == 0 {
		tried = append(tried, s.survey.Samples...)
	}
	err := s.try(ctx, target, lookTime/maxProgramsTried, func(t *trial) {
		t.add(nil)
		if seeds, lines := t.sift(tried); len(seeds) > 1 {
			reserve := corpus.Distinct(interleave(tried, chosenLines(c, reading)))
			found = append(found, s.candidate(path.Base(c.Path), target, seeds, lines, reserve[:min(len(reserve), maxReserve)]...))
		}
	})
	return found, err
}

// commandLines returns inputs that give a program each of its options, and the mistakes that users make.
func commandLines(c command, reading []invocation) (inputs [][]byte) {
	rests := []string{folder + "\n", "\n"}
	if len(reading) > 0 {
		// Only standard input is past the first line. A program that wants a file gets that line too.
		operands, data := strings.Join(reading[0].args[1:], " "), "\n"+string(reading[0].seeds[0])
		rests = []string{strings.ReplaceAll(operands, input, ptrace.InputPath) + data, strings.ReplaceAll(operands, input, "") + data}
	}
	for _, line := range []string{"--help", "-h", "--version", "-V", "-v", "--no-such-option", "/no/such/file", "/", "x"} {
		inputs = append(inputs, []byte(line+"\n"))
	}
	for _, rest := range rests {
		for _, option := range append([][]string{nil}, c.Options...) {
			inputs = append(inputs, []byte(strings.Join(option, " ")+" "+rest))
		}
	}
	return corpus.Distinct(inputs)
}

// chosenLines returns inputs that give a program each value of its options, and then each of its other forms, on one sample after another.
func chosenLines(c command, reading []invocation) (inputs [][]byte) {
	const samples = 4
	operands, data, room := []string{"", folder}, [][]byte{nil}, maxChosenSize
	if len(reading) > 0 {
		operands = []string{"", strings.Join(reading[0].args[1:], " ")}
		data = slices.SortedStableFunc(slices.Values(reading[0].seeds), func(a, b []byte) int { return len(b) - len(a) })
		for len(data) > 1 && len(data[0])*len(c.Choices) > maxChosenSize/samples {
			data = data[1:]
		}
	}
	for _, sample := range spread(data, samples) {
		for _, rest := range operands {
			for _, words := range slices.Concat(c.Choices, c.Forms) {
				line := strings.ReplaceAll(strings.Join(words, " ")+" "+rest, input, "")
				if size := len(line) + 1 + len(sample); size <= room {
					inputs, room = append(inputs, []byte(line+"\n"+string(sample))), room-size
				}
			}
		}
	}
	return inputs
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
