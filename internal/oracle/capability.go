package oracle

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/trace"
)

// A capability is what a call does beyond computing on the input, such as
// "execve sh" or "openat write". Its first word is the call's kind, so a set of
// them is a [Profile].

// everyday holds the kinds of call that only move data, or ask about the process itself.
var everyday = strings.Fields(`
	read write lseek close stat statfs access readlink getdents64 getcwd chdir fchdir ioctl fcntl flock
	dup pipe poll select mmap msync mlock munlock fadvise64 fallocate fsync fdatasync ftruncate umask
	sendfile splice copy_file_range getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
	getpid gettid getppid getpgrp getuid geteuid getgid getegid getgroups uname prlimit64 getrusage times
	rt_sigaction sigaltstack alarm setitimer clock_getres wait4 getsockname getsockopt setsockopt
	preadv pwritev getresuid getresgid getpgid getsid getpriority getcpu mincore close_range nanosleep`)

var (
	secret = regexp.MustCompile(`^/etc/(g?shadow|sudoers|ssh/ssh_host|ssl/private)|^/proc/[^/]+/mem$|^/proc/\d+/environ$|/\.(ssh|gnupg|aws|netrc)(/|$)`)
	// private is where a file that is read may be someone's, and libcFile what the C library reads there by itself.
	private  = regexp.MustCompile(`^/(etc|home|root|srv|var)/`)
	libcFile = regexp.MustCompile(`^/etc/(ld\.so\.|localtime$|nsswitch\.conf$|locale\.alias$|terminfo/)`)
)

// capability returns that of an event, or "".
func capability(e trace.Event) string {
	kind, first := Kind(e.Call), ""
	if len(e.Args) > 0 {
		first = e.Args[0]
	}
	switch {
	case kind == "execve":
		return "execve " + path.Base(first)
	case kind == "socket":
		return "socket " + first
	case kind == "openat":
		return opening(plainPath(first), e.Call == "creat" || slices.Contains(e.Args[min(1, len(e.Args)):], "write"))
	case strings.HasPrefix(kind, "set") && strings.HasSuffix(kind, "uid") && slices.Contains(e.Args, "0"):
		return kind + " root"
	case kind == "mmap" && slices.Contains(e.Args, trace.Anonymous):
		return "mmap executable"
	case slices.Contains(everyday, kind):
		return ""
	default:
		return kind
	}
}

var (
	ownProcess = regexp.MustCompile(`^/proc/\d+/`)
	viaRoot    = regexp.MustCompile(`^(/proc/[^/]+/root)+/`)
)

// plainPath undoes the ways to spell one file. A target starts in /tmp.
func plainPath(name string) string {
	if !path.IsAbs(name) {
		name = "/tmp/" + name
	}
	return ownProcess.ReplaceAllString(viaRoot.ReplaceAllString(path.Clean(name), "/"), "/proc/0/")
}

func opening(name string, writes bool) string {
	switch {
	case secret.MatchString(name):
		return "openat secret " + name
	case private.MatchString(name) && writes:
		return "openat write " + name
	case private.MatchString(name) && !libcFile.MatchString(name):
		return "openat " + name
	case writes && !strings.HasPrefix(name, "/dev/"):
		return "openat write"
	default:
		return ""
	}
}

// isGrave picks the capabilities whose gain is news even if every input shows it.
func isGrave(capability string) bool {
	return strings.HasSuffix(capability, "uid root") || slices.ContainsFunc([]string{"execve ", "socket AF_INET", "socket AF_PACKET", "openat secret "},
		func(prefix string) bool { return strings.HasPrefix(capability, prefix) })
}

// Capabilities returns those that a run on an input uses. Reading a file that
// the input names is none.
func Capabilities(run trace.Trace, input []byte) Profile {
	var used Profile
	for _, event := range Telling(run) {
		c := capability(event)
		if c != "" && (!strings.HasPrefix(c, "openat /") || !bytes.Contains(input, []byte(event.Args[0]))) {
			used = append(used, c)
		}
	}
	return used.Join(nil)
}

// Gains returns the capabilities that NEW uses and OLD does not, less those that
// are standard and not grave. It serves where a difference in everyday calls
// means nothing, since nobody has seen to it that the target is used as intended.
func Gains(newer, older, standard Profile) Difference {
	gains := slices.DeleteFunc(newer.without(older), func(c string) bool { return standard.Has(c) && !isGrave(c) })
	// The package's line is in the backtrace of the process that starts a program, and not in the child's.
	if newer.Has("clone") && slices.ContainsFunc(gains, func(c string) bool { return strings.HasPrefix(c, "execve ") }) {
		gains = gains.Join(Profile{"clone"})
	}
	return Difference{Added: gains}
}

// Join returns the union of two profiles.
func (p Profile) Join(other Profile) Profile {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(p, other))))
}

// Names reports whether the profile holds an event's kind or its capability.
func (p Profile) Names(e trace.Event) bool {
	return p.Has(Kind(e.Call)) || p.Has(capability(e))
}
