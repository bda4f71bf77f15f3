package ptrace

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

// Hooks are what a run is followed for. Any may be nil.
type Hooks struct {
	// call is told of each system call, and may return what to do when that is over.
	call func(t stopped, info tracee.Call) (then func(result int64))
	// Trap is told of each SIGTRAP, and Fault of each signal that a bad instruction raises. Each reports whether
	// it has dealt with it, and may return what to do after one more instruction.
	Trap, Fault func(t tracee.Thread) (own bool, then Step)
	// Next is told when a harness goes on to the next input of a batch, and
	// reports whether there is one.
	Next func(t tracee.Thread) bool
	// Stall is told of the first process every few milliseconds, and reports whether the run is to go on.
	Stall func(t tracee.Thread, how Stall) bool
	// parked is told when the process is set aside as the fork server.
	parked func()
	// born is told of a new thread or process, while its parent is still stopped.
	born func(pid int)
	// stderr receives standard error.
	stderr *os.File
}

// Step is told whether an instruction has run, and may return what to do after the next.
type Step func(done bool) Step

// stopped is a thread of a run, at one of its stops.
type stopped struct {
	tracee.Thread
	// process is its place in the order of birth.
	process int
	run     *run
}

// thread is what is kept of a tracee between its stops.
type thread struct {
	process        int
	started, ended bool
	// interrupted says that a signal has ended its last system call.
	interrupted bool
	afterCall   func(result int64)
	afterStep   Step
}

// run is the following of one input.
type run struct {
	Hooks
	runner *Runner
	// seeking says that the first process is to become the fork server.
	seeking *forkPoint
	first   int
	threads map[int]*thread
	alive   int
	ending  trace.Ending
	pause   *pause

	// grace is the part of the timeout that is only for starting up.
	grace    time.Duration
	timeout  time.Duration
	deadline *time.Timer
	late     atomic.Bool
	tick     *time.Timer
}

// follow lets the first process, which is stopped, run until the last one ends or time is up.
func (r *run) follow() (trace.Ending, error) {
	killed := make(chan struct{})
	r.deadline = time.AfterFunc(r.timeout, func() {
		r.late.Store(true)
		sandbox.KillAll()
		close(killed)
	})
	defer func() {
		if r.tick != nil {
			r.tick.Stop()
		}
		if !r.deadline.Stop() {
			<-killed // Or it could hit the next run.
			r.runner.Stop()
		}
	}()
	for r.alive > 0 {
		r.watch()
		pid, status, err := r.wait()
		switch {
		case errors.Is(err, unix.ECHILD):
			return r.ending, nil
		case err != nil:
			return trace.Ending{}, fmt.Errorf("wait for the target: %w", err)
		case status.Stopped():
			// ESRCH means that the tracee was killed meanwhile.
			if err := r.resume(pid, status); err != nil && !errors.Is(err, unix.ESRCH) {
				return trace.Ending{}, fmt.Errorf("trace the target: %w", err)
			}
		default:
			r.end(pid, status)
		}
	}
	return r.ending, nil
}

// meet returns a thread's record. Its birth and its first stop are told in either order.
func (r *run) meet(pid int) *thread {
	if r.threads[pid] == nil {
		r.threads[pid], r.alive = &thread{process: len(r.threads)}, r.alive+1
	}
	return r.threads[pid]
}

func (r *run) forget(pid int) {
	if th := r.threads[pid]; th != nil && !th.ended {
		th.ended, r.alive = true, r.alive-1
	}
}

func (r *run) end(pid int, status unix.WaitStatus) {
	r.forget(pid)
	switch {
	case pid != r.first:
	case status.Exited():
		r.ending.Status = status.ExitStatus()
	case r.late.Load():
		r.ending.TimedOut = true
	default:
		r.ending.Signal = status.Signal()
	}
}

// resume deals with one stop.
func (r *run) resume(pid int, status unix.WaitStatus) error {
	th := r.meet(pid)
	t, signal := stopped{Thread: tracee.Thread{PID: pid}, process: th.process, run: r}, status.StopSignal()
	if th.ended { // Its id has been used again.
		*th, r.alive = thread{process: th.process}, r.alive+1
	}
	if signal == unix.SIGSTOP && pid == r.first && th.started && r.tick != nil {
		return r.atTick(t, th)
	}
	if stepped := th.afterStep; stepped != nil {
		th.afterStep = nil
		if next := stepped(signal == unix.SIGTRAP); signal == unix.SIGTRAP {
			return r.step(pid, th, next)
		}
	}
	switch {
	case !th.started:
		// The first stop is the tracer's doing: after exec, or at birth.
		th.started = true
		if err := unix.PtraceSetOptions(pid, tracee.Options); err != nil {
			return err
		}
	case signal == tracee.SyscallStop:
		return r.atCall(t, th)
	case status.TrapCause() > 0:
		r.atEvent(pid, status.TrapCause())
	case signal == unix.SIGSTOP && pid == r.first && r.Next != nil && r.Next(t.Thread):
		r.unhurried(func() {})
	default:
		return r.atSignal(t.Thread, th, signal)
	}
	return r.proceed(pid, 0)
}

func (r *run) atSignal(t tracee.Thread, th *thread, signal unix.Signal) error {
	hook := r.Trap
	switch signal {
	case unix.SIGTRAP:
	case unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE:
		hook = r.Fault
	default:
		hook = nil
	}
	if hook != nil {
		if own, then := hook(t); own {
			return r.step(t.PID, th, then)
		}
	}
	return r.proceed(t.PID, signal)
}

// step runs one instruction if there is something to do after it, and otherwise all.
func (r *run) step(pid int, th *thread, then Step) error {
	if th.afterStep = then; then != nil {
		return unix.PtraceSingleStep(pid)
	}
	return r.proceed(pid, 0)
}

func (r *run) atCall(t stopped, th *thread) error {
	info, entering := t.Call()
	if entering && info.Number == MarkCall {
		r.endStartup()
	}
	switch returned := th.afterCall; {
	case !entering:
		th.afterCall, th.interrupted = nil, isInterruption(int64(info.Number))
		if returned != nil {
			returned(int64(info.Number))
		}
	case r.seeking != nil && t.PID == r.first && r.seeking.isAt(t, info):
		return r.park(t)
	case r.call != nil:
		th.afterCall = r.call(t, info)
		if r.pause != nil && r.pause.pid == t.PID {
			return nil
		}
	}
	return r.proceed(t.PID, 0)
}

func (r *run) atEvent(pid, event int) {
	other, err := unix.PtraceGetEventMsg(pid)
	switch {
	case err != nil:
	case event != unix.PTRACE_EVENT_EXEC:
		r.meet(int(other))
		if r.born != nil {
			r.born(int(other))
		}
	case int(other) != pid:
		r.forget(int(other)) // A thread that calls exec takes its process's id.
	}
}

// proceed stops at system calls only if someone wants them.
func (r *run) proceed(pid int, deliver unix.Signal) error {
	if r.call == nil && r.seeking == nil {
		return unix.PtraceCont(pid, int(deliver))
	}
	return unix.PtraceSyscall(pid, int(deliver))
}

// unhurried does the tracer's own work off the clock, and starts that again.
func (r *run) unhurried(work func()) {
	running := r.deadline.Stop()
	work()
	if running {
		r.deadline.Reset(r.timeout)
	}
}
