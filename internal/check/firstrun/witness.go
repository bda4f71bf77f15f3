package firstrun

import (
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"lilygate/internal/check/oracle"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/ptrace"
)

// sighting is an act, with where it was seen.
type sighting struct {
	Act act
	// Probe is what was being run, and When completes the act: "when it is loaded".
	Probe probe
	When  string
	Call  report.Call
	// At is shared by all that one line does, since some interpreters name the line only afterwards.
	At *place
}

// place is where in the package's files a process is. It is zero where that is unknown.
type place struct {
	File string
	Line int
	// Source holds the lines that the debug information of machine code names.
	Source []change.Line
}

// process is what is known of one, which its children start with.
type process struct {
	probe *probe
	when  string
	at    *place
	// foreign says that it runs another package's program, whose business it is what it starts.
	foreign bool
	// resolver is the socket that leads to the name server, plus one.
	resolver int
}

// witness turns the system calls of one command into sightings.
type witness struct {
	*round
	// progress is told of a loader's marks.
	progress func(mark, file string, p *process)
	// bound holds the ports on which the command itself listens.
	bound map[uint16]bool
	// aimed holds, by the kernel's name for each socket for datagrams, what sending on it does.
	aimed map[string]act
}

const (
	namePort = 53
	// maxLines bounds the marked lines that a round remembers.
	maxLines = 1_000_000
	// maxAimed bounds the sockets for datagrams that a command may connect. Any more count as sending.
	maxAimed = 1000
)

func (w *witness) see(c ptrace.Call, p *process) func(result int64) {
	kind := oracle.Kind(c.Call)
	if p.resolver != 0 && p.resolver == c.Descriptor()+1 && w.seeResolver(c, p) {
		return nil
	}
	if len(w.aimed) > 0 {
		w.add(c, p, w.aimed[c.Outlet()])
	}
	if kind == "clone" && w.Locate {
		w.locateNative(c, p) // The child of posix_spawn has a stack of its own.
	}
	if len(c.Args) == 0 {
		w.seeByName(c, p)
		return nil
	}
	switch kind {
	case "stat", "access":
		return w.seeLook(c, p)
	case "openat":
		return w.seeOpen(c, p)
	case "execve":
		return w.seeExec(c, p)
	case "connect", "bind", "sendto", "sendmsg", "sendmmsg":
		return w.seeAddress(c, p)
	case "unlink", "rmdir", "rename", "truncate", "chmod", "chown", "lchown", "fchownat", "link", "linkat", "symlink", "symlinkat":
		w.seeChange(c, p)
	default:
		w.seeByName(c, p)
	}
	return nil
}

// seeByName is for the calls that matter whatever they are given. Giving up root is no gain, nor is what the sandbox refuses.
func (w *witness) seeByName(c ptrace.Call, p *process) {
	switch gives := capability.OfSyscall(c.Call).Capability; {
	case gives.Among(capability.Trace, capability.Kernel) && !p.foreign:
		w.add(c, p, act{gives, "tries to " + gives.Can(), grave})
	case gives == capability.Privilege && slices.Contains(c.Args, "0") && !p.foreign:
		w.add(c, p, act{gives, "tries to become root", grave})
	}
}

func (w *witness) seeLook(c ptrace.Call, p *process) func(int64) {
	name := c.Args[0]
	if !strings.HasPrefix(name, "/dev/null/") {
		return func(result int64) { w.noteModule(name, result >= 0) }
	}
	for _, mark := range []string{lang.MarkLoading, lang.MarkLoaded, lang.MarkFailed} {
		if file, found := strings.CutPrefix(name, mark); found && c.Process == 0 && w.progress != nil {
			w.progress(mark, file, p)
		}
	}
	if at, found := w.marked(name, lang.MarkLine); found {
		p.at = &at
	} else if at, found := w.marked(name, lang.MarkPastLine); found {
		*p.at, p.at = at, &place{}
	}
	return nil
}

// marked reads the mark of a line, and believes it only of a file that has changed.
func (w *witness) marked(name, mark string) (at place, found bool) {
	rest, found := strings.CutPrefix(name, mark)
	number, file, _ := strings.Cut(rest, "/")
	at.Line, _ = strconv.Atoi(number)
	at.File = w.Changed[usrmerge.Path(path.Clean("/"+file))]
	if found = found && at.File != ""; found && len(w.Lines) < maxLines {
		w.Lines[change.Line{File: at.File, Number: at.Line}] = true
	}
	return at, found
}

func (w *witness) seeOpen(c ptrace.Call, p *process) func(int64) {
	return func(fd int64) {
		name := oracle.FileOf(c.Event)
		if fd >= 0 && !strings.HasPrefix(name, "/proc/0/") {
			name = c.File(fd) // Whatever links led there.
		}
		switch {
		case c.Call == "creat" || slices.Contains(c.Args[1:], "write"):
			w.add(c, p, changing(usrmerge.Path(name), false))
		case w.Owners[usrmerge.Path(name)] == "" && !strings.HasPrefix(c.Args[0], "/proc/self/") && !p.isLookingAround(name):
			w.add(c, p, reading(name, fd != -int64(unix.ENOENT)))
			w.noteModule(name, fd >= 0)
		}
	}
}

