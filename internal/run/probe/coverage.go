// Package probe owns the breakpoints in a target: which changed lines it executes, what its tests compare,
// and what it does when they are made to come out otherwise.
package probe

import (
	"context"
	"errors"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/ptrace"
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
	Spots     []objfile.Spot
	session   *sandbox.Session[request, response]
	args, env []string
}

// request is a set-up in the first message to the agent, and some runs in the rest.
type request struct {
	Program ptrace.Program
	Change  change.Change
	Spots   bool

	Args, Env []string
	Inputs    [][]byte
	Timeout   time.Duration
	Watch     trace.Watch
	// Whole asks for every line, not only those not yet seen.
	Whole bool
	// Heads asks for what the input leaves in memory that begins with any of them.
	Heads [][]byte
}

type response struct {
	Paths   []trace.Path
	Spots   []objfile.Spot
	Written [][]byte
}

// NewCoverage starts measuring the lines of source on program and, if asked to, its spots.
func NewCoverage(
	ctx context.Context, host *sandbox.Host, program ptrace.Program, source change.Change, spots bool,
) (*Coverage, error) {
	session, err := coverageAgent.Start(ctx, host, sandbox.Spec{Root: program.Root, Limits: ptrace.Limits})
	if err != nil {
		return nil, err
	}
	found, err := session.Ask(request{Program: program, Change: source, Spots: spots})
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return &Coverage{Code: found.Paths[0].Lines, Spots: found.Spots, session: session, args: program.Command.Args, env: program.Command.Env}, nil
}

// Use makes later runs start the program with other arguments.
func (c *Coverage) Use(args []string) {
	c.args = args
}

// UseEnv does so with other variables.
func (c *Coverage) UseEnv(env []string) {
	c.env = env
}

// Probe runs inputs, and returns for each what no earlier one has executed,
// with the operands of the watched spot. The time limit is for each. It returns
// fewer paths, and leaves the last inputs untried, if several hang.
func (c *Coverage) Probe(inputs [][]byte, watch trace.Watch, timeout time.Duration) ([]trace.Path, error) {
	answer, err := c.session.Ask(request{Args: c.args, Env: c.env, Inputs: inputs, Timeout: timeout, Watch: watch})
	return answer.Paths, err
}

// Add probes with one input.
func (c *Coverage) Add(input []byte, timeout time.Duration) (trace.Path, error) {
	return only(c.Probe([][]byte{input}, trace.Watch{}, timeout))
}

// Of returns every changed line that an input executes. It has no effect on Probe.
func (c *Coverage) Of(input []byte, timeout time.Duration) (trace.Path, error) {
	asked := request{Args: c.args, Env: c.env, Inputs: [][]byte{input}, Timeout: timeout, Whole: true}
	answer, err := c.session.Ask(asked)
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

var coverageAgent = sandbox.NewAgent("coverage", func(in *sandbox.Inside, link *sandbox.Link[request, response]) error {
	setUp, err := link.Receive()
	if err != nil {
		return err
	}
	return in.Enter(func(jail *sandbox.Jail) error {
		files := objfile.NewProgram(setUp.Program.SourceDir, setUp.Change)
		found := findSites(files, setUp.Program.Binaries, setUp.Spots)
		points := newBreakpoints(found, ptrace.NewRunner(jail, setUp.Program))
		for answer := (response{Paths: []trace.Path{pathOf(found.all)}, Spots: found.spots}); ; {
			if err := link.Send(answer); err != nil {
				return err
			}
			asked, err := link.Receive()
			if err != nil {
				return err
			}
			if answer, err = points.answer(asked, setUp.Program.Feed); err != nil {
				return err
			}
		}
	})
})

func (b *breakpoints) answer(asked request, feed ptrace.Feed) (response, error) {
	b.runner.Use(asked.Args)
	b.runner.UseEnv(asked.Env)
	p := prober{breakpoints: b, feed: feed, timeout: asked.Timeout, watched: trace.Unwatched, visits: asked.Watch.Visits}
	if p.visits > 0 {
		p.watched, p.timeout = asked.Watch.Spot, p.timeout+time.Duration(p.visits)*visitTime
	}
	if asked.Heads != nil {
		written, err := p.written(asked.Inputs[0], asked.Heads)
		return response{Written: written}, err
	}
	if asked.Whole {
		path, err := p.whole(asked.Inputs[0])
		return response{Paths: []trace.Path{path}}, err
	}
	paths, err := p.all(asked.Inputs)
	return response{Paths: paths}, err
}
