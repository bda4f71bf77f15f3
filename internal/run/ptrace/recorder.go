package ptrace

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/tracee"
)

const (
	// maxEvents bounds a trace. Past it, only the first call of each name and
	// phase is kept, so a flood cannot push a call out of a profile.
	maxEvents = 2048
	// maxStacks bounds the backtraces taken for each name.
	maxStacks = 32
)

// The driver marks the end of its start-up, and a harness's beginning and end, with a call that no kernel has.
const (
	MarkCall  = 0x4c47
	markBegin = 1
	markEnd   = 2
)

// recorder turns the stops of one run into its trace.
type recorder struct {
	trace   trace.Trace
	feed    Feed
	phase   trace.Phase
	objects *objfile.Program
	seen    map[string]bool
	guise   disguise
	tables  tables
	// script is what scriptCall was given.
	script uint64
	// stacksLeft says how many more backtraces each call may have, in each phase.
	stacksLeft map[string]*[2]int
}

func newRecorder(feed Feed, stacks []string, objects *objfile.Program) *recorder {
	r := &recorder{feed: feed, objects: objects, seen: map[string]bool{}, stacksLeft: map[string]*[2]int{}}
	for _, name := range stacks {
		r.stacksLeft[name] = &[2]int{maxStacks, maxStacks}
	}
	return r
}

func (r *recorder) call(t stopped, info tracee.Call) func(result int64) {
	if info.Number == MarkCall && (r.feed == Harness || r.feed == Arguments) {
		if info.Args[0] == markBegin {
			r.phase = trace.Input
		}
		r.trace.Consumed = r.trace.Consumed || info.Args[0] == markEnd || r.feed == Arguments
		return nil
	}
	if info.Number == scriptCall && r.feed == Harness {
		r.script = info.Args[0]
		return nil
	}
	isClient := r.feed == Connection && t.process == 0
	if isClient && r.phase == trace.Input {
		return nil
	}
	event := trace.Event{Process: t.process, Call: info.Name()}
	event.Args = t.Describe(event.Call, info.Args)
	event.Dir, event.Destination = t.Directory(event, info.Args), t.Destination(event, info.Args)
	event.Temporary = event.Call == "openat" &&
		(info.Args[2]&unix.O_EXCL != 0 || info.Args[2]&unix.O_TMPFILE == unix.O_TMPFILE)
	event.Table = r.tables.loadedBy(t.Proc(), event, info.Args)
	event.Phase = r.phase
	if r.phase == trace.Startup && !isClient && r.begins(t, event, info.Args[0]) {
		event.Phase, r.trace.Consumed = trace.Input, true
		t.settle(func() { r.phase = trace.Input })
	}
	if budget := r.stacksLeft[event.Call]; budget != nil && budget[event.Phase] > 0 {
		budget[event.Phase]--
		t.run.unhurried(func() {
			event.Stack, _ = t.backtrace(r.objects)
			event.Stack = append(event.Stack, t.scriptLines(r.script, r.objects)...)
		})
	}
	r.add(event)
	if !info.IsNative() {
		return nil
	}
	return r.guise.call(t, event, info.Args)
}

func (r *recorder) add(event trace.Event) {
	// What the oracle reads of the arguments must survive a flood too.
	class := fmt.Sprint(event.Phase, event.Call, event.Table,
		slices.Contains(event.Args, trace.Executable), slices.Contains(event.Args, trace.Anonymous))
	key := fmt.Sprint(event)
	if r.seen[key] || r.seen[class] && len(r.trace.Events) >= maxEvents {
		return
	}
	r.seen[key], r.seen[class] = true, true
	r.trace.Events = append(r.trace.Events, event)
}

// begins reports whether a call is the program's first look at its input.
func (r *recorder) begins(t stopped, e trace.Event, fd uint64) bool {
	switch r.feed {
	case Stdin, File:
		return touchesInput(e)
	case Connection:
		return slices.Contains([]string{"read", "readv", "recvfrom", "recvmsg", "splice"}, e.Call) && t.isTCP(fd)
	default:
		return false
	}
}

func (t stopped) isTCP(fd uint64) bool {
	var protocol [16]byte
	_, err := unix.Getxattr(t.Proc().Descriptor(int32(fd)), "system.sockprotoname", protocol[:])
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
