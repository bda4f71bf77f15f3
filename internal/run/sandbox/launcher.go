package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Launch tells the launcher how to start a command for a trusted tool. The tool
// takes the launcher for its target; the launcher enters the jail and becomes
// the command, which so inherits the tool's pipes but cannot see its files.
type Launch struct {
	Command Command
	// PassEnv lists prefixes of the tool's variables that the command gets too.
	PassEnv []string
	// SharedMemory lists variables in which the tool names System V segments.
	// They are handed to the command's user.
	SharedMemory []string
	// StdinAt, if set, is an existing file of the jail that is covered by the
	// file on the tool's standard input.
	StdinAt string
	// Usual, if set, lists the system calls that go ahead at once. Any other waits for [Inside.Overhear].
	Usual []string
}

// Launcher returns the program that a tool should run for l, and what to add to
// the tool's environment. The sandbox must have [Spec.Tools].
func (*Inside) Launcher(l Launch) (program string, env []string, err error) {
	text, err := json.Marshal(l)
	// The instructions go by environment, where a tool leaves "@@" and its like alone.
	return launcherPath, []string{roleVariable + "=" + roleLauncher, launchVariable + "=" + string(text)}, err
}

const launchVariable = "LILYGATE_SANDBOX_LAUNCH"

func runLauncher() error {
	var l Launch
	if err := json.Unmarshal([]byte(os.Getenv(launchVariable)), &l); err != nil {
		return err
	}
	c := l.Command
	for _, name := range l.SharedMemory {
		if id, err := strconv.Atoi(os.Getenv(name)); err == nil {
			if err := share(id, c.User); err != nil {
				return fmt.Errorf("share %s: %w", name, err)
			}
		}
	}
	env := c.environment()
	for _, variable := range os.Environ() {
		for _, prefix := range l.PassEnv {
			if strings.HasPrefix(variable, prefix) {
				env = append(env, variable)
			}
		}
	}
	if err := l.enter(); err != nil {
		return err
	}
	if err := errors.Join(unix.Chdir(cmp.Or(c.Dir, "/")), assume(c.User)); err != nil {
		return err
	}
	if c.AddressSpace != 0 {
		if err := lowerLimit(0, unix.RLIMIT_AS, c.AddressSpace); err != nil {
			return err
		}
	}
	return fmt.Errorf("start %s: %w", c.Args[0], syscall.Exec(c.Args[0], c.Args, env))
}

func (l Launch) enter() error {
	if l.Usual == nil {
		return confine(false, l.showStdin)
	}
	overhearer, err := dialOverhearer()
	if err == nil {
		err = confine(false, l.showStdin)
	}
	if err == nil {
		err = l.beOverheard(overhearer)
	}
	return err
}

func share(id int, with User) error {
	var segment unix.SysvShmDesc
	if _, err := unix.SysvShmCtl(id, unix.IPC_STAT, &segment); err != nil {
		return err
	}
	segment.Perm.Uid = uint32(with.EUID)
	_, err := unix.SysvShmCtl(id, unix.IPC_SET, &segment)
	return err
}

func (l Launch) showStdin() error {
	// A tool may first start its target with no input, to size it up.
	if info, err := os.Stdin.Stat(); l.StdinAt == "" || err != nil || !info.Mode().IsRegular() {
		return err
	}
	// The descriptor belongs to the old mount namespace, so go by its path.
	path, err := os.Readlink("/proc/self/fd/0")
	if err != nil {
		return err
	}
	m := &mounter{}
	m.do("open up "+path, func() error { return os.Chmod(path, 0o644) })
	m.do("bind "+path, func() error { return unix.Mount(path, JailDir+l.StdinAt, "", unix.MS_BIND, "") })
	return m.err
}
