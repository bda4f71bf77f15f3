package probe

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

// MadeUp is the text that a function is given when it is called directly.
const MadeUp = "qzjxvkwbmadeupargument"

// A library's functions are called in a program that does nothing else.
const loader, idler = "/lib64/ld-linux-x86-64.so.2", "/bin/true"

// Turn makes a block end in a certain way, each time that it runs. To is the index of one of its
// next blocks. For a block that selects, it is 1 if the condition is to hold, and 0 if not.
type Turn struct {
	Block, To int
}

// Attempt is one run.
type Attempt struct {
	// Input is given to the program, unless a function is Called.
	Input    []byte
	Called   bool
	Function int
	Turns    []Turn

	Timeout time.Duration
	// Stacks lists the system calls whose backtraces are wanted.
	Stacks []string
	// Explain asks what each turn's block waits for, and for nothing else.
	Explain bool
}

// Result is what came of one.
type Result struct {
	// Trace has the calls since the function was called, or else since the first turn. With no turn it has all.
	Trace trace.Trace
	// Ran holds the blocks that no earlier attempt has run.
	Ran []int
	// Guards holds what the blocks that were explained wait for.
	Guards map[int]trace.Guard
}

// Forcer runs the changed functions of a program, and decides the outcomes of their branches. It needs x86-64.
type Forcer struct {
	objfile.Graph
	session *sandbox.Session[forceRequest, forceResponse]
}

// forceRequest is a set-up in the first message to the agent, and an attempt in the rest.
type forceRequest struct {
	Program ptrace.Program
	Change  change.Change
	Attempt
}

type forceResponse struct {
	Graph objfile.Graph
	Result
}

// NewForcer finds the changed functions of a program's binaries.
func NewForcer(ctx context.Context, host *sandbox.Host, program ptrace.Program, source change.Change) (*Forcer, error) {
	session, err := forceAgent.Start(ctx, host, sandbox.Spec{Root: program.Root, Limits: ptrace.Limits})
	if err != nil {
		return nil, err
	}
	found, err := session.Ask(forceRequest{Program: program, Change: source})
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return &Forcer{Graph: found.Graph, session: session}, nil
}

// Try makes an attempt. A function that cannot be loaded runs no block.
func (f *Forcer) Try(a Attempt) (Result, error) {
	answer, err := f.session.Ask(forceRequest{Attempt: a})
	return answer.Result, err
}

// Close ends the sandbox.
func (f *Forcer) Close() error {
	return f.session.Close()
}

var forceAgent = sandbox.NewAgent("force", func(in *sandbox.Inside, link *sandbox.Link[forceRequest, forceResponse]) error {
	setUp, err := link.Receive()
	if err != nil {
		return err
	}
	return in.Enter(func(jail *sandbox.Jail) error {
		c := newCourse(jail, setUp.Program, setUp.Change)
		for answer := (forceResponse{Graph: c.Graph}); ; {
			if err := link.Send(answer); err != nil {
				return err
			}
			asked, err := link.Receive()
			if err != nil {
				return err
			}
			answer = forceResponse{}
			if answer.Result, err = c.try(asked.Attempt); err != nil {
				return err
			}
		}
	})
})

// course is a program with a breakpoint at the start of each block that has not run.
type course struct {
	objfile.Graph
	*breakpoints
	files *objfile.Program
	args  []string
	// firsts and lasts hold the sites of each block's first and last instructions, and begun the block that a site begins.
	firsts, lasts []*site
	begun         map[*site]int
}

func newCourse(jail *sandbox.Jail, program ptrace.Program, source change.Change) *course {
	c := &course{files: objfile.NewProgram(program.SourceDir, source), args: program.Command.Args, begun: map[*site]int{}}
	eachBinary(c.files, program.Binaries, func(path string, file *objfile.File) { c.files.Changed(file).Graph(path, &c.Graph) })
	all := &sites{byPlace: map[tracee.Place]*site{}}
	for n, block := range c.Blocks {
		path := c.Functions[block.Function].Binary
		c.firsts = append(c.firsts, all.at(path, c.files.Open(path), block.Address))
		c.begun[c.firsts[n]] = n
	}
	c.breakpoints = newBreakpoints(all, ptrace.NewRunner(jail, program))
	for _, block := range c.Blocks {
		path := c.Functions[block.Function].Binary
		c.lasts = append(c.lasts, all.at(path, c.files.Open(path), block.Last))
	}
	return c
}

// launch returns a command that loads a function, and the site at which all is ready for it to be called.
func (c *course) launch(f objfile.Function) (args []string, ready *site) {
	if main, _ := c.files.Open(f.Binary).Main(); main != 0 {
		return []string{f.Binary}, c.at(f.Binary, c.files.Open(f.Binary), main)
	}
	path, err := filepath.EvalSymlinks(idler)
	if err != nil || c.files.Open(path) == nil {
		return nil, nil
	}
	_, entry := c.files.Open(path).Main()
	return []string{loader, "--preload", f.Binary, path}, c.at(path, c.files.Open(path), entry)
}

func (c *course) try(a Attempt) (Result, error) {
	s := &steering{course: c, Attempt: a, spaces: map[int]tracee.AddressSpace{}, turns: map[*site]*turning{}}
	s.Guards, s.meddled = map[int]trace.Guard{}, len(a.Turns) == 0 && !a.Called
	args := c.args
	var wanted []*site
	if a.Called {
		if args, s.ready = c.launch(c.Functions[a.Function]); s.ready == nil {
			return Result{}, nil
		}
		wanted = append(wanted, s.ready)
	}
	for _, turn := range a.Turns {
		s.turns[c.lasts[turn.Block]] = &turning{Turn: turn}
		wanted = append(wanted, c.lasts[turn.Block])
		if entry := c.Functions[c.Blocks[turn.Block].Function].Entry; a.Explain && entry != objfile.Nowhere {
			wanted = append(wanted, c.firsts[entry])
		}
	}
	c.runner.Use(args)
	for _, at := range wanted {
		c.set(at, true)
	}
	options := ptrace.Options{Timeout: a.Timeout, Stacks: a.Stacks, Fresh: a.Called || a.Explain || len(a.Stacks) > 0}
	run, err := c.runner.Record(a.Input, options, c.files, ptrace.Hooks{Trap: s.trap, Fault: s.fault}, func() bool { return s.meddled })
	if errors.Is(err, ptrace.ErrNotStarted) && a.Called {
		err = nil
	}
	s.Trace = run
	for _, n := range s.Ran {
		wanted = append(wanted, c.firsts[n])
	}
	for _, at := range wanted {
		_, begins := c.begun[at]
		c.set(at, begins && !at.spent)
	}
	return s.Result, err
}
