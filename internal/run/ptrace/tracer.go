// Package ptrace owns the observation of a package's real build: the system
// calls that it makes on an input, and where in the source it makes them.
//
// The tracer runs as the first process of a sandbox, out of the target's reach,
// and follows every thread and child process.
package ptrace

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

// Tracer runs one program on input after input, each in a process of its own. It is
// for one goroutine at a time.
type Tracer struct {
	session *sandbox.Session[request, response]
	// startup holds the fork server's events, with which each of its runs begins.
	startup []trace.Event
}

// Options says how to trace one run.
type Options struct {
	Timeout time.Duration
	// Fresh starts the program anew, where it would be forked after its start-up. Stacks and Errors imply it.
	Fresh bool
	// Stacks lists the system calls whose backtraces are wanted.
	Stacks []string
	// Errors asks for the start of standard error.
	Errors bool
}

// request is a set-up in the first message to an agent, and a run in the rest.
type request struct {
	Program Program
	Change  change.Change

	Input   []byte
	Options Options
}

type response struct {
	Trace trace.Trace
	// Forked says that the trace lacks the start-up. Otherwise Startup counts the
	// events that the runs to come will lack.
	Forked  bool
	Startup int
}

// NewTracer starts a tracer. Backtraces name the files of source, which may be
// empty if none will be asked for.
func NewTracer(ctx context.Context, host *sandbox.Host, program Program, source change.Change) (*Tracer, error) {
	session, err := tracerAgent.Start(ctx, host, sandbox.Spec{Root: program.Root, Limits: Limits})
	if err != nil {
		return nil, err
	}
	if err := session.Send(request{Program: program, Change: change.Change{Tree: source.Tree}}); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return &Tracer{session: session}, nil
}

// Trace runs the program on one input.
func (t *Tracer) Trace(input []byte, options Options) (trace.Trace, error) {
	answer, err := t.session.Ask(request{Input: input, Options: options})
	if answer.Forked {
		answer.Trace.Events = slices.Concat(t.startup, answer.Trace.Events)
	} else {
		t.startup = answer.Trace.Events[:answer.Startup]
	}
	return answer.Trace, err
}

// Close ends the tracer's sandbox.
func (t *Tracer) Close() error {
	return t.session.Close()
}

var tracerAgent = sandbox.NewAgent("trace", func(in *sandbox.Inside, link *sandbox.Link[request, response]) error {
	setUp, err := link.Receive()
	if err != nil {
		return err
	}
	return in.Enter(func(jail *sandbox.Jail) error {
		objects, starter := objfile.NewProgram(setUp.Program.SourceDir, setUp.Change), NewRunner(jail, setUp.Program)
		for {
			run, err := link.Receive()
			if err != nil {
				return err
			}
			answer, err := record(starter, run, objects)
			if err != nil {
				return err
			}
			if err := link.Send(answer); err != nil {
				return err
			}
		}
	})
})

// maxErrors is how much of standard error is kept.
const maxErrors = 256 << 10

func record(starter *Runner, run request, objects *objfile.Program) (answer response, err error) {
	recorder := newRecorder(starter.program.Feed, run.Options.Stacks, objects)
	h := Hooks{call: recorder.call, parked: func() { answer.Startup = len(recorder.trace.Events) }}
	if run.Options.Errors {
		if h.stderr, err = boundedFile(maxErrors); err != nil {
			return response{}, err
		}
		defer h.stderr.Close()
	}
	fresh, execs := run.Options.Fresh || run.Options.Errors || len(run.Options.Stacks) > 0, starter.execs
	recorder.trace.Ending, err = starter.Run(run.Input, run.Options.Timeout, fresh, h)
	if h.stderr != nil {
		written, _ := h.stderr.Seek(0, io.SeekCurrent)
		recorder.trace.Errors, _ = io.ReadAll(io.NewSectionReader(h.stderr, 0, written))
	}
	answer.Trace, answer.Forked = recorder.trace, starter.execs == execs
	return answer, err
}

// Record traces a run that some hooks meddle with. It keeps only the calls that are made while meddled says so.
func (r *Runner) Record(input []byte, o Options, objects *objfile.Program, h Hooks, meddled func() bool) (trace.Trace, error) {
	recorder := newRecorder(r.program.Feed, o.Stacks, objects)
	recorder.phase = trace.Input
	h.call = func(t stopped, info tracee.Call) func(int64) {
		if !meddled() {
			return nil
		}
		return recorder.call(t, info)
	}
	var err error
	recorder.trace.Ending, err = r.Run(input, o.Timeout, o.Fresh, h)
	return recorder.trace, err
}

// boundedFile returns a file in memory that refuses to grow past a size.
func boundedFile(size int64) (*os.File, error) {
	fd, err := unix.MemfdCreate("stderr", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "stderr")
	if err = file.Truncate(size); err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
