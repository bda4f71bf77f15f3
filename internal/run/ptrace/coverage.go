package ptrace

import (
	"context"
	"errors"
	"slices"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/sandbox"
)

// Coverage finds the changed lines that inputs execute on the genuine build.
// It needs no build of its own, and works when the program hangs or crashes:
// it puts a breakpoint on each changed statement, in its own throwaway copy of
// the binaries, and takes a breakpoint out when it is first hit.
type Coverage struct {
	// Code lists the changed lines that became code in the program's binaries.
	Code []change.Line
	// Spots lists their tests and dangerous calls, if those were asked for.
	Spots   []objfile.Spot
	session *sandbox.Session[probe, probed]
	args    []string
}

// probe is a set-up in the first message to the agent, and some runs in the rest.
type probe struct {
	Program Program
	Change  change.Change
	Spots   bool

	Args    []string
	Inputs  [][]byte
	Timeout time.Duration
	Watched int
	// Whole asks for every line, not only those not yet seen.
	Whole bool
}

type probed struct {
	Paths []trace.Path
	Spots []objfile.Spot
}

// NewCoverage starts measuring the lines of source on program and, if asked to, its spots.
func NewCoverage(ctx context.Context, host *sandbox.Host, program Program, source change.Change, spots bool) (*Coverage, error) {
	session, err := coverageAgent.Start(ctx, host, sandbox.Spec{Root: program.Root, Limits: limits})
	if err != nil {
		return nil, err
	}
	found, err := session.Ask(probe{Program: program, Change: source, Spots: spots})
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return &Coverage{Code: found.Paths[0].Lines, Spots: found.Spots, session: session, args: program.Command.Args}, nil
}

// Use makes later runs start the program with other arguments.
func (c *Coverage) Use(args []string) {
	c.args = args
}

// Probe runs inputs, and returns for each what no earlier one has executed,
// with the operands of the watched spot. The time limit is for each. It returns
// fewer paths, and leaves the last inputs untried, if several hang.
func (c *Coverage) Probe(inputs [][]byte, watched int, timeout time.Duration) ([]trace.Path, error) {
	answer, err := c.session.Ask(probe{Args: c.args, Inputs: inputs, Timeout: timeout, Watched: watched})
	return answer.Paths, err
}

// Add probes with one input.
func (c *Coverage) Add(input []byte, timeout time.Duration) (trace.Path, error) {
	return only(c.Probe([][]byte{input}, trace.Unwatched, timeout))
}

// Of returns every changed line that an input executes. It has no effect on Probe.
func (c *Coverage) Of(input []byte, timeout time.Duration) (trace.Path, error) {
	answer, err := c.session.Ask(probe{Args: c.args, Inputs: [][]byte{input}, Timeout: timeout, Watched: trace.Unwatched, Whole: true})
	return only(answer.Paths, err)
}

func only(paths []trace.Path, err error) (trace.Path, error) {
	if err != nil {
		return trace.Path{}, err
	}
	return paths[0], nil
}

// Close ends the sandbox.
func (c *Coverage) Close() error {
	return c.session.Close()
}

var coverageAgent = sandbox.NewAgent("coverage", func(in *sandbox.Inside, link *sandbox.Link[probe, probed]) error {
	setUp, err := link.Receive()
	if err != nil {
		return err
	}
	return in.Enter(func(jail *sandbox.Jail) error {
		found := findSites(newObjects(setUp.Program, setUp.Change), setUp.Program.Binaries, setUp.Spots)
		points := newBreakpoints(found, newRunner(jail, setUp.Program))
		for answer := (probed{Paths: []trace.Path{pathOf(found.all)}, Spots: found.spots}); ; {
			if err := link.Send(answer); err != nil {
				return err
			}
			asked, err := link.Receive()
			if err != nil {
				return err
			}
			if answer, err = points.answer(asked); err != nil {
				return err
			}
		}
	})
})

func (b *breakpoints) answer(asked probe) (probed, error) {
	if command := &b.runner.program.Command; !slices.Equal(command.Args, asked.Args) {
		command.Args = asked.Args
		b.runner.stop()
	}
	p := prober{breakpoints: b, timeout: asked.Timeout, watched: asked.Watched}
	if asked.Whole {
		path, err := p.whole(asked.Inputs[0])
		return probed{Paths: []trace.Path{path}}, err
	}
	paths, err := p.all(asked.Inputs)
	return probed{Paths: paths}, err
}
