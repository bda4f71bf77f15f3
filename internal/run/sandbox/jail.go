package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// User is the identity with which a command starts. The zero User is root.
// Real and effective ids that differ are what a setuid program would see.
type User struct {
	UID, EUID int
	GID, EGID int
}

// Account returns the User whose four ids are all id.
func Account(id int) User {
	return User{UID: id, EUID: id, GID: id, EGID: id}
}

// Command is a program to run in the jail.
type Command struct {
	// Args starts with the program's absolute path.
	Args []string
	// Env is added to a minimal environment. The host's is never passed on.
	Env  []string
	Dir  string
	User User
	// AddressSpace, if set, makes allocations fail beyond so many bytes.
	AddressSpace uint64
}

func (c Command) environment() []string {
	return append([]string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8"}, c.Env...)
}

// Jail is a thread that has entered the jail. Paths that it opens are the
// package's, and its children are confined. It keeps the power to trace them.
type Jail struct{}

// jailCapabilities are what root keeps in the jail: enough to install packages
// and to change user, but not to mount, or to look into the agent.
var jailCapabilities = []uintptr{
	unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_SETFCAP,
	unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_SETPCAP,
	unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_CHROOT, unix.CAP_AUDIT_WRITE,
}

// Enter calls f on a thread that has entered the jail, and ends that thread.
func (in *Inside) Enter(f func(*Jail) error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so the thread is not used again.
		if err := confine(in.bootstrap, nil); err != nil {
			done <- fmt.Errorf("enter the jail: %w", err)
			return
		}
		done <- f(&Jail{})
	}()
	return <-done
}

// confine moves the calling thread into the jail. If beforePivot is set, it runs
// in the new mount namespace while the trusted root is still in view.
func confine(mayMount bool, beforePivot func() error) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if beforePivot != nil {
		if err := beforePivot(); err != nil {
			return err
		}
	}
	if err := pivot(JailDir); err != nil {
		return err
	}
	// The session keyring is inherited from the host user, across all namespaces.
	if _, err := unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0); err != nil && !errors.Is(err, unix.ENOSYS) {
		return fmt.Errorf("leave the host's keyring: %w", err)
	}
	keep := jailCapabilities
	if mayMount {
		keep = append(slices.Clone(keep), unix.CAP_SYS_ADMIN)
	}
	return errors.Join(limitCapabilities(keep), loadFilter())
}

// limitCapabilities bounds what the thread's children can have after exec.
func limitCapabilities(keep []uintptr) error {
	for capability := uintptr(0); ; capability++ {
		if slices.Contains(keep, capability) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // Past the kernel's last one.
		} else if err != nil {
			return err
		}
	}
	// Clearing the inheritable set clears the ambient one with it.
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return unix.Capset(&header, &sets[0])
}

// Start starts a command with the given standard input, output and error, and
// returns its process id. A traced command is stopped at its first instruction.
func (*Jail) Start(c Command, stdio [3]uintptr, traced bool) (int, error) {
	if err := assume(c.User); err != nil {
		return 0, err
	}
	pid, err := syscall.ForkExec(c.Args[0], c.Args, &syscall.ProcAttr{
		Dir:   cmp.Or(c.Dir, "/"),
		Env:   c.environment(),
		Files: stdio[:],
		Sys:   &syscall.SysProcAttr{Setsid: true, Ptrace: traced},
	})
	if err := assume(User{}); err != nil {
		return 0, err
	}
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", c.Args[0], err)
	}
	if c.AddressSpace != 0 {
		if err := lowerLimit(pid, unix.RLIMIT_AS, c.AddressSpace); err != nil && !errors.Is(err, unix.ESRCH) {
			return 0, err
		}
	}
	return pid, nil
}

// assume changes the ids of the calling thread alone. The saved ids stay root's,
// which lets the thread change back; exec overwrites them with the effective ones.
func assume(u User) error {
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, 0, 0, 0); errno != 0 {
		return fmt.Errorf("change back to root: %w", errno)
	}
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESGID, uintptr(u.GID), uintptr(u.EGID), 0); errno != 0 {
		return fmt.Errorf("change to group %d: %w", u.GID, errno)
	}
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, uintptr(u.UID), uintptr(u.EUID), 0); errno != 0 {
		return fmt.Errorf("change to user %d: %w", u.UID, errno)
	}
	return nil
}
