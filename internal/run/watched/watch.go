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
	end(pid int)
	// Err ends the watch.
	Err() error
}

// closeObserver is an observer that keeps something for each thread.
type closeObserver[Role any] interface {
	fork(child int, parent Role) Role
	// awaitsExec reports whether call is to be told of a thread's execve too, for which it must stop at every call.
	awaitsExec(role Role) bool
}

// watch follows the processes of a command.
type watch[Role any] struct {
	observer[Role]
	// close is nil unless the observer is one.
	close   closeObserver[Role]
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
	w.close, _ = o.(closeObserver[Role])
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
			w.end(pid)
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
			return w.proceed(pid, th.role, status.StopSignal())
		}
		w.atCall(t, th)
	}
	return w.proceed(pid, th.role, 0)
}

func (w watch[Role]) atCall(t tracee.Thread, th *worker[Role]) {
	info, entering := t.Call()
	switch returned := th.afterCall; {
	case entering && info.Name() == "execve":
		w.call(t, th.role, info)
	case !entering && returned != nil:
		th.afterCall = nil
		returned(int64(info.Number))
	}
}

func (w watch[Role]) proceed(pid int, role Role, deliver unix.Signal) error {
	if w.close != nil && w.close.awaitsExec(role) {
		return unix.PtraceSyscall(pid, int(deliver))
	}
	return unix.PtraceCont(pid, int(deliver))
}

// birth lets a child go on that has stopped already.
func (w watch[Role]) birth(parent int, role Role) {
	message, err := unix.PtraceGetEventMsg(parent)
	if err != nil {
		return
	}
	child := int(message)
	if w.close != nil {
		role = w.close.fork(child, role)
	}
	if waiting := w.workers[child]; waiting != nil {
		_ = w.proceed(child, role, 0) // It may have been killed.
	}
	w.workers[child] = &worker[Role]{role: role}
}
