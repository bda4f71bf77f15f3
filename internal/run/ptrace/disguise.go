package ptrace

import (
	"bytes"
	"encoding/binary"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
)

// longestSleep is what a longer one is cut to. It is not zero, lest a watchdog go off.
const longestSleep = 100 * time.Millisecond

// disguise keeps a payload from hiding from the tracer, by looking for it or by outwaiting it.
type disguise struct {
	// curious says that the run has opened a process's status file.
	curious bool
}

// call returns what must be done when a call is over, or nil.
func (d *disguise) call(t stopped, e trace.Event, args [6]uint64) func(result int64) {
	switch e.Call {
	case "open", "openat", "openat2":
		d.curious = d.curious || strings.HasSuffix(e.Args[0], "status")
	case "read", "pread64":
		if d.curious {
			return func(size int64) { t.hideTracer(args[1], size) }
		}
	case "ptrace":
		if args[0] == unix.PTRACE_TRACEME {
			return func(int64) { t.succeed() }
		}
	case "nanosleep":
		return t.hurry(args[0])
	case "clock_nanosleep":
		if args[1]&unix.TIMER_ABSTIME == 0 {
			return t.hurry(args[2])
		}
	}
	return nil
}

func (t stopped) hideTracer(buffer uint64, size int64) {
	const label, largest = "TracerPid:\t", 4096
	head, rest, found := bytes.Cut(t.Read(buffer, int(min(size, largest))), []byte(label))
	if digits := bytes.IndexByte(rest, '\n'); found && digits > 0 {
		t.Write(buffer+uint64(len(head)+len(label)), append([]byte("0"), bytes.Repeat([]byte(" "), digits-1)...))
	}
}

// hurry shortens a struct timespec for the length of a call.
func (t stopped) hurry(address uint64) func(int64) {
	seconds, nanoseconds := t.Word(address), t.Word(address+8)
	if seconds == 0 && nanoseconds <= uint64(longestSleep) {
		return nil
	}
	timespec := func(seconds, nanoseconds uint64) []byte {
		return binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, seconds), nanoseconds)
	}
	t.Write(address, timespec(0, uint64(longestSleep)))
	return func(result int64) {
		if result == 0 { // An interrupted call may have put the time left there.
			t.Write(address, timespec(seconds, nanoseconds))
		}
	}
}
