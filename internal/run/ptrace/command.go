package ptrace

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

// Follower runs commands that take no input, in an agent that has entered the jail. Each process
// has a Role, which starts as a copy of its parent's, and which its threads share.
type Follower[Role any] struct {
	jail    *sandbox.Jail
	objects *objfile.Program
}

// NewFollower returns one whose backtraces name the files of a source that was built in sourceDir.
func NewFollower[Role any](jail *sandbox.Jail, sourceDir string, source change.Change) Follower[Role] {
	return Follower[Role]{jail: jail, objects: objfile.NewProgram(sourceDir, source)}
}

// ErrNotStarted marks a command that the kernel would not start.
var ErrNotStarted = errors.New("it cannot be started")

// Follow shows each system call to see, which may return what to do when the call is over.
// It returns when the last process has ended, daemons included, or the patience has run out.
func (f Follower[Role]) Follow(c sandbox.Command, p *Patience, first Role, see func(Call, *Role) func(result int64)) (trace.Ending, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return trace.Ending{}, err
	}
	defer null.Close()
	starter := NewRunner(f.jail, Program{Command: c})
	starter.stdin = null
	defer starter.Stop()
	one := &run{runner: starter, timeout: Limits.Time, threads: map[int]*thread{}}
	if one.first, err = starter.exec(nil); err != nil {
		return trace.Ending{}, err
	}
	one.meet(one.first)

	roles, guise := lineage[Role]{one.first: &first}, disguise{}
	one.born = func(pid int) { roles.of(pid) }
	one.call = func(t stopped, info tracee.Call) func(int64) {
		call := newCall(t, info, f.objects)
		seen := see(call, roles.of(t.PID))
		if !info.IsNative() {
			return seen
		}
		if call.Call == "clock_nanosleep" && info.Args[1]&unix.TIMER_ABSTIME != 0 {
			t.wakeSoon(int32(info.Args[0]), info.Args[2])
		}
		return both(seen, guise.call(t, call.Event, info.Args))
	}
	stop := p.watch()
	ending, err := one.follow()
	ending.TimedOut = stop()
	return ending, err
}

func both(first, second func(int64)) func(int64) {
	if first == nil {
		return second
	}
	return func(result int64) {
		first(result)
		if second != nil {
			second(result)
		}
	}
}

// lineage holds the role of each thread.
type lineage[Role any] map[int]*Role

// of asks the kernel for a newcomer's parent, since a birth and the first call are told in either order.
func (f lineage[Role]) of(pid int) *Role {
	if f[pid] != nil {
		return f[pid]
	}
	f[pid] = new(Role)
	if leader := status(pid, "Tgid"); leader != pid && f[leader] != nil {
		f[pid] = f[leader]
	} else if parent := f[status(pid, "PPid")]; parent != nil {
		*f[pid] = *parent
	}
	return f[pid]
}

// status returns a number from the file of that name, or 0.
func status(pid int, field string) int {
	_, rest, _ := strings.Cut(string(tracee.Proc(pid).Read("status")), "\n"+field+":\t")
	digits, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.Atoi(digits)
	return number
}
