package control

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
)

// Role is what a caller may do.
type Role int

const (
	// Stranger may do nothing: even the queue says which uploads are in doubt.
	Stranger Role = iota
	// Submitter may enqueue, and ask whether a release may pass.
	Submitter
	// Operator may do everything.
	Operator
)

// Caller is the process at the other end of the socket, as the kernel names it.
type Caller struct {
	Name string
	Role Role
}

// Person returns the caller as the history of decisions names it.
func (c Caller) Person() review.Person {
	return review.Person{Name: c.Name, Via: "command"}
}

// A client passes this variable of sudo's on in this header.
const sudoVariable, sudoHeader = "SUDO_USER", "Lilygate-Sudo-User"

// credentials are the peer's when it connected.
type credentials struct {
	uid    uint32
	groups []uint32
}

// maxGroups is the kernel's NGROUPS_MAX.
const maxGroups = 65536

func credentialsOf(conn net.Conn) (c credentials, err error) {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return c, errors.New("the control socket is not a Unix socket")
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return c, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		var peer *unix.Ucred
		if peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil {
			return
		}
		groups, size := make([]uint32, maxGroups), uint32(4*maxGroups)
		if _, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&groups[0])), uintptr(unsafe.Pointer(&size)), 0); errno != 0 {
			size = 0
		}
		c = credentials{uid: peer.Uid, groups: append([]uint32{peer.Gid}, groups[:size/4]...)}
	})
	return c, errors.Join(controlErr, err)
}

// Self returns this process as a caller, for a command that acts with no daemon.
func Self(ctx context.Context) Caller {
	return credentials{uid: uint32(os.Geteuid())}.caller(ctx, config.Control{}, os.Getenv(sudoVariable))
}

// caller names the person behind sudo, if the peer gives one. Only a peer that
// could write any name into the database itself is believed.
func (c credentials) caller(ctx context.Context, rules config.Control, sudoer string) Caller {
	uid := strconv.FormatUint(uint64(c.uid), 10)
	caller := Caller{Name: "user " + uid}
	if account := getent(ctx, "passwd", uid); account != nil {
		caller.Name = account[0]
	}
	switch {
	case c.uid == 0 || int(c.uid) == os.Geteuid():
		if caller.Role = Operator; getent(ctx, "passwd", sudoer) != nil {
			caller.Name = sudoer
		}
	case c.in(ctx, rules.Operators):
		caller.Role = Operator
	case c.in(ctx, rules.Submitters):
		caller.Role = Submitter
	}
	return caller
}

func (c credentials) in(ctx context.Context, name string) bool {
	group := getent(ctx, "group", name)
	if group == nil {
		return false
	}
	gid, err := strconv.ParseUint(group[2], 10, 32)
	return err == nil && slices.Contains(c.groups, uint32(gid))
}

// getent asks the C library, since a static binary would see only the files in
// /etc, and Debian's own machines keep their accounts elsewhere.
func getent(ctx context.Context, database, key string) []string {
	if key == "" {
		return nil
	}
	line, err := exec.CommandContext(ctx, "getent", "--", database, key).Output()
	if fields := strings.Split(string(line), ":"); err == nil && len(fields) > 2 {
		return fields
	}
	return nil
}
