// Package scout owns the finding of targets in a package that has no recipe.
//
// It looks only at the trusted version. Each way of looking proposes targets,
// tries them on the genuine build, and keeps those whose coverage depends on
// the input. Which of them are worth fuzzing is the campaign's to decide.
package scout

import (
	"context"
	"errors"
	"slices"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/sandbox"
)

const (
	// lookTime bounds each way of looking, apart from compiling.
	lookTime = time.Minute
	// runTime is when a trial counts as a hang.
	runTime = 500 * time.Millisecond
	// maxSeeds is how many inputs a target starts with.
	maxSeeds = 200
	// maxReserve is how many more a harness is tried with on the new version.
	maxReserve = 2000
)

// Scout looks at one built package.
type Scout struct {
	builder build.Builder
	on      build.Installation
	// whole counts every line as changed, so that coverage is of all the code.
	whole  change.Change
	survey survey
	focus  Focus
}

// Candidate is a target that works.
type Candidate struct {
	recipe.Target
	// Lines counts the package's lines that its seeds ran.
	Lines int
	// Reserve holds inputs that add nothing on the trusted version, and may yet run changed lines of the other.
	Reserve [][]byte
}

// Focus says where the change is. It decides what is tried first, and hardest.
type Focus struct {
	Files []string
	// Functions holds symbols.
	Functions []string
}

// New takes stock of a package whose build kept its tree, and whose tests have run.
func New(
	ctx context.Context, builder build.Builder, on build.Installation, tree sandbox.Layer, tested []sandbox.Layer, focus Focus,
) (s *Scout, err error) {
	s = &Scout{builder: builder, on: on, focus: focus}
	host := builder.Workshop.Sandbox
	if s.whole, err = diff.Compare(ctx, host, diff.Trees{Root: builder.Base.Layers, Newer: tree}); err != nil {
		return nil, err
	}
	s.survey, err = surveyor.Call(ctx, host, sandbox.Spec{
		Root:   slices.Concat(on.Layers, tested),
		Mounts: []sandbox.Mount{{Layer: tree, At: sourceMount}, {Layer: on.Files, At: shippedDir}},
		Limits: sandbox.Limits{Time: surveyTime},
	}, surveyRequest{Tree: s.whole.Tree, Binaries: on.Binaries, Changed: focus.Functions})
	return s, err
}

// Way is a way to find targets.
type Way struct {
	// Among completes "looking for targets among ...".
	Among string
	Look  func(context.Context) ([]Candidate, error)
}

// Ways returns them, the likeliest to give good targets first.
func (s *Scout) Ways() []Way {
	return []Way{
		{"its own harnesses", s.harnesses},
		{"its servers", s.servers},
		{"its programs", s.commands},
		{"its libraries' functions", s.libraries},
	}
}

// WhyNone says why a package gave no target.
func (s *Scout) WhyNone() string {
	switch v := s.survey; {
	case len(s.on.Binaries) == 0:
		return "it ships no program or shared library"
	case len(v.Harnesses)+len(v.Commands)+len(v.Libraries) == 0:
		return "it has no harness, no program on the path, and no public library with a function that can be called"
	default:
		return "no harness, program or function of it ran differently on different inputs"
	}
}

// trial runs one target on input after input.
type trial struct {
	*probe.Coverage
	deadline time.Time
	// err is the first fault of the sandbox. Later runs do nothing.
	err error
}

// try gives f a trial of a target, unless its harness does not compile.
func (s *Scout) try(ctx context.Context, target recipe.Target, limit time.Duration, f func(*trial)) error {
	program, err := s.builder.Program(ctx, s.on, target)
	if _, failed := errors.AsType[*chroot.StepError](err); failed {
		return nil
	} else if err != nil {
		return err
	}
	coverage, err := probe.NewCoverage(ctx, s.builder.Workshop.Sandbox, program, s.whole, false)
	if err != nil {
		return err
	}
	t := &trial{Coverage: coverage, deadline: time.Now().Add(limit)}
	f(t)
	// A program that breaks its sandbox's limits is one that does not work.
	return errors.Join(coverage.Close(), context.Cause(ctx))
}

func (t *trial) over() bool {
	return t.err != nil || time.Now().After(t.deadline)
}

// add runs an input, and returns the lines that no earlier one ran.
func (t *trial) add(input []byte) (path trace.Path) {
	if t.err == nil {
		path, t.err = t.Add(input, runTime)
	}
	return path
}

// sift returns the inputs that run new lines and come to an end, and counts those lines.
func (t *trial) sift(inputs [][]byte) (useful [][]byte, lines int) {
	const patience = 2
	for hangs := 0; len(inputs) > 0 && hangs < patience && !t.over(); inputs = inputs[1:] {
		switch path := t.add(inputs[0]); {
		case path.Ending.TimedOut:
			hangs++
		case path.Ending.Finished() && len(path.Lines) > 0:
			useful, lines = append(useful, inputs[0]), lines+len(path.Lines)
		}
	}
	return useful, lines
}

// candidate completes a target. Its name says what it runs, so that a corpus is
// inherited only by the very same target.
func (s *Scout) candidate(stem string, target recipe.Target, seeds [][]byte, lines int, reserve ...[]byte) Candidate {
	const nameDigits = 4
	target.Name = plain(stem) + "-" + string(target.Digest())[:nameDigits]
	target.Rough, target.Seeds = true, seeds[:min(len(seeds), maxSeeds)]
	target.Dictionary = slices.Concat(target.Dictionary, s.survey.Tokens)
	return Candidate{Target: target, Lines: lines, Reserve: slices.Concat(seeds[len(target.Seeds):], reserve)}
}
