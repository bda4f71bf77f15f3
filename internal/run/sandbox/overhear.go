package sandbox

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"slices"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const overhearSocket = WorkDir + "/overhear"

// Launched is a command that a tool has started, all of whose processes are overheard.
type Launched struct {
	// Stdin is what the tool gave it as standard input, and Segments holds the value of each of [Launch.SharedMemory].
	Stdin    *os.File
	Segments map[string]string
}

// Call is a system call that a process waits to make.
type Call struct {
	PID int
	// Entry is the audit architecture that Number belongs to.
	Entry, Number uint32
	Args          [6]uint64
}

// Overhear calls meet for each command that is launched with [Launch.Usual], and
// then what that returns for each call that is not a usual one. The call goes
// ahead afterwards. Each command has a goroutine, which ends with it.
func (*Inside) Overhear(meet func(Launched) func(Call)) error {
	listener, err := net.ListenUnix("unixpacket", &net.UnixAddr{Name: overhearSocket})
	if err != nil {
		return err
	}
	go func() {
		for conn, err := listener.AcceptUnix(); err == nil; conn, err = listener.AcceptUnix() {
			go func() {
				defer conn.Close()
				if launched, notices, ok := receiveLaunched(conn); ok {
					answerAll(notices, meet(launched))
				}
			}()
		}
	}()
	return nil
}

func receiveLaunched(conn *net.UnixConn) (launched Launched, notices int, ok bool) {
	text, control := make([]byte, 1024), make([]byte, unix.CmsgSpace(2*4))
	size, controlSize, _, _, _ := conn.ReadMsgUnix(text, control)
	messages, _ := unix.ParseSocketControlMessage(control[:max(0, controlSize)])
	if len(messages) != 1 || json.Unmarshal(text[:size], &launched.Segments) != nil {
		return launched, 0, false
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	if len(fds) != 2 {
		return launched, 0, false
	}
	launched.Stdin = os.NewFile(uintptr(fds[1]), "stdin")
	return launched, fds[0], true
}

// notice is struct seccomp_notif, and answer struct seccomp_notif_resp.
type (
	notice struct {
		id            uint64
		pid, _        uint32
		number, entry uint32
		_             uint64
		args          [6]uint64
	}
	answer struct {
		id, _    uint64
		_, flags uint32
	}
)

func answerAll(notices int, hear func(Call)) {
	defer unix.Close(notices)
	ioctl := func(request uintptr, argument unsafe.Pointer) bool {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(notices), request, uintptr(argument))
		return errno == 0
	}
	for {
		waiting := []unix.PollFd{{Fd: int32(notices), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); err == nil && waiting[0].Revents&unix.POLLIN == 0 {
			return
		}
		// Both fail if the process is killed meanwhile.
		if n := (notice{}); ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
			hear(Call{PID: int(n.pid), Entry: n.entry, Number: n.number, Args: n.args})
			ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
		}
	}
}

// launchersCalls are those that Go may make before there is anyone to answer.
var launchersCalls = []string{
	"sendmsg", "futex", "mmap", "munmap", "madvise", "rt_sigprocmask", "rt_sigreturn", "sched_yield", "getpid", "gettid", "tgkill", "clone",
}

// dialOverhearer must come before the jail hides the socket.
func dialOverhearer() (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = unix.Connect(fd, &unix.SockaddrUnix{Name: overhearSocket})
	}
	return fd, err
}

// beOverheard does nothing where the kernel allows no listener, as in some containers.
func (l Launch) beOverheard(overhearer int) error {
	native, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	allow, notify := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}, bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
	// It looks at no argument, so the kernel can cache its answer for each call.
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(native.ID), SkipTrue: 1},
		notify,
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
	}
	for _, name := range slices.Concat(l.Usual, launchersCalls) {
		if number, exists := native.SyscallNames[name]; exists {
			program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: 1}, allow)
		}
	}
	segments := map[string]string{}
	for _, name := range l.SharedMemory {
		segments[name] = os.Getenv(name)
	}
	text, err := json.Marshal(segments)
	if err != nil {
		return err
	}
	notices, err := load(append(program, notify), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	if errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EINVAL) {
		return nil
	} else if err != nil {
		return err
	}
	return unix.Sendmsg(overhearer, text, unix.UnixRights(notices, unix.Stdin), nil, 0)
}
