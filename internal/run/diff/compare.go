// Package diff owns the reading of two source trees, in a sandbox: how they differ, and the text of their lines.
package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/run/sandbox"
)

const (
	// maxFiles is about twice the size of Debian's largest source trees.
	maxFiles = 2_000_000
	timeout  = time.Hour
)

// Compare compares two source trees, in a sandbox. With no older one, every line is changed.
func Compare(ctx context.Context, host *sandbox.Host, trees Trees) (change.Change, error) {
	found, err := comparer.Call(ctx, host, trees.Spec(timeout), trees.Older != "")
	if err != nil {
		return change.Change{}, fmt.Errorf("compare the sources: %w", err)
	}
	return found, nil
}

var comparer = sandbox.Jailed("compare", func(hasOld bool) (change.Change, error) {
	older := ""
	if hasOld {
		older = OldDir
	}
	return compareTrees(context.Background(), older, NewDir)
})

func compareTrees(ctx context.Context, older, newer string) (change.Change, error) {
	before, err := list(older)
	if err != nil {
		return change.Change{}, err
	}
	after, err := list(newer)
	if err != nil {
		return change.Change{}, err
	}
	linked, err := relinked(older, newer, after.links)
	if err != nil {
		return change.Change{}, err
	}
	found := change.Change{
		Tree:  slices.Sorted(slices.Values(slices.Concat(after.files, linked))),
		Files: len(before.files), Ranges: map[string][]change.Range{}, Binary: map[string]bool{},
	}
	for _, name := range found.Tree {
		_, kept := slices.BinarySearch(before.files, name)
		if kept {
			found.Files--
		}
		oldPath := os.DevNull
		if kept || isRegular(older, name) {
			oldPath = filepath.Join(older, name)
		}
		ranges, text, err := compareFiles(ctx, oldPath, filepath.Join(newer, name))
		if err != nil {
			return change.Change{}, fmt.Errorf("%q: %w", name, err)
		}
		if len(ranges) == 0 {
			continue
		}
		found.Files++
		found.Ranges[name] = ranges
		if !text {
			found.Binary[name] = true
			continue
		}
		for _, r := range ranges {
			found.Lines += r.Last - r.First + 1
		}
	}
	return found, nil
}

// contents names the regular files and the symbolic links below a directory. The files are sorted.
type contents struct{ files, links []string }

var errTooMany = fmt.Errorf("the source has more than %d files", maxFiles)

func list(dir string) (found contents, err error) {
	if dir == "" {
		return contents{}, nil
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil:
			return err
		case len(found.files)+len(found.links) >= maxFiles:
			return errTooMany
		case entry.Type().IsRegular():
			found.files = append(found.files, name)
		case entry.Type() == fs.ModeSymlink:
			found.links = append(found.links, name)
		}
		return nil
	})
	slices.Sort(found.files)
	return found, err
}

// compareFiles gives lines for binary files too: a compiler accepts a NUL byte
// in a comment, and that must not hide a source file's changes. A file that is too large, and differs, is changed throughout.
func compareFiles(ctx context.Context, oldPath, newPath string) (ranges []change.Range, text bool, err error) {
	older, oldErr := ReadFile(oldPath)
	newer, newErr := ReadFile(newPath)
	if errors.Is(oldErr, errLarge) || errors.Is(newErr, errLarge) {
		if exec.CommandContext(ctx, "/usr/bin/cmp", "--silent", oldPath, newPath).Run() == nil {
			return nil, false, nil
		}
		return []change.Range{{First: 1, Last: math.MaxInt32}}, false, nil
	}
	if err := errors.Join(oldErr, newErr); err != nil || bytes.Equal(older, newer) {
		return nil, false, err
	}
	text = !bytes.Contains(newer, []byte{0})
	if len(older) == 0 {
		return []change.Range{{First: 1, Last: bytes.Count(bytes.TrimSuffix(newer, []byte("\n")), []byte("\n")) + 1}}, text, nil
	}
	ranges, err = changedRanges(ctx, oldPath, newPath)
	return ranges, text, err
}

// diff has diff(1) print the first and last line of each group in the new file.
func changedRanges(ctx context.Context, oldPath, newPath string) ([]change.Range, error) {
	out, err := exec.CommandContext(ctx, "/usr/bin/diff", "--text", "--speed-large-files",
		"--unchanged-group-format=", "--old-group-format=%dM %dM\n",
		"--new-group-format=%dF %dL\n", "--changed-group-format=%dF %dL\n",
		oldPath, newPath).Output()
	if exit, ended := errors.AsType[*exec.ExitError](err); !ended || exit.ExitCode() != 1 {
		return nil, fmt.Errorf("diff: %w", err)
	}
	var ranges []change.Range
	for line := range strings.Lines(string(out)) {
		var r change.Range
		if _, err := fmt.Sscan(line, &r.First, &r.Last); err != nil {
			return nil, fmt.Errorf("diff printed %q: %w", line, err)
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}
