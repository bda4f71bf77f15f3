package trace

import (
	"context"
	"errors"
	"time"

	"lilygate/internal/change"
	"lilygate/internal/sandbox"
)

// Coverage finds the changed lines that inputs execute on the genuine build.
// It needs no build of its own, and works when the program hangs or crashes:
// it puts a breakpoint on each changed statement, in its own throwaway copy of
// the binaries, and takes a breakpoint out when it is first hit.
type Coverage struct {
	// Code lists the changed lines that became code in the program's binaries.
	Code    []change.Line
	session *sandbox.Session[request, Path]
	command sandbox.Command
}

// Path is the changed lines that one run executed, in order of first execution.
type Path struct {
	Lines  []change.Line
	Ending Ending
}

// NewCoverage starts measuring the lines of source on program.
func NewCoverage(ctx context.Context, host *sandbox.Host, program Program, source change.Change) (*Coverage, error) {
	session, err := coverageAgent.Start(ctx, host, sandbox.Spec{Root: program.Root, Limits: limits})
	if err != nil {
		return nil, err
	}
	code, err := session.Ask(request{Program: program, Change: source})
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return &Coverage{Code: code.Lines, session: session, command: program.Command}, nil
}

// Use makes later runs start the program with other arguments.
func (c *Coverage) Use(args []string) {
	c.command.Args = args
}

// Add runs an input, and returns at least the changed lines that no earlier
// call of Add has returned.
func (c *Coverage) Add(input []byte, timeout time.Duration) (Path, error) {
	return c.session.Ask(request{Program: Program{Command: c.command}, Input: input, Options: Options{Timeout: timeout}})
}

// Of returns every changed line that an input executes. It has no effect on Add.
func (c *Coverage) Of(input []byte, timeout time.Duration) (Path, error) {
	return c.session.Ask(request{Program: Program{Command: c.command}, Input: input, Options: Options{Timeout: timeout}, Afresh: true})
}

// Close ends the sandbox.
func (c *Coverage) Close() error {
	return c.session.Close()
}

var coverageAgent = sandbox.NewAgent("coverage", func(in *sandbox.Inside, link *sandbox.Link[request, Path]) error {
	setUp, err := link.Receive()
	if err != nil {
		return err
	}
	return in.Enter(func(jail *sandbox.Jail) error {
		points := findBreakpoints(newObjects(setUp.Program, setUp.Change), setUp.Program.Binaries)
		for path := (Path{Lines: points.lines()}); ; {
			if err := link.Send(path); err != nil {
				return err
			}
			run, err := link.Receive()
			if err != nil {
				return err
			}
			if path, err = points.measure(jail, run); err != nil {
				return err
			}
		}
	})
})
