package trace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/sandbox"
)

// hooks are what a run is followed for. Any may be nil.
type hooks struct {
	// call is told of each stop at a system call.
	call func(t tracee)
	// trap is told of each SIGTRAP, and reports whether it was its own.
	trap func(t tracee) bool
	// stderr receives standard error.
	stderr *os.File
}

// tracee is a thread that is stopped.
type tracee struct {
	pid int
	// process is its place in the order of birth.
	process int
}

const ptraceOptions = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACEEXEC |
	unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE

// syscallStop is the stop signal under PTRACE_O_TRACESYSGOOD.
const syscallStop = unix.SIGTRAP | 0x80

// follow runs the program on an input until its last process ends, or time is up.
func follow(jail *sandbox.Jail, program Program, input []byte, timeout time.Duration, h hooks) (Ending, error) {
	first, err := start(jail, program, input, h.stderr)
	if err != nil {
		return Ending{}, err
	}
	var late atomic.Bool
	killed := make(chan struct{})
	deadline := time.AfterFunc(timeout, func() {
		late.Store(true)
		sandbox.KillAll()
		close(killed)
	})
	defer func() {
		if !deadline.Stop() {
			<-killed // Or it could hit the next run.
		}
	}()

	var ending Ending
	born := map[int]int{}
	for {
		pid, status, err := sandbox.Wait()
		switch {
		case errors.Is(err, unix.ECHILD):
			return ending, nil
		case err != nil:
			return Ending{}, fmt.Errorf("wait for the target: %w", err)
		case status.Stopped():
			if err := h.resume(pid, status, born); err != nil && !errors.Is(err, unix.ESRCH) {
				return Ending{}, fmt.Errorf("trace the target: %w", err)
			}
		case pid != first:
		case status.Exited():
			ending.Status = status.ExitStatus()
		case late.Load():
			ending.TimedOut = true
		default:
			ending.Signal = status.Signal()
		}
	}
}

// resume deals with one stop. ESRCH means that the tracee was killed meanwhile.
func (h hooks) resume(pid int, status unix.WaitStatus, born map[int]int) error {
	process, known := born[pid]
	t := tracee{pid: pid, process: process}
	deliver := 0
	switch signal := status.StopSignal(); {
	case !known:
		// The first stop is the tracer's doing: after exec, or at birth.
		born[pid] = len(born)
		if err := unix.PtraceSetOptions(pid, ptraceOptions); err != nil {
			return err
		}
	case signal == syscallStop:
		h.call(t)
	case signal == unix.SIGTRAP && (status.TrapCause() > 0 || h.trap != nil && h.trap(t)):
	default:
		deliver = int(signal)
	}
	if h.call == nil {
		return unix.PtraceCont(pid, deliver)
	}
	return unix.PtraceSyscall(pid, deliver)
}

// scratchDirs are where an unprivileged target can write.
var scratchDirs = []string{"/tmp", "/var/tmp", "/dev/shm", "/run/lock"}

// start starts the program stopped, with no trace of the run before.
func start(jail *sandbox.Jail, program Program, input []byte, stderr *os.File) (int, error) {
	for _, dir := range scratchDirs {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
				return 0, err
			}
		}
	}
	if err := os.WriteFile(InputPath, input, 0o644); err != nil {
		return 0, err
	}
	// Standard input is the input for a File program too, as it is under AFL++.
	stdin, err := os.Open(InputPath)
	if err != nil {
		return 0, err
	}
	defer stdin.Close()
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	return jail.Start(program.Command, [3]uintptr{stdin.Fd(), null.Fd(), cmp.Or(stderr, null).Fd()}, true)
}
