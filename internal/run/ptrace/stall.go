package ptrace

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// stallTick is how often a run that may stall is looked at.
const stallTick = 2 * time.Millisecond

// Stall is how far a run has come without ending.
type Stall struct {
	// Waits says that it is in a system call that nothing in the run is about to end.
	Waits bool
	// Used is the processor time of its first process, which a busy machine does not stretch.
	Used time.Duration
}

// watch has the first process stopped after a tick. A fork server that is yet to be parked must not be disturbed.
func (r *run) watch() {
	if pid := r.first; r.Stall != nil && r.seeking == nil && r.tick == nil {
		r.tick = time.AfterFunc(stallTick, func() { _ = unix.Tgkill(pid, pid, unix.SIGSTOP) })
	}
}

// atTick lets the thread go on as it was, unless the hook has had enough.
func (r *run) atTick(t stopped, th *thread) error {
	r.tick.Reset(stallTick)
	if th.afterStep != nil {
		return unix.PtraceSingleStep(t.PID)
	}
	const schedulerClock = 2
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^t.PID<<3|schedulerClock), &used) // It fails only for a process that is gone.
	if !r.Stall(t.Thread, Stall{Waits: th.interrupted && r.othersRest(t.PID), Used: time.Duration(used.Nano())}) {
		r.cutShort()
	}
	th.interrupted = false
	return r.proceed(t.PID, 0)
}

// cutShort kills the run's processes, and spares the fork server.
func (r *run) cutShort() {
	for pid, th := range r.threads {
		if !th.ended {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}

// isInterruption reports whether a call's result is EINTR, or one of the kernel's own ways to say so.
// That leaves out the one with which fork gives way to a signal, since fork does not wait.
func isInterruption(result int64) bool {
	return slices.Contains([]int64{int64(unix.EINTR), 512, 514, 516}, -result)
}
