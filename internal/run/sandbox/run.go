package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// ExitError says that a command failed by its own account.
type ExitError struct {
	Status unix.WaitStatus
}

func (e *ExitError) Error() string {
	if e.Status.Signaled() {
		return "killed by " + unix.SignalName(e.Status.Signal())
	}
	return fmt.Sprintf("exit status %d", e.Status.ExitStatus())
}

// LeftBehind ends the log of a run whose commands left processes running.
const LeftBehind = "lilygate: killed the processes that were left running"

// Run runs commands in turn in the jail of a new sandbox, up to the first that
// fails. Whatever they leave running ends with the sandbox.
func (h *Host) Run(ctx context.Context, spec Spec, commands ...Command) error {
	status, err := runner.Call(ctx, h, spec, commands)
	return cmp.Or(err, Failure(status))
}

// Failure returns an [*ExitError], or nil for a command that succeeded.
func Failure(status unix.WaitStatus) error {
	if status == 0 {
		return nil
	}
	return &ExitError{Status: status}
}

var runner = NewFunc("run", func(in *Inside, commands []Command) (status unix.WaitStatus, err error) {
	err = in.EnterLogged(func(jail *Jail, stdio [3]uintptr) error {
		status, err = jail.Run(stdio, commands...)
		return err
	})
	return status, err
})

// EnterLogged is [Inside.Enter] for commands whose output goes to the host. Afterwards it kills what they have left running.
func (in *Inside) EnterLogged(f func(jail *Jail, stdio [3]uintptr) error) error {
	return in.Enter(func(jail *Jail) error {
		null, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer null.Close()
		// The host's pipes belong to the host's user, so a program that opens
		// /dev/stderr would be refused them.
		stdout, stderr := newRelays()
		defer func() {
			if reapEnded(); KillAll() {
				fmt.Fprintln(stderr.in, LeftBehind)
			}
			stdout.close()
			stderr.close()
		}()
		if err := errors.Join(stdout.err, stderr.err); err != nil {
			return err
		}
		return f(jail, [3]uintptr{null.Fd(), stdout.in.Fd(), stderr.in.Fd()})
	})
}

// Run runs commands in turn, up to the first that fails.
func (j *Jail) Run(stdio [3]uintptr, commands ...Command) (unix.WaitStatus, error) {
	for _, command := range commands {
		pid, err := j.Start(command, stdio, false)
		if err != nil {
			return 0, err
		}
		if status, err := WaitFor(pid); err != nil || status != 0 {
			return status, err
		}
	}
	return 0, nil
}

// WaitFor waits for one process, and meanwhile reaps orphans as an init must.
func WaitFor(pid int) (unix.WaitStatus, error) {
	for {
		ended, status, err := Wait()
		if err != nil || ended == pid {
			return status, err
		}
	}
}

// Wait waits until any process of the sandbox ends or, if traced, stops. Only an
// agent may call it. The error is [unix.ECHILD] when none is left.
func Wait() (pid int, status unix.WaitStatus, err error) {
	for {
		if pid, err = unix.Wait4(-1, &status, unix.WALL, nil); !errors.Is(err, unix.EINTR) {
			return pid, status, err
		}
	}
}

// KillAll kills every process of the sandbox but the agent, and reports whether
// there was one. Outside a sandbox it does nothing.
func KillAll() bool {
	return os.Getpid() == 1 && os.Getenv(roleVariable) == roleInit && unix.Kill(-1, unix.SIGKILL) == nil
}

// reapEnded collects the processes that have ended, and waits for none.
func reapEnded() {
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WALL|unix.WNOHANG, nil); pid <= 0 && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
