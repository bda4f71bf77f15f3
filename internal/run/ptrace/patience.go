package ptrace

import (
	"encoding/binary"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

const patienceTick = 100 * time.Millisecond

// Patience is how long a command is waited for. A daemon that waits for clients is
// given up on soon, and a program that is only slow on a busy machine is not.
type Patience struct {
	// Idle is the most time in which every process waits, and Busy the most other time.
	Idle, Busy time.Duration

	idle, busy atomic.Int64
}

// Renew starts the count again.
func (p *Patience) Renew() {
	p.idle.Store(0)
	p.busy.Store(0)
}

// Spent returns the share that is used up.
func (p *Patience) Spent() float64 {
	return max(float64(p.idle.Load())/float64(p.Idle), float64(p.busy.Load())/float64(p.Busy))
}

// watch kills every process when the patience runs out. The function that ends the watch reports whether it did.
func (p *Patience) watch() (stop func() (ranOut bool)) {
	done, result := make(chan struct{}), make(chan bool)
	go func() {
		ticker, ranOut := time.NewTicker(patienceTick), false
		defer ticker.Stop()
		for {
			select {
			case <-done:
				result <- ranOut
				return
			case <-ticker.C:
			}
			counter := &p.busy
			if allSleep() {
				counter = &p.idle
			}
			counter.Add(int64(patienceTick))
			if p.Spent() >= 1 {
				ranOut = sandbox.KillAll() || ranOut
			}
		}
	}()
	return func() bool {
		close(done)
		return <-result
	}
}

// allSleep looks at every thread of the sandbox but the agent's.
func allSleep() bool {
	tasks, _ := filepath.Glob("/proc/[0-9]*/task/*") // The pattern is well formed.
	own := tracee.Proc(os.Getpid()).Path("task")
	return !slices.ContainsFunc(tasks, func(task string) bool {
		pid, _ := strconv.Atoi(path.Base(task))
		return path.Dir(task) != own && !sleeps(pid) && !isZombie(pid)
	})
}

func isZombie(pid int) bool {
	_, err := os.Readlink(tracee.Proc(pid).Path("exe"))
	return err != nil
}

// wakeSoon brings forward the time until which a thread means to sleep, as Python's do.
func (t stopped) wakeSoon(clock int32, address uint64) {
	var now unix.Timespec
	if unix.ClockGettime(clock, &now) != nil {
		return
	}
	soon := unix.NsecToTimespec(now.Nano() + int64(longestSleep))
	if t.Word(address) > uint64(soon.Sec) {
		t.Write(address, binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, uint64(soon.Sec)), uint64(soon.Nsec)))
	}
}
