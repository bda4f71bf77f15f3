package watched

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/buildlog"
	"lilygate/internal/run/sandbox"
)

// Build is some commands, of which one turns a source tree into .debs beside it.
type Build struct {
	Before    []sandbox.Command
	Watched   sandbox.Command
	After     []sandbox.Command
	Tree      string
	Compilers Compilers
}

type built struct {
	Status unix.WaitStatus
	Record buildlog.Stored
}

// Watch runs the commands, and returns what the one read, wrote and started.
func (b Build) Watch(ctx context.Context, host *sandbox.Host, spec sandbox.Spec) (buildlog.Stored, error) {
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
	w := &buildWatch{Recorder: buildlog.NewRecorder(originals), tree: b.Tree + "/"}
	w.compilations = newCompilations(b.Compilers, w.handle)
	if result.Status, err = runWatched(in, b.Watched, stdio, watchedCalls, w); err != nil || result.Status != 0 {
		return result, err
	}
	w.compilations.finish()
	var debs []buildlog.Handle
	names, _ := filepath.Glob(filepath.Dir(b.Tree) + "/*deb") // The pattern is well formed.
	for _, name := range names {
		if deb := w.handle(name); deb != nil {
			debs = append(debs, *deb)
		}
	}
	result.Record, err = w.Finish(debs).Store()
	return result, err
}

func listTree(tree string) (map[buildlog.Inode]string, error) {
	files := map[buildlog.Inode]string{}
	return files, filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		var stat syscall.Stat_t
		if err == nil && entry.Type().IsRegular() {
			err = syscall.Lstat(path, &stat)
			files[buildlog.Inode{Device: stat.Dev, Number: stat.Ino}] = strings.TrimPrefix(path, tree+"/")
		}
		return err
	})
}

// buildWatch knows each process by the step that it is part of.
type buildWatch struct {
	*buildlog.Recorder
	tree         string
	compilations compilations
}

func (w *buildWatch) end(pid int) {
	w.compilations.end(pid)
}
