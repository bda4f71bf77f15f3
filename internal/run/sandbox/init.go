package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// roleVariable tells a copy of lilygate what it was started for.
const (
	roleVariable = "LILYGATE_SANDBOX_ROLE"
	roleInit     = "init"
	roleLauncher = "launcher"
)

func init() {
	// Entering the jail changes one thread for good. That must never be the
	// main thread, for which /proc/self speaks.
	if os.Getenv(roleVariable) != "" {
		runtime.LockOSThread()
	}
}

// Init takes over the process if it was started inside a sandbox, and then does
// not return. Call it first in main, and in the TestMain of tests that use one.
func Init() {
	var err error
	switch os.Getenv(roleVariable) {
	case roleInit:
		err = runInit()
	case roleLauncher:
		err = runLauncher()
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Inside is an agent's view of its sandbox.
type Inside struct {
	bootstrap bool
}

func runInit() error {
	if os.Getpid() != 1 {
		return fmt.Errorf("%s is set outside a sandbox; unset it", roleVariable)
	}
	// Inherited descriptors that lilygate's own parent leaked go too.
	if err := unix.CloseRange(wireFD, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close_range, which needs Linux 5.11: %w", err)
	}
	lifeline := os.NewFile(lifelineFD, "lifeline")
	if _, err := lifeline.Write([]byte{0}); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		os.Exit(1)
	}()

	w := newWire(os.NewFile(wireFD, "wire"))
	var p plan
	if _, err := w.receive(&p); err != nil {
		return err
	}
	dirs, err := openDirs(p.dirs())
	if err != nil {
		return err
	}
	if err := becomeRoot(); err != nil {
		return err
	}
	if p.Blend {
		return blend(p, dirs)
	}
	if p.Agent == "" {
		return emptyDirs(dirs)
	}
	if err := prepare(p, dirs); err != nil {
		return err
	}
	go supervise(p.Limits, func(breach *LimitError) {
		_ = w.send(header{Breach: breach}, nil)
		os.Exit(1)
	})
	if err := agents[p.Agent](&Inside{bootstrap: p.Bootstrap}, w); err != nil {
		return w.send(header{Failure: err.Error()}, nil)
	}
	return nil
}

// becomeRoot gives up the host user's identity for the sandbox's root.
func becomeRoot() error {
	// Under memory pressure the kernel should take the sandbox, not the host's services.
	if err := os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0); err != nil {
		return err
	}
	unix.Umask(0o022)
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setresgid(0, 0, 0), syscall.Setresuid(0, 0, 0)); err != nil {
		return fmt.Errorf("become the sandbox's root: %w", err)
	}
	return nil
}

// prepare sets up the namespaces, and leaves no way back to the host's files.
func prepare(p plan, dirs handles) error {
	if err := errors.Join(unix.Sethostname([]byte(p.Hostname)), raiseLoopback()); err != nil {
		return fmt.Errorf("set up the sandbox's network: %w", err)
	}
	if p.Listen {
		if err := sendListener(); err != nil {
			return err
		}
	}
	if err := errors.Join(buildRoot(p, dirs), dirs.close()); err != nil {
		return err
	}
	// This setting belongs to the sandbox's own user namespace. A nested one
	// would hand a package back the capabilities that the jail takes away.
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return err
	}
	return errors.Join(
		lowerLimit(0, unix.RLIMIT_CORE, 0),
		lowerLimit(0, unix.RLIMIT_FSIZE, uint64(p.Limits.Disk)*backstop),
		lowerLimit(0, unix.RLIMIT_NPROC, uint64(p.Limits.Processes)*backstop),
	)
}

func lowerLimit(pid, resource int, value uint64) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, resource, nil, &limit); err != nil {
		return err
	}
	value = min(value, limit.Max)
	return unix.Prlimit(pid, resource, &unix.Rlimit{Cur: value, Max: value}, nil)
}

// handles holds the host's directories open, by path, across the change of user.
type handles map[string]int

func openDirs(paths []string) (handles, error) {
	dirs := handles{}
	for _, path := range paths {
		if _, open := dirs[path]; open {
			continue
		}
		fd, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return nil, fmt.Errorf("open %s: %w", path, err)
		}
		dirs[path] = fd
	}
	return dirs, nil
}

// path returns a name by which the sandbox's root reaches the directory.
func (h handles) path(dir string) string {
	return fmt.Sprintf("/proc/self/fd/%d", h[dir])
}

// files returns such a name for a layer's tree.
func (h handles) files(layer string) string {
	return h.path(layer) + "/" + layerFiles
}

func (h handles) close() error {
	var errs []error
	for _, fd := range h {
		errs = append(errs, unix.Close(fd))
	}
	return errors.Join(errs...)
}
