package ptrace

import (
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/sandbox"
)

const (
	// maxEvents bounds a trace. Past it, only the first call of each name and
	// phase is kept, so a flood cannot push a call out of a profile.
	maxEvents = 2048
	// maxStacks bounds the backtraces taken for each name.
	maxStacks = 32
	// maxCallNumber is above every real system call. Higher ones share a name.
	maxCallNumber = 1024
)

// The driver marks the end of its start-up, and a harness's beginning and end, with a call that no kernel has.
const (
	markCall  = 0x4c47
	markBegin = 1
	markEnd   = 2
)

// recorder turns the stops of one run into its trace.
type recorder struct {
	trace   trace.Trace
	feed    Feed
	phase   trace.Phase
	objects *objects
	seen    map[string]bool
	guise   disguise
	tables  tables
	// stacksLeft says how many more backtraces each call may have, in each phase.
	stacksLeft map[string]*[2]int
}

func newRecorder(feed Feed, stacks []string, objects *objects) *recorder {
	r := &recorder{feed: feed, objects: objects, seen: map[string]bool{}, stacksLeft: map[string]*[2]int{}}
	for _, name := range stacks {
		r.stacksLeft[name] = &[2]int{maxStacks, maxStacks}
	}
	return r
}

func (r *recorder) call(t tracee, info syscallInfo) func(result int64) {
	if info.number == markCall && (r.feed == Harness || r.feed == Arguments) {
		if info.args[0] == markBegin {
			r.phase = trace.Input
		}
		r.trace.Consumed = r.trace.Consumed || info.args[0] == markEnd || r.feed == Arguments
		return nil
	}
	isClient := r.feed == Connection && t.process == 0
	if isClient && r.phase == trace.Input {
		return nil
	}
	event := trace.Event{Process: t.process, Call: info.name()}
	event.Args = t.describe(event.Call, info.args)
	event.Dir, event.Destination = t.directory(event, info.args), t.destination(event, info.args)
	event.Temporary = event.Call == "openat" && (info.args[2]&unix.O_EXCL != 0 || info.args[2]&unix.O_TMPFILE == unix.O_TMPFILE)
	event.Table = r.tables.loadedBy(proc(t.pid), event, info.args)
	if event.Phase = r.phase; r.phase == trace.Startup && !isClient && r.begins(t, event, info.args[0]) {
		event.Phase, r.trace.Consumed = trace.Input, true
		t.settle(func() { r.phase = trace.Input })
	}
	if budget := r.stacksLeft[event.Call]; budget != nil && budget[event.Phase] > 0 {
		budget[event.Phase]--
		t.run.unhurried(func() { event.Stack = r.objects.backtrace(t) })
	}
	r.add(event)
	if !info.isNative() {
		return nil
	}
	return r.guise.call(t, event, info.args)
}

func (r *recorder) add(event trace.Event) {
	// What the oracle reads of the arguments must survive a flood too.
	class := fmt.Sprint(event.Phase, event.Call, event.Table, slices.Contains(event.Args, trace.Executable), slices.Contains(event.Args, trace.Anonymous))
	key := fmt.Sprint(event)
	if r.seen[key] || r.seen[class] && len(r.trace.Events) >= maxEvents {
		return
	}
	r.seen[key], r.seen[class] = true, true
	r.trace.Events = append(r.trace.Events, event)
}

// begins reports whether a call is the program's first look at its input.
func (r *recorder) begins(t tracee, e trace.Event, fd uint64) bool {
	switch r.feed {
	case Stdin, File:
		return touchesInput(e)
	case Connection:
		return slices.Contains([]string{"read", "readv", "recvfrom", "recvmsg", "splice"}, e.Call) && t.isTCP(fd)
	default:
		return false
	}
}

func (t tracee) isTCP(fd uint64) bool {
	var protocol [16]byte
	_, err := unix.Getxattr(proc(t.pid).descriptor(int32(fd)), "system.sockprotoname", protocol[:])
	return err == nil && string(protocol[:3]) == "TCP"
}

func touchesInput(e trace.Event) bool {
	switch e.Call {
	case "read", "readv", "pread64", "splice", "copy_file_range":
		return slices.Equal(e.Args, []string{"0"})
	case "execve":
		return false
	default:
		return slices.Contains(e.Args, InputPath) || slices.Contains(e.Args, "/dev/stdin")
	}
}

// syscallInfo is struct ptrace_syscall_info, as far as the entry to a call. At its
// exit, number is the result.
type syscallInfo struct {
	op     uint8
	_      [3]byte
	arch   arch.AuditArch
	pc, _  uint64
	number uint64
	args   [6]uint64
}

func (t tracee) syscallInfo() (info syscallInfo, entering bool) {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(t.pid),
		unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return info, errno == 0 && info.op == unix.PTRACE_SYSCALL_INFO_ENTRY
}

func (info syscallInfo) isNative() bool {
	return info.arch == arch.X86_64.ID || info.arch == arch.AARCH64.ID
}

// Describe reads a call that a process of the sandbox waits to make.
func Describe(call sandbox.Call) trace.Event {
	name := syscallInfo{arch: arch.AuditArch(call.Entry), number: uint64(call.Number)}.name()
	return trace.Event{Call: name, Args: tracee{pid: call.PID}.describe(name, call.Args)}
}

// name goes by the entry that was used: a 64-bit program can take the 32-bit one.
func (info syscallInfo) name() string {
	number := int(uint32(info.number))
	for _, abi := range []*arch.Info{arch.X86_64, arch.I386, arch.AARCH64, arch.ARM} {
		if name, known := abi.SyscallNumbers[number]; known && abi.ID == info.arch {
			return name
		}
	}
	return "syscall_" + strconv.Itoa(min(number, maxCallNumber))
}
