package oracle

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/trace"
)

// A capability is what a call does beyond computing on the input, such as
// "execve sh" or "openat write". Its first word is the call's kind, so a set of
// them is a [Profile].

// atStartup ends a capability that is used before the input is looked at.
const atStartup = " at start-up"

// IsAtStartup reports whether a capability is such a one.
func IsAtStartup(use string) bool {
	return strings.HasSuffix(use, atStartup)
}

// everyday holds the kinds of call that only move data, or ask about the process itself.
var everyday = ProfileOf(strings.Fields(`
	read write lseek close stat statfs access readlink getdents64 getcwd chdir fchdir ioctl fcntl flock
	dup pipe poll select mmap msync mlock munlock fadvise64 fallocate fsync fdatasync ftruncate umask
	sendfile splice copy_file_range getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
	getpid gettid getppid getpgrp getuid geteuid getgid getegid getgroups uname prlimit64 getrusage times
	rt_sigaction sigaltstack alarm setitimer clock_getres wait4 getsockname getsockopt setsockopt
	preadv pwritev getresuid getresgid getpgid getsid getpriority getcpu mincore close_range nanosleep
	recvfrom recvmsg recvmmsg epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2`))

// destroying holds the kinds of call that spoil the file that they name first.
var destroying = ProfileOf(strings.Fields("unlink rmdir rename truncate chmod chown lchown fchownat"))

// identity matches the calls that change a user or a group.
var identity = regexp.MustCompile(`^set(re|res|fs)?([ug]id)(32)?$`)

// capabilitiesOf returns all that an event may have, whatever else the run does.
func capabilitiesOf(e trace.Event) []string {
	kind, first := Kind(e.Call), firstOf(e)
	var used []string
	switch {
	case everyday.Has(kind) && (kind != "mmap" || !slices.Contains(e.Args, trace.Anonymous)):
		return nil
	case kind == "mmap":
		used = []string{"mmap executable"}
	case kind == "execve":
		used = []string{"execve " + path.Base(first)}
	case kind == "socket":
		used = []string{"socket " + strings.TrimSuffix(first, "6")}
	case kind == "connect" || kind == "bind" || kind == "sendto":
		used = []string{kind + place(first)}
	case kind == "openat":
		used = opening(FileOf(e), writes(e))
	case identity.MatchString(kind):
		used = becoming("set"+identity.FindStringSubmatch(kind)[2], e.Args)
	case destroying.Has(kind):
		used = destruction(kind, e)
	default:
		used = []string{kind}
	}
	// To put a file in place is to write it.
	if name := plain(e.Destination); e.Destination != "" && isGuarded(name) {
		used = append(used, opening(name, true)...)
	}
	for i := range used {
		if e.Phase == trace.Startup {
			used[i] += atStartup
		}
	}
	return used
}

func firstOf(e trace.Event) string {
	if len(e.Args) == 0 {
		return ""
	}
	return e.Args[0]
}

func writes(e trace.Event) bool {
	return e.Call == "creat" || Kind(e.Call) == "openat" && slices.Contains(e.Args[min(1, len(e.Args)):], "write")
}

// place spells an Internet address alike for both versions of the protocol, and without a port that the kernel chose.
func place(address string) string {
	const ephemeral = 32768
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return ""
	}
	host := parsed.Addr().Unmap().String()
	if parsed.Addr().IsUnspecified() {
		host = "any"
	} else if parsed.Addr().Unmap().IsLoopback() {
		host = "loopback"
	}
	if parsed.Port() == 0 || parsed.Port() >= ephemeral {
		return " " + host
	}
	return " " + host + ":" + strconv.Itoa(int(parsed.Port()))
}

func becoming(kind string, ids []string) (used []string) {
	for _, id := range ids {
		switch id {
		case "-1":
		case "0":
			used = append(used, kind+" root")
		default:
			used = append(used, kind+" other")
		}
	}
	return used
}

var (
	anyProcess = regexp.MustCompile(`^/proc/(\d+|self|thread-self)/`)
	viaRoot    = regexp.MustCompile(`^(/proc/[^/]+/root)+/`)
)

// FileOf returns the file that a call names first.
func FileOf(e trace.Event) string {
	name := firstOf(e)
	if !path.IsAbs(name) {
		name = "/" + e.Dir + "/" + name
	}
	return plain(name)
}

// plain undoes the ways to spell an absolute path.
func plain(name string) string {
	if name = path.Clean(name); !strings.HasPrefix(name, "/proc/") {
		return name
	}
	return anyProcess.ReplaceAllString(viaRoot.ReplaceAllString(name, "/"), "/proc/0/")
}

// accounts is a secret to a program that reads it by itself, and not through the C library.
const accounts = "/etc/passwd"

// withFolder names a file's folder too, which is all that stays the same if its name is random.
func withFolder(words, name string) []string {
	folder, _ := path.Split(name)
	return []string{words + " " + folder, words + " " + name}
}

// isGuarded reports whether it matters that just this file is written.
func isGuarded(name string) bool {
	return IsSecret(name) || capability.IsSystem(name) || capability.IsPrivate(name)
}

func opening(name string, writes bool) []string {
	switch secret := capability.SecretIn(name); {
	case secret != "" && !writes:
		return []string{"openat secret " + secret}
	case writes && isGuarded(name):
		return withFolder("openat write", name)
	case writes && !strings.HasPrefix(name, "/dev/"):
		return []string{"openat write"}
	case name == accounts:
		return []string{"openat " + name, "openat secret " + name}
	case !writes && capability.IsPrivate(name):
		return []string{"openat " + name}
	default:
		return nil
	}
}

func destruction(kind string, e trace.Event) []string {
	used := append(withFolder(kind, FileOf(e)), kind)
	if SetsID(e) {
		used = append(used, "chmod setuid")
	}
	return used
}

// SetsID reports whether a call makes a file setuid or setgid.
func SetsID(e trace.Event) bool {
	const setIDs = 0o6000
	if Kind(e.Call) != "chmod" || len(e.Args) < 2 {
		return false
	}
	mode, _ := strconv.ParseUint(e.Args[1], 8, 16)
	return mode&setIDs != 0
}

// IsSecret goes by a file's absolute path.
func IsSecret(name string) bool {
	return capability.SecretIn(name) != ""
}

// Names reports whether the profile holds a capability of an event's or, past start-up, its kind.
func (p Profile) Names(e trace.Event) bool {
	return e.Phase == trace.Input && p.Has(Kind(e.Call)) || slices.ContainsFunc(capabilitiesOf(e), p.Has)
}
