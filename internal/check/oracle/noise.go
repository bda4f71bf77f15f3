package oracle

import (
	"maps"
	"slices"
	"strings"

	"lilygate/internal/model/trace"
)

// variants maps a system call to the one that stands for its family. The C
// library picks among them by its own version, whatever the program asked for.
var variants = map[string]string{
	"open": "openat", "openat2": "openat", "creat": "openat",
	"fstat": "stat", "lstat": "stat", "newfstatat": "stat", "statx": "stat",
	"fstatfs":   "statfs",
	"faccessat": "access", "faccessat2": "access",
	"readlinkat": "readlink",
	"getdents":   "getdents64",
	"unlinkat":   "unlink",
	"renameat":   "rename", "renameat2": "rename",
	"mkdirat":  "mkdir",
	"fchmodat": "chmod", "fchmodat2": "chmod",
	"pread64": "read", "readv": "read",
	"pwrite64": "write", "writev": "write",
	"fork": "clone", "vfork": "clone", "clone3": "clone",
	"execveat": "execve",
	"waitid":   "wait4",
	"pipe2":    "pipe",
	"dup2":     "dup", "dup3": "dup",
	"accept4":   "accept",
	"pselect6":  "select",
	"ppoll":     "poll",
	"getrlimit": "prlimit64", "setrlimit": "prlimit64",
	"clock_nanosleep": "nanosleep",
}

// housekeeping holds the calls that the allocator, the loader and the thread
// library make for themselves, and those that end a process. They depend on
// timing and on the size of the heap, and reach nothing outside the process.
var housekeeping = map[string]bool{
	"brk": true, "munmap": true, "mremap": true, "madvise": true, "sysinfo": true,
	"futex": true, "sched_yield": true, "sched_getaffinity": true, "getrandom": true,
	"rseq": true, "set_robust_list": true, "set_tid_address": true, "arch_prctl": true,
	"rt_sigprocmask": true, "rt_sigreturn": true, "restart_syscall": true,
	"clock_gettime": true, "gettimeofday": true, "time": true,
	"exit": true, "exit_group": true,
}

// Kind returns the name under which a system call enters a profile.
func Kind(call string) string {
	if kind, ok := variants[call]; ok {
		return kind
	}
	return call
}

// Calls returns every system call that enters a profile as one of the kinds,
// or of the capabilities.
func Calls(profile Profile) []string {
	var kinds []string
	for _, entry := range profile {
		kind, _, _ := strings.Cut(entry, " ")
		if kinds = append(kinds, kind); strings.HasPrefix(entry, "openat write /") {
			kinds = append(kinds, "rename", "link", "linkat", "symlink", "symlinkat")
		}
	}
	calls := slices.Clone(kinds)
	for _, id := range []string{"uid", "gid"} {
		if slices.Contains(kinds, "set"+id) {
			calls = append(calls, "setre"+id, "setres"+id, "setfs"+id, "set"+id+"32")
		}
	}
	for call, kind := range variants {
		if slices.Contains(kinds, kind) {
			calls = append(calls, call)
		}
	}
	return calls
}

// Telling returns the events of a trace that count towards its profile.
func Telling(t trace.Trace) []trace.Event {
	events := slices.DeleteFunc(slices.Clone(t.Events), func(e trace.Event) bool {
		return e.Phase != trace.Input || e.Table || isHousekeeping(e)
	})
	if t.Ending.Signal != 0 {
		for len(events) > 0 && isAborting(events[len(events)-1]) {
			events = events[:len(events)-1]
		}
	}
	return events
}

// starting returns the events of a trace's start-up, without the noise.
func starting(t trace.Trace) []trace.Event {
	return slices.DeleteFunc(slices.Clone(t.Events), func(e trace.Event) bool { return e.Phase != trace.Startup || isHousekeeping(e) })
}

// Shown returns the events that count towards a trace's profile, after those of its start-up that are odd.
func Shown(t trace.Trace, odd Profile) []trace.Event {
	return append(slices.DeleteFunc(starting(t), func(e trace.Event) bool { return !odd.Names(e) }), Telling(t)...)
}

// Odd returns the events of a trace that a difference's added calls name.
func Odd(t trace.Trace, added Profile) []trace.Event {
	return slices.DeleteFunc(slices.Concat(starting(t), Telling(t)), func(e trace.Event) bool { return !added.Names(e) })
}

func isHousekeeping(e trace.Event) bool {
	switch e.Call {
	case "mmap":
		return slices.Contains(e.Args, trace.Anonymous) && !slices.Contains(e.Args, trace.Executable)
	case "mprotect":
		return !slices.Contains(e.Args, trace.Executable)
	default:
		return housekeeping[e.Call]
	}
}

// isAborting recognizes the calls with which abort(3) and a failed assertion
// end a process. Counting them would turn every new crash into a finding.
func isAborting(e trace.Event) bool {
	switch Kind(e.Call) {
	case "getpid", "gettid", "tgkill", "rt_sigaction":
		return true
	default:
		return isDiagnostic(e)
	}
}

// Housekeeping lists the calls that never count, whatever their arguments.
func Housekeeping() []string {
	return slices.Sorted(maps.Keys(housekeeping))
}
