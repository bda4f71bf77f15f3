package replay

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

// workers runs commands side by side, in a tree that holds only the files of those that are running.
type workers struct {
	Job
	record *record
	tree   *tree
	jail   *sandbox.Jail
	stdio  [3]uintptr

	// running holds the commands by their process ids.
	running map[int]int
	done    map[int]bool
	// laid holds the tree's files. A build may have had several contents at one path, one after another.
	laid map[string]*use
}

// use is what some running commands have at a path. An output has no content yet.
type use struct {
	content digest.Digest
	users   int
}

func (w *workers) runAll(waiting []int) error {
	w.running, w.done, w.laid = map[int]int{}, map[int]bool{}, map[string]*use{}
	for len(waiting)+len(w.running) > 0 {
		next := -1
		if len(w.running) < max(1, w.Jobs) {
			next = slices.IndexFunc(waiting, w.canStart)
		}
		if next < 0 {
			if err := w.await(); err != nil {
				return err
			}
			continue
		}
		if err := w.start(waiting[next]); err != nil {
			return err
		}
		waiting = slices.Delete(waiting, next, next+1)
	}
	return nil
}

// filesOf returns a command's inputs, and then its outputs with no content.
func (w *workers) filesOf(i int) (files []file) {
	for _, input := range w.record.Commands[i].Inputs {
		files = append(files, w.record.Files[input])
	}
	for _, output := range w.record.Commands[i].Outputs {
		files = append(files, file{Path: output.Path})
	}
	return files
}

func (w *workers) canStart(i int) bool {
	return !slices.ContainsFunc(w.filesOf(i), func(f file) bool {
		maker, made := w.record.Makers[f.Digest]
		other := w.laid[path.Clean(f.Path)]
		return made && !w.done[maker] || other != nil && (f.Digest == "" || other.content != f.Digest)
	})
}

func (w *workers) start(i int) error {
	c := w.record.Commands[i]
	for _, folder := range append([]string{c.Dir}, c.Folders...) {
		if err := w.tree.makeFolder(folder); err != nil {
			return err
		}
	}
	for _, f := range w.filesOf(i) {
		if err := w.lay(f); err != nil {
			return err
		}
	}
	args := slices.Clone(c.Args)
	for n, arg := range args {
		if arg == "-O0" && w.Optimize {
			args[n] = "-O1"
		}
	}
	say(w.stdio, strings.Join(args, " "))
	pid, err := w.jail.Start(sandbox.Command{Args: args, Env: c.Env, Dir: c.Dir, User: w.User}, w.stdio, false)
	w.running[pid] = i
	return err
}

func (w *workers) lay(f file) error {
	name := path.Clean(f.Path)
	if err := w.tree.makeFolder(folderOf(f.Path)); err != nil {
		return err
	}
	if other := w.laid[name]; other != nil {
		if f.Digest != "" && other.content != f.Digest {
			return fmt.Errorf("%s changed while a command read it", f.Path)
		}
		other.users++
		return nil
	}
	w.laid[name] = &use{content: f.Digest, users: 1}
	if f.Digest == "" {
		return nil
	}
	return w.tree.put(name, f.Digest)
}

// await takes the outputs of the next command that ends, and clears its files away.
func (w *workers) await() error {
	pid, status, err := sandbox.Wait()
	i, isOwn := w.running[pid]
	if err != nil || !isOwn {
		return err
	}
	delete(w.running, pid)
	outputs := w.record.Commands[i].Outputs
	if status != 0 {
		return fmt.Errorf("making %s failed: %w", outputs[0].Path, sandbox.Failure(status))
	}
	for _, output := range outputs {
		if w.record.Makers[output.Digest] != i {
			continue
		}
		if err := w.tree.take(output.Path, output.Digest); err != nil {
			return err
		}
	}
	for _, f := range w.filesOf(i) {
		name := path.Clean(f.Path)
		if w.laid[name].users--; w.laid[name].users == 0 {
			delete(w.laid, name)
			w.tree.remove(name)
		}
	}
	w.done[i] = true
	return nil
}

// say adds a line to the log.
func say(stdio [3]uintptr, line string) {
	_, _ = syscall.Write(int(stdio[1]), []byte(line+"\n")) // The host tells of a log that it could not keep.
}
