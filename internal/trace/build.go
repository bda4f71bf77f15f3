package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"lilygate/internal/lineage"
	"lilygate/internal/sandbox"
)

// Build is some commands, of which one turns a source tree into .debs beside it.
type Build struct {
	Before  []sandbox.Command
	Watched sandbox.Command
	After   []sandbox.Command
	Tree    string
}

type built struct {
	Status unix.WaitStatus
	Record lineage.Stored
}

// Watch runs the commands, and returns what the one read, wrote and started.
func (b Build) Watch(ctx context.Context, host *sandbox.Host, spec sandbox.Spec) (lineage.Stored, error) {
	result, err := buildAgent.Call(ctx, host, spec, b)
	return result.Record, cmp.Or(err, sandbox.Failure(result.Status))
}

var buildAgent = sandbox.NewFunc("build", func(in *sandbox.Inside, b Build) (result built, err error) {
	err = in.EnterLogged(func(jail *sandbox.Jail, stdio [3]uintptr) (err error) {
		if result.Status, err = jail.Run(stdio, b.Before...); err != nil || result.Status != 0 {
			return err
		}
		if result, err = b.watch(in, stdio); err == nil && result.Status == 0 {
			result.Status, err = jail.Run(stdio, b.After...)
		}
		return err
	})
	return result, err
})

func (b Build) watch(in *sandbox.Inside, stdio [3]uintptr) (result built, err error) {
	originals, err := listTree(b.Tree)
	if err != nil {
		return result, err
	}
	w := &buildWatch{Recorder: lineage.NewRecorder(originals), tree: b.Tree + "/", workers: map[int]*worker{}}
	ignoreChildSignals()
	askForShortTurns()
	first, err := in.StartWatched(b.Watched, stdio, watchedCalls, ptraceOptions)
	if err != nil {
		return result, err
	}
	w.workers[first] = &worker{}
	w.exec(first)
	if result.Status, err = w.follow(first); err != nil || result.Status != 0 {
		return result, err
	}
	var debs []lineage.Handle
	names, _ := filepath.Glob(filepath.Dir(b.Tree) + "/*deb") // The pattern is well formed.
	for _, name := range names {
		if deb := w.handle(name); deb != nil {
			debs = append(debs, *deb)
		}
	}
	result.Record, err = w.Finish(debs).Store()
	return result, err
}

func listTree(tree string) (map[lineage.Inode]string, error) {
	files := map[lineage.Inode]string{}
	return files, filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		var stat syscall.Stat_t
		if err == nil && entry.Type().IsRegular() {
			err = syscall.Lstat(path, &stat)
			files[lineage.Inode{Device: stat.Dev, Number: stat.Ino}] = strings.TrimPrefix(path, tree+"/")
		}
		return err
	})
}

// buildWatch follows the processes of a build.
type buildWatch struct {
	*lineage.Recorder
	tree    string
	workers map[int]*worker
}

// worker is a thread of a build.
type worker struct {
	// step is zero while its first stop has been told, and its birth has not.
	step      lineage.StepID
	afterCall func(result int64)
}

// follow returns when the first process ends. Any other then stays stopped.
func (w *buildWatch) follow(first int) (unix.WaitStatus, error) {
	for w.Err() == nil {
		pid, status, err := sandbox.Wait()
		switch {
		case err != nil:
			return 0, fmt.Errorf("wait for the build: %w", err)
		case status.Stopped():
			// ESRCH means that it was killed meanwhile.
			if err := w.resume(pid, status); err != nil && !errors.Is(err, unix.ESRCH) {
				return 0, fmt.Errorf("watch the build: %w", err)
			}
		case pid == first:
			return status, nil
		default:
			delete(w.workers, pid)
		}
	}
	return 0, w.Err()
}

func (w *buildWatch) resume(pid int, status unix.WaitStatus) error {
	th, t := w.workers[pid], tracee{pid: pid}
	if th == nil {
		w.workers[pid] = &worker{}
		return nil
	}
	switch event := int(status >> 16); event {
	case unix.PTRACE_EVENT_SECCOMP:
		info, _ := t.syscallInfo()
		if th.afterCall = w.call(t, th.step, info); th.afterCall != nil {
			return unix.PtraceSyscall(pid, 0)
		}
	case unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK, unix.PTRACE_EVENT_CLONE:
		w.birth(pid, th.step)
	case unix.PTRACE_EVENT_EXEC:
		w.exec(pid)
	case unix.PTRACE_EVENT_STOP:
		if status.StopSignal() != unix.SIGTRAP {
			// It was told to stop, and must stay so.
			_, _, _ = unix.Syscall(unix.SYS_PTRACE, unix.PTRACE_LISTEN, uintptr(pid), 0)
			return nil
		}
	default:
		if status.StopSignal() != syscallStop {
			return unix.PtraceCont(pid, int(status.StopSignal()))
		}
		if info, _ := t.syscallInfo(); th.afterCall != nil {
			th.afterCall(int64(info.number))
		}
	}
	return unix.PtraceCont(pid, 0)
}

// birth lets a child go on that has stopped already.
func (w *buildWatch) birth(parent int, step lineage.StepID) {
	if child, err := unix.PtraceGetEventMsg(parent); err == nil {
		if waiting := w.workers[int(child)]; waiting != nil {
			_ = unix.PtraceCont(int(child), 0) // It may have been killed.
		}
		w.workers[int(child)] = &worker{step: step}
	}
}
