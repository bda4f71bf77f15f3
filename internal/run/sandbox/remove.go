package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const removeTimeout = 30 * time.Minute

// remove deletes a directory that holds files of the sandbox's ids. It takes no
// context, because it must also run after a campaign was cancelled.
func (h *Host) remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// An ordinary user owns the wrappers of layers but not what is in them,
	// and the sandbox's root the other way round.
	var wrappers []string
	err := filepath.WalkDir(path, func(p string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.Mode().Perm() == 0o777 {
			wrappers = append(wrappers, h.relative(p))
			return filepath.SkipDir
		}
		return err
	})
	if err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
		defer cancel()
		err = h.chore(ctx, plan{Empty: wrappers})
	}
	if err == nil {
		err = os.RemoveAll(path)
	}
	if err != nil {
		aside := filepath.Join(h.dir, fmt.Sprintf("stuck-%d", time.Now().UnixNano()))
		return errors.Join(fmt.Errorf("%s cannot be removed (%w); remove it as root", aside, err), os.Rename(path, aside))
	}
	return nil
}

// chore works on layers under the ids that own them, in a sandbox that has no
// root of its own and runs nothing else.
func (h *Host) chore(ctx context.Context, work plan) error {
	work.Limits = Limits{}.within(h.Ceiling)
	p, err := h.spawn(ctx, work, Spec{})
	if err != nil {
		return err
	}
	if err = p.wait(); err != nil {
		err = p.explain(err)
	}
	return errors.Join(err, p.close())
}

// emptyDirs deletes the sandbox's own files from each directory.
func emptyDirs(dirs handles) error {
	for dir := range dirs {
		for _, name := range sandboxEntries {
			if err := os.RemoveAll(filepath.Join(dirs.path(dir), name)); err != nil {
				return err
			}
		}
	}
	return nil
}