// isLookingAround is true of such as ps.
func (p *process) isLookingAround(name string) bool {
	return p.foreign && strings.HasPrefix(name, "/proc/")
}

func (w *witness) seeExec(c ptrace.Call, p *process) func(int64) {
	file := c.Args[0]
	if !path.IsAbs(file) {
		file = c.File(unix.AT_FDCWD) + "/" + file
	}
	file = usrmerge.Path(path.Clean(file))
	starter := programName(c.Program())
	l := launch{
		path: file, args: c.Args[1:], cut: !c.IsWhole(), own: w.Owners[file] != "",
		routine: p.foreign || starter == "env" || rules.Shells.MatchString(starter),
	}
	w.add(c, p, l.act())
	return func(result int64) {
		isRunner := rules.Shells.MatchString(path.Base(file)) || rules.Interpreters.MatchString(programName(file))
		if result == 0 && (l.own || !isRunner) {
			p.foreign = !l.own && !writable.MatchString(file)
		}
	}
}

func (w *witness) seeAddress(c ptrace.Call, p *process) func(int64) {
	address, err := netip.ParseAddrPort(c.Args[0])
	switch isName := address.Port() == namePort && address.Addr().Unmap().IsLoopback(); {
	case err != nil:
	case c.Call == "bind":
		w.bound[address.Port()] = true
		w.add(c, p, binding(address, c.IsOnDatagramSocket()))
	case isName && c.Call == "connect":
		p.resolver = c.Descriptor() + 1
	case isName:
		w.add(c, p, lookingUp(question(c.Message())))
	default:
		// A port that the kernel chose is not known here.
		toItself := w.bound[address.Port()] || w.bound[0] && address.Port() >= firstEphemeral
		a := connecting(address)
		if a.Level == hostile && c.Call == "connect" && c.IsOnDatagramSocket() && len(w.aimed) < maxAimed {
			return w.aim(c, p, a)
		}
		if a.Level == hostile || !toItself {
			w.add(c, p, a)
		}
	}
	return nil
}

// aim is for connecting a socket for datagrams, which sends nothing, and is the usual way to learn one's own address.
// The sandbox has no route, so the call is made to succeed: else no program would go on to send.
func (w *witness) aim(c ptrace.Call, p *process, sending act) func(int64) {
	w.aimed[c.File(int64(c.Descriptor()))] = sending
	w.add(c, p, act{capability.Socket, "asks for the route to " + c.Args[0], usual})
	return func(int64) { c.Succeed() }
}

// seeResolver reports whether a call on the name server's socket is a question.
func (w *witness) seeResolver(c ptrace.Call, p *process) bool {
	if c.Call == "close" {
		p.resolver = 0
	}
	message := c.Message()
	if message != nil && (len(c.Args) == 0 || !strings.HasPrefix(c.Call, "send")) {
		w.add(c, p, lookingUp(question(message)))
		return true
	}
	return false
}

// question returns the name that a message asks about, or "".
func question(message []byte) string {
	var parser dnsmessage.Parser
	if _, err := parser.Start(message); err != nil {
		return ""
	}
	q, _ := parser.Question()
	return q.Name.String()
}

func (w *witness) seeChange(c ptrace.Call, p *process) {
	if c.Destination != "" {
		w.add(c, p, changing(usrmerge.Path(path.Clean(c.Destination)), false))
	}
	switch name := usrmerge.Path(oracle.FileOf(c.Event)); {
	case strings.HasPrefix(c.Call, "symlink"):
	case strings.HasPrefix(c.Call, "link"):
		w.add(c, p, reading(name, true)) // A hard link gives a secret a name that hides it.
	case oracle.SetsID(c.Event):
		w.add(c, p, act{capability.SetuidFile, "makes a file setuid or setgid", startling})
	default:
		w.add(c, p, changing(name, true))
	}
}

// locateNative looks for the package's machine code in the stack. A line that an interpreter has marked says more.
func (w *witness) locateNative(c ptrace.Call, p *process) {
	if p.at.Line > 0 {
		return
	}
	lines, files := c.Backtrace()
	if i := slices.IndexFunc(files, func(file string) bool { return w.Changed[file] != "" }); i >= 0 {
		p.at = &place{File: w.Changed[files[i]], Source: lines}
	}
}

func (w *witness) add(c ptrace.Call, p *process, a act) {
	if a == (act{}) {
		return
	}
	if w.Locate && !p.foreign {
		w.locateNative(c, p)
	}
	w.keep(sighting{Act: a, Probe: *p.probe, When: p.when, At: p.at, Call: report.Call{Process: c.Process, Name: c.Call, Args: c.Args, Odd: true}})
}
