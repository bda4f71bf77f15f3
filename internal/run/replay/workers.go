package replay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

// contentsDir is below top, so that a hard link can put a content where a command reads it.
const contentsDir = "contents"

func stored(d digest.Digest) string {
	return path.Join(contentsDir, string(d))
}

// within returns a path as the tree knows it.
func within(name string) string {
	return strings.TrimPrefix(path.Clean(name), top+"/")
}

// workers runs commands side by side, in a tree that holds only the files of those that are running.
type workers struct {
	Job
	record *record
	tree   *os.Root
	jail   *sandbox.Jail
	stdio  [3]uintptr

	// running holds the commands by their process ids.
	running map[int]int
	done    map[int]bool
	// laid holds the tree's files. A build may have had several contents at one path, one after another.
	laid    map[string]*use
	folders map[string]bool
}

// use is what some running commands have at a path. An output has no content yet.
type use struct {
	content digest.Digest
	users   int
}

func (w *workers) runAll(waiting []int) error {
	w.running, w.done, w.laid, w.folders = map[int]int{}, map[int]bool{}, map[string]*use{}, map[string]bool{}
	// The tree's owner could otherwise put something else in the place of the contents.
	if err := os.Chown(top, 0, 0); err != nil {
		return err
	}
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
		other := w.laid[within(f.Path)]
		return made && !w.done[maker] || other != nil && (f.Digest == "" || other.content != f.Digest)
	})
}

func (w *workers) start(i int) error {
	c := w.record.Commands[i]
	for _, folder := range append([]string{c.Dir}, c.Folders...) {
		if err := w.makeFolder(folder); err != nil {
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
	_, _ = syscall.Write(int(w.stdio[1]), []byte(strings.Join(args, " ")+"\n")) // It is only the log.
	pid, err := w.jail.Start(sandbox.Command{Args: args, Env: c.Env, Dir: c.Dir, User: w.User}, w.stdio, false)
	w.running[pid] = i
	return err
}

// makeFolder makes each that a path leads through, also those that it leaves again by "..".
func (w *workers) makeFolder(name string) error {
	if name == top || w.folders[name] {
		return nil
	}
	if err := w.makeFolder(name[:strings.LastIndex(name, "/")]); err != nil {
		return err
	}
	w.folders[name] = true
	if !isInside(name) {
		return nil
	}
	err := w.tree.Mkdir(within(name), 0o755)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return errors.Join(err, w.tree.Lchown(within(name), w.User.UID, w.User.GID))
}

func (w *workers) lay(f file) error {
	name := within(f.Path)
	if err := w.makeFolder(f.Path[:strings.LastIndex(f.Path, "/")]); err != nil {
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
	if _, err := w.tree.Lstat(stored(f.Digest)); err != nil {
		data, err := os.ReadFile(path.Join(w.Record, string(f.Digest)))
		if err := errors.Join(err, w.tree.WriteFile(stored(f.Digest), data, 0o644)); err != nil {
			return err
		}
	}
	_ = w.tree.Remove(name) // An earlier command may have left something there.
	return w.tree.Link(stored(f.Digest), name)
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
		if err := w.tree.Rename(within(output.Path), stored(output.Digest)); err != nil {
			return err
		}
	}
	for _, f := range w.filesOf(i) {
		name := within(f.Path)
		if w.laid[name].users--; w.laid[name].users == 0 {
			delete(w.laid, name)
			_ = w.tree.Remove(name) // An output has been moved.
		}
	}
	w.done[i] = true
	return nil
}
