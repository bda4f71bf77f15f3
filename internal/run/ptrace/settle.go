package ptrace

import (
	"bytes"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

const (
	// longestPause is how long a thread is kept waiting for others that never come to rest.
	longestPause = 250 * time.Millisecond
	pauseTick    = 50 * time.Microsecond
)

// pause keeps one thread stopped until the others have come to rest. Without it, the
// scheduler would decide whether their calls come before that thread's or after it.
type pause struct {
	pid   int
	until time.Time
	then  func()
}

// settle calls then when the other threads all wait, and lets this one go on only after that.
func (t stopped) settle(then func()) {
	if t.run.pause != nil || t.run.othersRest(t.PID) {
		then()
		return
	}
	t.run.pause = &pause{pid: t.PID, until: time.Now().Add(min(longestPause, t.run.timeout/4)), then: then}
}

// wait returns the next stop or end, and ends a pause meanwhile if it may.
func (r *run) wait() (pid int, status unix.WaitStatus, err error) {
	for p := r.pause; p != nil; p = r.pause {
		if r.othersRest(p.pid) || time.Now().After(p.until) {
			r.pause = nil
			p.then()
			_ = r.proceed(p.pid, 0) // If it was killed meanwhile, the wait says so.
		} else if pid, _ = unix.Wait4(-1, &status, unix.WALL|unix.WNOHANG, nil); pid > 0 {
			return pid, status, nil
		} else {
			_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(pauseTick))), nil) // A shorter sleep does as well.
		}
	}
	return sandbox.Wait()
}

// othersRest takes no account of a server's client, which never rests.
func (r *run) othersRest(own int) bool {
	for pid, th := range r.threads {
		isClient := pid == r.first && r.runner.program.Feed == Connection
		if pid != own && !th.ended && !isClient && !sleeps(pid) {
			return false
		}
	}
	return true
}

func sleeps(pid int) bool {
	stat := tracee.Proc(pid).Read("stat")
	// The state follows the name, which may hold anything.
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" S"))
}
