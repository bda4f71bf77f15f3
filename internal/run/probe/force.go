package probe

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

// MadeUp is the text that a function is given when it is called directly.
const MadeUp = "qzjxvkwbmadeupargument"

// startTime is added to the time of a run that must start the program first.
const startTime = time.Second

// Turn makes a block end in a certain way, each time that it runs. To is the index of one of its
// next blocks. For a block that selects, it is 1 if the condition is to hold, and 0 if not. A call is passed over.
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
	// Patience is the processor time for which a function that is called may go on without coming to a new block.
	Patience time.Duration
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
	Known   objfile.Graph
	Attempt
}

type forceResponse struct {
	// Added is what was not known.
	Added objfile.Graph
	Result
}

// NewForcer finds the changed functions of a program's binaries, but for those that another forcer has read.
func NewForcer(ctx context.Context, host *sandbox.Host, program ptrace.Program, source change.Change, known objfile.Graph) (*Forcer, error) {
	session, err := forceAgent.Start(ctx, host, sandbox.Spec{Root: program.Root, Limits: ptrace.Limits})
	if err != nil {
		return nil, err
	}
	found, err := session.Ask(forceRequest{Program: program, Change: source, Known: known})
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	whole := objfile.Graph{
		Blocks: slices.Concat(known.Blocks, found.Added.Blocks), Functions: slices.Concat(known.Functions, found.Added.Functions),
		Binaries: found.Added.Binaries,
	}
	return &Forcer{Graph: whole, session: session}, nil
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
		c := newCourse(jail, setUp)
		added := objfile.Graph{Blocks: c.Blocks[len(setUp.Known.Blocks):], Functions: c.Functions[len(setUp.Known.Functions):], Binaries: c.Binaries}
		for answer := (forceResponse{Added: added}); ; {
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
	// early holds the blocks that run before the fork server is parked, as a constructor's do.
	early map[int]bool
	// evaluating holds the changed calls that run text as code, by their sites. No system call shows those.
	evaluating map[*site]change.Line
	// launches holds how the functions of each binary are called.
	launches map[string]*launch
}

func newCourse(jail *sandbox.Jail, setUp forceRequest) *course {
	program := setUp.Program
	c := &course{
		Graph: setUp.Known, files: objfile.NewProgram(program.SourceDir, setUp.Change), args: program.Command.Args,
		begun: map[*site]int{}, early: map[int]bool{}, launches: map[string]*launch{}, evaluating: map[*site]change.Line{},
	}
	eachBinary(c.files, program.Binaries, func(path string, file *objfile.File) {
		if !slices.Contains(c.Binaries, path) {
			c.files.Changed(file).Graph(path, &c.Graph)
		}
	})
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
		if capability.OfFunction(block.Call) == capability.Eval && block.Line != (change.Line{}) {
			c.evaluating[c.lasts[len(c.lasts)-1]] = block.Line
		}
	}
	return c
}

func (c *course) try(a Attempt) (Result, error) {
	s := &steering{course: c, Attempt: a, spaces: map[int]tracee.AddressSpace{}, turns: map[*site]*turning{}, refaults: map[uint64]int{}}
	s.Guards, s.meddled = map[int]trace.Guard{}, len(a.Turns) == 0 && !a.Called
	s.entries, s.visits = map[int]int{}, map[int]map[int]int{}
	args, hooks := c.args, ptrace.Hooks{Trap: s.trap, Fault: s.fault}
	options := ptrace.Options{Timeout: a.Timeout, Stacks: a.Stacks}
	wanted := slices.Collect(maps.Keys(c.evaluating))
	if a.Called {
		if s.waiting = c.launchOf(c.Functions[a.Function].Binary); s.waiting == nil {
			return Result{}, nil
		}
		args, wanted, hooks.Stall = s.waiting.args, append(wanted, s.waiting.ready), s.stall
	}
	for _, turn := range a.Turns {
		s.turns[c.lasts[turn.Block]] = &turning{Turn: turn}
		wanted, options.Fresh = append(wanted, c.lasts[turn.Block]), options.Fresh || c.early[turn.Block]
		if entry := c.Functions[c.Blocks[turn.Block].Function].Entry; a.Explain && entry != objfile.Nowhere {
			wanted, options.Fresh = append(wanted, c.firsts[entry]), options.Fresh || c.early[entry]
		}
	}
	c.runner.Use(args)
	if _, _, running := c.runner.Server(); !running || options.Fresh {
		options.Timeout += startTime
	}
	for _, at := range wanted {
		c.set(at, true)
	}
	var err error
	s.Trace, err = c.runner.Record(a.Input, options, c.files, hooks, func() bool { return s.meddled })
	s.Trace.Events = slices.Concat(s.evaluated, s.Trace.Events)
	if s.waiting != nil && (err == nil || errors.Is(err, ptrace.ErrNotStarted)) {
		s.waiting.failures, err = s.waiting.failures+1, nil
	}
	server, _, _ := c.runner.Server()
	for i, n := range s.Ran {
		wanted, c.early[n] = append(wanted, c.firsts[n]), s.runners[i] == server.PID
	}
	for _, at := range wanted {
		_, begins := c.begun[at]
		c.set(at, begins && !at.spent)
	}
	return s.Result, err
}
