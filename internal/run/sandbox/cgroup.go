package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// ownCgroup is the leaf to which lilygate moves, since a cgroup cannot both
	// hold processes and limit its children.
	ownCgroup = "lilygate"
)

// Cgroup returns the delegated cgroup v2 under which sandboxes are limited. If
// there is none, the error says why, and rlimits and the supervisor stand alone.
var Cgroup = sync.OnceValues(func() (string, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	path, unified := strings.CutPrefix(strings.TrimSpace(string(membership)), "0::")
	if !unified {
		return "", errors.New("this host uses cgroup v1")
	}
	dir := filepath.Join(cgroupMount, path)
	if filepath.Base(dir) == ownCgroup {
		dir = filepath.Dir(dir)
	}
	// Being able to write, as root always is, does not make a cgroup ours.
	// systemd marks the ones that it has handed over.
	if _, err := unix.Getxattr(dir, "user.delegate", make([]byte, 1)); err != nil {
		return "", errors.New("lilygate's cgroup is not delegated")
	}
	leaf := filepath.Join(dir, ownCgroup)
	if err := os.MkdirAll(leaf, 0o755); err != nil {
		return "", err
	}
	if err := setControl(leaf, "cgroup.procs", strconv.Itoa(os.Getpid())); err != nil {
		return "", err
	}
	if err := setControl(dir, "cgroup.subtree_control", "+memory +pids"); err != nil {
		return "", err
	}
	return dir, nil
})

// cgroup holds one sandbox. The nil cgroup does nothing.
type cgroup struct {
	dir *os.File
}

func newCgroup(limits Limits) (*cgroup, error) {
	parent, unavailable := Cgroup()
	if unavailable != nil {
		return nil, nil //nolint:nilerr // The supervisor stands in.
	}
	path, err := os.MkdirTemp(parent, "sandbox-")
	if err != nil {
		return nil, fmt.Errorf("create a cgroup: %w", err)
	}
	err = errors.Join(
		setControl(path, "memory.max", strconv.FormatInt(limits.Memory, 10)),
		setControl(path, "memory.oom.group", "1"),
		setControl(path, "pids.max", strconv.Itoa(limits.Processes*backstop)),
	)
	if swapErr := setControl(path, "memory.swap.max", "0"); !errors.Is(swapErr, fs.ErrNotExist) {
		err = errors.Join(err, swapErr)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("limit a cgroup: %w", err), os.Remove(path))
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &cgroup{dir: dir}, nil
}

func setControl(dir, name, value string) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

// hold makes a process start inside the cgroup.
func (c *cgroup) hold(attributes *syscall.SysProcAttr) {
	if c != nil {
		attributes.UseCgroupFD, attributes.CgroupFD = true, int(c.dir.Fd())
	}
}

func (c *cgroup) oomKilled() bool {
	if c == nil {
		return false
	}
	events, err := os.ReadFile(filepath.Join(c.dir.Name(), "memory.events"))
	return err == nil && !strings.Contains(string(events), "oom_kill 0\n")
}

// remove waits for the cgroup to empty. Out of memory, the kernel kills all of
// it at once, so the others may still be dying when the first process has gone.
func (c *cgroup) remove() error {
	if c == nil {
		return nil
	}
	const retry = 10 * time.Millisecond
	err := os.Remove(c.dir.Name())
	for deadline := time.Now().Add(killDelay); errors.Is(err, unix.EBUSY) && time.Now().Before(deadline); {
		time.Sleep(retry)
		err = os.Remove(c.dir.Name())
	}
	return errors.Join(err, c.dir.Close())
}
