// Package watched owns the running of builds and installations under a tracer. They run at full speed but for the
// few system calls that show what they read, write and start.
package watched

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

// observer is told of a few calls of a command that otherwise runs at full speed.
// It gives each process a Role, which the children keep until they start a program.
type observer[Role any] interface {
	exec(pid int, was Role) Role
	// call returns what to do when the call is over, if that matters.
	call(t tracee.Thread, role Role, info tracee.Call) func(result int64)
	// Err ends the watch.
	Err() error
}

// watch follows the processes of a command.
type watch[Role any] struct {
	observer[Role]
	workers map[int]*worker[Role]
}

// worker is a thread. Its role is zero while its first stop has been told, and its birth has not.
type worker[Role any] struct {
	role      Role
	afterCall func(result int64)
}

// runWatched returns when the first process ends. Any other then stays stopped.
func runWatched[Role any](
	in *sandbox.Inside, c sandbox.Command, stdio [3]uintptr, calls []string, o observer[Role],
) (unix.WaitStatus, error) {
	tracee.BecomeTracer()
	first, err := in.StartWatched(c, stdio, calls, tracee.Options)
	if err != nil {
		return 0, err
	}
	var none Role
	w := watch[Role]{observer: o, workers: map[int]*worker[Role]{first: {role: o.exec(first, none)}}}
	for w.Err() == nil {
		pid, status, err := sandbox.Wait()
		switch {
		case err != nil:
			return 0, fmt.Errorf("wait for %s: %w", c.Args[0], err)
		case status.Stopped():
			// ESRCH means that it was killed meanwhile.
			if err := w.resume(pid, status); err != nil && !errors.Is(err, unix.ESRCH) {
				return 0, fmt.Errorf("watch %s: %w", c.Args[0], err)
			}
		case pid == first:
			return status, nil
		default:
			delete(w.workers, pid)
		}
	}
	return 0, w.Err()
}

func (w watch[Role]) resume(pid int, status unix.WaitStatus) error {
	th, t := w.workers[pid], tracee.Thread{PID: pid}
	if th == nil {
		w.workers[pid] = &worker[Role]{}
		return nil
	}
	switch event := int(status >> 16); event {
	case unix.PTRACE_EVENT_SECCOMP:
		info, _ := t.Call()
		th.afterCall = w.call(t, th.role, info)
		if th.afterCall != nil {
			return unix.PtraceSyscall(pid, 0)
		}
	case unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK, unix.PTRACE_EVENT_CLONE:
		w.birth(pid, th.role)
	case unix.PTRACE_EVENT_EXEC:
		th.role = w.exec(pid, th.role)
	case unix.PTRACE_EVENT_STOP:
		if status.StopSignal() != unix.SIGTRAP {
			// It was told to stop, and must stay so.
			_, _, _ = unix.Syscall(unix.SYS_PTRACE, unix.PTRACE_LISTEN, uintptr(pid), 0)
			return nil
		}
	default:
		if status.StopSignal() != tracee.SyscallStop {
			return unix.PtraceCont(pid, int(status.StopSignal()))
		}
		if info, _ := t.Call(); th.afterCall != nil {
			th.afterCall(int64(info.Number))
		}
	}
	return unix.PtraceCont(pid, 0)
}

// birth lets a child go on that has stopped already.
func (w watch[Role]) birth(parent int, role Role) {
	if child, err := unix.PtraceGetEventMsg(parent); err == nil {
		if waiting := w.workers[int(child)]; waiting != nil {
			_ = unix.PtraceCont(int(child), 0) // It may have been killed.
		}
		w.workers[int(child)] = &worker[Role]{role: role}
	}
}
