package ptrace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

// Runner starts one program again and again, with no trace of the run before.
type Runner struct {
	jail    *sandbox.Jail
	program Program
	// input is at InputPath. It is standard input for a File program too, as it is under AFL++.
	input, stdin *os.File
	server       *forkServer
	// execs counts the runs that were not forked.
	execs int
	// early says that a harness's start-up leaves what a fork would lose or share.
	early bool
	// BeforeExec, if set, is called when no process is left, and a new one is to start.
	BeforeExec func() error
}

// NewRunner is for the first process of a sandbox, on the thread that has entered the jail.
func NewRunner(jail *sandbox.Jail, program Program) *Runner {
	tracee.BecomeTracer()
	return &Runner{jail: jail, program: program}
}

// Run runs the program on an input: in a process of the fork server's, unless it is to be fresh.
func (r *Runner) Run(input []byte, timeout time.Duration, fresh bool, h Hooks) (trace.Ending, error) {
	if err := r.prepare(input); err != nil {
		return trace.Ending{}, err
	}
	one := &run{Hooks: h, runner: r, timeout: timeout, threads: map[int]*thread{}}
	if r.server != nil && !fresh && one.adopt() == nil {
		return one.follow()
	}
	r.Stop()
	one.timeout, one.grace = timeout+r.program.Startup, r.program.Startup
	if !fresh {
		one.seeking = &forkPoint{late: r.program.Feed == Harness && !r.early}
	}
	var err error
	if one.first, err = r.exec(h.stderr); err != nil {
		return trace.Ending{}, err
	}
	one.meet(one.first)
	return one.follow()
}

// Use makes later runs start the program with other arguments.
func (r *Runner) Use(args []string) {
	if !slices.Equal(r.program.Command.Args, args) {
		r.program.Command.Args, r.early = args, false
		r.Stop()
	}
}

// Server returns the process from which runs are forked, if there is one now.
func (r *Runner) Server() (server tracee.Thread, space tracee.AddressSpace, running bool) {
	if r.server == nil {
		return tracee.Thread{}, nil, false
	}
	return tracee.Thread{PID: r.server.pid}, r.server.space, true
}

// Stop ends the fork server.
func (r *Runner) Stop() {
	r.server = nil
	sandbox.KillAll()
	for err := error(nil); err == nil; {
		_, _, err = sandbox.Wait()
	}
}

func (r *Runner) exec(stderr *os.File) (int, error) {
	r.execs++
	if r.BeforeExec != nil {
		if err := r.BeforeExec(); err != nil {
			return 0, err
		}
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	pid, err := r.jail.Start(r.program.Command, [3]uintptr{r.stdin.Fd(), null.Fd(), cmp.Or(stderr, null).Fd()}, true)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	return pid, nil
}

func (r *Runner) prepare(input []byte) (err error) {
	for _, name := range litter() {
		if err := os.RemoveAll(name); err != nil {
			return err
		}
	}
	if !r.inputIsIntact() {
		if err := r.makeInput(); err != nil {
			return err
		}
	}
	if _, err = r.input.WriteAt(input, 0); err == nil {
		_, err = r.stdin.Seek(0, 0)
	}
	return errors.Join(err, r.input.Truncate(int64(len(input))))
}

const inputMode = 0o644

// inputIsIntact is false at first, and once a target that runs as root has meddled with it.
func (r *Runner) inputIsIntact() bool {
	var named, held unix.Stat_t
	return r.input != nil && unix.Lstat(InputPath, &named) == nil && unix.Fstat(int(r.input.Fd()), &held) == nil &&
		named.Ino == held.Ino && named.Mode == unix.S_IFREG|inputMode && named.Uid == 0
}

func (r *Runner) makeInput() (err error) {
	r.Stop()
	_, _ = r.input.Close(), r.stdin.Close() // They are nil at first.
	if err := os.RemoveAll(InputPath); err != nil {
		return err
	}
	if r.input, err = os.OpenFile(InputPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, inputMode); err != nil {
		return err
	}
	r.stdin, err = os.Open(InputPath)
	return errors.Join(err, r.input.Chmod(inputMode))
}

// litter lists what a run has left where an unprivileged target can write.
func litter() (names []string) {
	for _, dir := range []string{"/tmp", "/var/tmp", "/dev/shm", "/run/lock"} {
		fd, err := unix.Open(dir, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		folder := os.NewFile(uintptr(fd), dir)
		entries, _ := folder.Readdirnames(0)
		folder.Close()
		for _, entry := range entries {
			if name := filepath.Join(dir, entry); name != InputPath {
				names = append(names, name)
			}
		}
	}
	return names
}
