package ptrace

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/tracee"
)

// maxMessage is the most of a message that is read. It holds any question to a name server.
const maxMessage = 512

// Call is a system call at which a thread is stopped.
type Call struct {
	trace.Event
	t       stopped
	args    [6]uint64
	objects *objfile.Program
}

func newCall(t stopped, info tracee.Call, objects *objfile.Program) Call {
	e := trace.Event{Process: t.process, Call: info.Name()}
	e.Args = t.Describe(e.Call, info.Args)
	if strings.HasPrefix(e.Call, "sendm") {
		// A struct msghdr begins with the address.
		e.Args = strings.Fields(tracee.SocketAddress(t.Read(t.Word(info.Args[1]), unix.SizeofSockaddrInet6)))
	}
	e.Dir, e.Destination = t.Directory(e, info.Args), t.Destination(e, info.Args)
	return Call{Event: e, t: t, args: info.Args, objects: objects}
}

// IsWhole reports whether the arguments of an execve were all read to their ends.
func (c Call) IsWhole() bool {
	for _, arg := range c.Args {
		if len(arg) >= tracee.MaxString {
			return false
		}
	}
	return len(c.Args) < tracee.MaxArguments
}

// Program returns the machine code that the process runs, which for a script is its interpreter.
func (c Call) Program() string {
	name, _ := os.Readlink(c.t.Proc().Path("exe"))
	return name
}

// File returns the true name of one of the process's open files.
func (c Call) File(fd int64) string {
	return c.t.Proc().FileAt(int32(fd))
}

// Descriptor returns the first argument, which is the socket in the calls that have one.
func (c Call) Descriptor() int {
	return int(int32(c.args[0]))
}

// IsOnDatagramSocket reports whether the first argument is a socket for UDP.
func (c Call) IsOnDatagramSocket() bool {
	var protocol [16]byte
	size, err := unix.Getxattr(c.t.Proc().Descriptor(int32(c.args[0])), "system.sockprotoname", protocol[:])
	return err == nil && strings.HasPrefix(string(protocol[:size]), "UDP")
}

// Outlet returns the true name of the open file to which a call writes or sends, or "".
func (c Call) Outlet() string {
	switch c.Call {
	case "write", "writev", "pwritev2", "send", "sendto", "sendmsg", "sendmmsg", "sendfile", "sendfile64":
		return c.File(int64(c.args[0]))
	case "splice":
		return c.File(int64(c.args[2]))
	default:
		return ""
	}
}

// Succeed makes a call that is over return zero.
func (c Call) Succeed() {
	c.t.succeed()
}

// Message returns the start of what a call writes or sends, or nil.
func (c Call) Message() []byte {
	const vectorInHeader = 16
	vector := c.args[1]
	switch c.Call {
	case "write", "sendto":
		return c.t.Read(c.args[1], int(min(c.args[2], maxMessage)))
	case "sendmsg", "sendmmsg":
		vector = c.t.Word(c.args[1] + vectorInHeader)
	case "writev":
	default:
		return nil
	}
	return c.t.Read(c.t.Word(vector), int(min(c.t.Word(vector+8), maxMessage)))
}

// Backtrace returns the lines of the source that debug information names, and the file of each frame, innermost first.
func (c Call) Backtrace() (lines []change.Line, files []string) {
	return c.t.backtrace(c.objects)
}
