package ptrace

import (
	"bytes"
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

const (
	patienceTick = 100 * time.Millisecond
	// leastBusy is what a tick counts for if no process had a processor, so that one which is stopped for good ends too.
	leastBusy = patienceTick / 20
)

// Patience is how long a command is waited for. A daemon that waits for clients is
// given up on soon, and a program that is only slow on a busy machine is not.
type Patience struct {
	// Idle is the most time in which every process waits. Busy is the most in which some process, or the
	// tracer, has a processor.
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
		used := processorTime()
		for {
			select {
			case <-done:
				result <- ranOut
				return
			case <-ticker.C:
			}
			before := used
			used = processorTime()
			p.count(allSleep(), used-before)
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

// count takes in one tick. Many threads at once use up no more than one does.
func (p *Patience) count(isIdle bool, used time.Duration) {
	if isIdle {
		p.idle.Add(int64(patienceTick))
	} else {
		p.busy.Add(int64(min(max(used, leastBusy), patienceTick)))
	}
}

// processorTime returns what the sandbox's processes have used, with the agent and those that have been waited for.
func processorTime() (used time.Duration) {
	const firstTime, times, jiffy = 11, 4, 10 * time.Millisecond
	processes, _ := filepath.Glob("/proc/[0-9]*") // The pattern is well formed.
	for _, process := range processes {
		stat, _ := os.ReadFile(process + "/stat") // It may have ended.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) >= firstTime+times {
			for _, field := range fields[firstTime:][:times] {
				jiffies, _ := strconv.Atoi(string(field))
				used += time.Duration(jiffies) * jiffy
			}
		}
	}
	return used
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
