package tracee

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// BecomeTracer readies this thread for the many stops of those that it will start.
func BecomeTracer() {
	ignoreChildSignals()
	askForShortTurns()
}

// ignoreChildSignals removes Go's handler, which would be run at every stop of a tracee to do nothing.
func ignoreChildSignals() {
	var byDefault [4]uint64
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGCHLD), uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0)
}

// askForShortTurns is for this thread and the targets that it starts. They wake each
// other at every call, and would wait out a fuzzer's turn on the core each time. Their
// share of it stays the same. Linux before 6.12 takes no notice.
func askForShortTurns() {
	const shortest = 100 * time.Microsecond
	if attr, err := unix.SchedGetAttr(0, 0); err == nil {
		attr.Runtime = uint64(shortest)
		_ = unix.SchedSetAttr(0, attr, 0) // It is only slower without.
	}
}
